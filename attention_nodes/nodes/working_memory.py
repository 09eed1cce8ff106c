"""The working-memory node."""

from __future__ import annotations

from typing import Any

import task_attention.msg as ros
from sensor_msgs.msg import Image
from task_attention.srv import ListObjects, SetTask

from attention_nodes.geometry import NO_BOX, Box
from attention_nodes.io.message_fields import header_fields, result_fields
from attention_nodes.memory.stage import WorkingMemory
from attention_nodes.messages import Sightings
from attention_nodes.nodes import qos
from attention_nodes.nodes.base import StageNode, refuse_reserved
from attention_nodes.nodes.convert import filled, from_message, image_message, to_message
from attention_nodes.nodes.find_server import FindServer
from attention_nodes.task import Keyword, Task


class WorkingMemoryNode(StageNode):
    def __init__(self) -> None:
        super().__init__("working_memory")
        self._stage = WorkingMemory()
        self._restored = False
        self._task = self.create_publisher(ros.Task, "task", qos.LATCHED)
        self._detections = self.create_publisher(ros.Detections, "detections", qos.RESULTS)
        self._map = self.create_publisher(Image, "relevance", qos.NEWEST)
        self._targets = self.create_publisher(ros.InternalTargets, "internal/targets", qos.LATCHED)
        self._feedback = self.create_publisher(ros.InternalFeedback, "internal/feedback", qos.NEWEST)
        self._objects = self.create_client(ListObjects, "list_objects")
        self._find = FindServer(self, self._stage, self._parse, self._publish_task)
        self.create_subscription(ros.Task, "internal/kept_task", self._on_kept_task, qos.LATCHED)
        self.create_subscription(ros.InternalSightings, "internal/sightings", self._on_sightings, qos.RESULTS)
        self.serve(SetTask, "set_task", self._set_task)

    def _on_kept_task(self, message: Any) -> None:
        """Biasing's copy of the standing task, which matters only when this node has just started."""
        if not self._restored:
            self._stage.restore(from_message(Task, message))
            self._publish_task()

    def _publish_task(self) -> None:
        self._restored = True
        self._targets.publish(targets := to_message(ros.InternalTargets, self._stage.targets))
        self._task.publish(targets.current)

    async def _parse(self, request: Any) -> tuple[list[Keyword], Box | None, list[str]]:
        """The keywords and region of a task or a goal, and the names that are taught."""
        refuse_reserved(
            role=any(keyword.role for keyword in request.keywords),
            instance=any(keyword.instance for keyword in request.keywords),
            **{"region.name": request.region.name},
        )
        # Asked each time: a topic could lag behind a `teach` that has just been answered.
        taught = await self.ask(self._objects, ListObjects.Request(), "biasing")
        await self.until(lambda: self._restored, timeout_s=2.0)
        region = from_message(Box, request.region)
        keywords = [from_message(Keyword, keyword) for keyword in request.keywords]
        return keywords, None if region == NO_BOX else region, [one.name for one in taught.objects]

    async def _set_task(self, request: Any, reply: Any) -> str:
        task = self._stage.set_task(*await self._parse(request))
        self._publish_task()
        reply.task_id = task.id
        return (
            f"looking for {', '.join(keyword.name for keyword in task.keywords)}" if task.keywords else "free viewing"
        )

    def _on_sightings(self, message: Any) -> None:
        report, feedback = self._stage.observe(from_message(Sightings, message))
        self._feedback.publish(to_message(ros.InternalFeedback, feedback))
        fields = result_fields(report.frame, report.task_id, detections=report.detections)
        self._detections.publish(filled(ros.Detections(), fields))
        self._find.observe(report)
        if self._map.get_subscription_count():
            self._map.publish(image_message(self._stage.relevance_map(report.frame), header_fields(report.frame)))
