"""The working-memory node."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import task_attention.msg as ros
from std_msgs.msg import String
from task_attention.srv import Explain, ListKeywords, ListObjects, SetTask

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import Correction, Followed, LongTerm, Observations
from attention_nodes.core.results import TaughtObject
from attention_nodes.core.task import Keyword, Task
from attention_nodes.io.ros_messages.fields import fields_of, header_fields
from attention_nodes.long_term.experience import Experience
from attention_nodes.models.profiles import load_word_check
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, task_of, to_message
from attention_nodes.nodes.common.detector_labels import detector_labels
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S, PEER_WAIT_S
from attention_nodes.nodes.working_memory.find_server import FindServer
from attention_nodes.nodes.working_memory.follow_server import FollowServer
from attention_nodes.nodes.working_memory.map_client import MapClient
from attention_nodes.nodes.working_memory.results import Results
from attention_nodes.nodes.working_memory.where_is_server import WhereIsServer
from attention_nodes.nodes.working_memory.where_to_look_server import WhereToLookServer
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.scene import why_unsaved
from attention_nodes.working_memory.stage import WorkingMemory

_SNAPSHOT_S = 30.0  # each is a write to the robot's disk
_CATCH_UP_S = 1.0
_BIASING_WAIT_S = 30.0  # for a service; a goal has a timeout of its own
_Result = TypeVar("_Result")


def _task_message(task: Task) -> Any:
    fields = fields_of(task)
    return filled(ros.Task(), {name: fields[name] for name in ros.Task.get_fields_and_field_types()})


class WorkingMemoryNode(StageNode):
    def __init__(self) -> None:
        super().__init__("working_memory")
        settings = self.settings()
        ontology, labels = load_ontology(settings.ontology), detector_labels(settings).values()
        self._stage = WorkingMemory(ontology, settings, load_word_check(settings), labels)
        self._published = self._stage.targets
        self._restored = self._has_news = False
        self._long_term: LongTerm | None = None
        self._emptiness = ""
        self._task = self.create_publisher(ros.Task, "task", qos.LATCHED)
        self._standing_task = self.create_publisher(ros.Task, "standing_task", qos.LATCHED)
        self._results = [Results(self, camera) for camera in self.cameras]
        self._where_is = WhereIsServer(self, self._stage, self._until_restored)
        WhereToLookServer(self, self._stage, self._where_is, self._when_known)
        self._saved_map = MapClient(self, self._stage, self._take_long_term)
        self._follow = FollowServer(self, self._stage.scene)
        self._targets = self.create_publisher(ros.InternalTargets, "internal/targets", qos.LATCHED)
        self._feedback = self.create_publisher(ros.InternalFeedback, "internal/feedback", self.newest_of_each)
        self._experience = self.create_publisher(String, "internal/experience", qos.NEWEST)
        self._objects = self.client_of(ListObjects, "list_objects")
        self._find = FindServer(self, self._stage, self._when_known, self._where_is.recalled, self._publish_changes)
        self.create_subscription(ros.InternalLongTerm, "internal/long_term", self._on_long_term, qos.LATCHED)
        self.create_subscription(ros.InternalCorrection, "internal/corrections", self._on_correction, qos.RESULTS)
        self.create_subscription(ros.InternalObservations, "internal/observations", self._on_observations, qos.RESULTS)
        self.create_subscription(ros.InternalFollowed, "internal/followed", self._on_followed, qos.RESULTS)
        self.serve(SetTask, "set_task", self._set_task)
        self.serve(Explain, "explain", self._explain)
        self.serve(ListKeywords, "list_keywords", self._list_keywords)
        self.health.check, self.health.details = self._check, self._details
        self.every(_SNAPSHOT_S, self._publish_experience)

    def _on_long_term(self, message: Any) -> None:
        self._long_term = from_message(LongTerm, message)
        self._take_long_term()

    async def _until_restored(self) -> None:
        if not await self.until(lambda: self._restored, PEER_WAIT_S):
            raise AttentionError(
                "the biasing node does not say what was remembered; check that it is running", Code.UNAVAILABLE
            )

    def _on_correction(self, message: Any) -> None:
        self._stage.scene.mapper.correct(from_message(Correction, message))

    def _take_long_term(self) -> None:
        """Only after the places, or the task's tracks would take the ids of remembered objects."""
        if not (long_term := self._long_term) or not self._saved_map.is_loaded:
            return
        starting = not self._restored
        self._stage.set_objects(long_term.objects, long_term.neighbours)
        if starting:  # afterwards this node's own task and experience are the newer ones
            self._stage.restore(long_term.standing, Experience.from_document(json.loads(long_term.experience)))
            self._restored = True
        self._publish_changes(starting)

    def _details(self) -> dict[str, object]:
        object_map = self._stage.scene.mapper.map
        return {"entries": len(object_map.entries), "record_bytes": object_map.record_bytes}

    def _check(self) -> str:
        if (emptiness := self._stage.targets.current.emptiness()) not in ("", self._emptiness):
            self.warn(emptiness)
        self._emptiness = emptiness
        return emptiness

    def _publish_changes(self, starting: bool = False) -> None:
        before, self._published = self._published, self._stage.targets
        if self._published is not before:
            self._targets.publish(to_message(ros.InternalTargets, self._published))
        if starting or self._published.standing.id != before.standing.id:
            self._standing_task.publish(_task_message(self._published.standing))
        if starting or self._published.current.id != before.current.id:
            self._task.publish(_task_message(self._published.current))
            self._publish_experience()

    def _publish_experience(self) -> None:
        if self._has_news:
            self._experience.publish(String(data=json.dumps(self._stage.experience.to_document())))
            self._has_news = False

    async def _catch_up(self) -> bool:
        """Asks what is taught, since the topic could lag behind a `teach` that has just been answered.

        Returns False if biasing does not answer. What it last said then stands.
        """
        if not self.health.is_heard("biasing") and not self._objects.service_is_ready():
            return False
        try:
            taught = await self.ask(self._objects, ListObjects.Request(), "biasing", _CATCH_UP_S)
        except AttentionError:
            return False
        if self._restored:
            self._stage.set_objects([from_message(TaughtObject, one) for one in taught.objects])
            self._publish_changes()
        return self._restored

    async def _when_known(self, act: Callable[[], _Result], give_up: Callable[[], bool] | None = None) -> _Result:
        """Acts on what is taught. It waits for biasing only if nothing has come from it, or a name is not known."""
        deadline = time.monotonic() + _BIASING_WAIT_S
        while True:
            current = await self._catch_up()
            try:
                if self._restored:
                    return act()
            except AttentionError as error:
                if current or error.code is not Code.UNKNOWN_OBJECT:
                    raise
            if give_up() if give_up else time.monotonic() > deadline:
                raise AttentionError(
                    "the biasing node does not say what is taught; check that it is running and active",
                    Code.UNAVAILABLE,
                )
            await self.until(bool, CHECK_PERIOD_S)

    async def _set_task(self, request: Any, reply: Any) -> str:
        keywords, region = task_of(request)
        task = await self._when_known(lambda: self._stage.set_task(keywords, region))
        self._find.end_holds()
        self._publish_changes()
        reply.task_id = task.id
        return f"looking for {self._stage.reading_of(task.keywords)}" if task.keywords else "free viewing"

    async def _explain(self, request: Any, reply: Any) -> str:
        keywords = [from_message(Keyword, keyword) for keyword in request.keywords]
        explanation = await self._when_known(lambda: self._stage.explain(request.entity, keywords or None))
        reply.explanation = to_message(ros.Explanation, explanation)
        return explanation.reason

    async def _list_keywords(self, request: Any, reply: Any) -> str:
        reply.keywords = [to_message(ros.Keyword, one) for one in await self._when_known(self._stage.keywords)]
        return f"{len(reply.keywords)} keywords"

    def _on_observations(self, message: Any) -> None:
        if not self.active:
            return
        batch = from_message(Observations, message)
        feedback = self._stage.observe(batch if self._restored else replace(batch, inventory=None))
        if feedback.frame.width:  # it has no frame if the very first answer is grounding's, about an earlier task
            self._feedback.publish(to_message(ros.InternalFeedback, feedback))
        self._find.note_look(batch)
        self._has_news |= bool(self._stage.targets.current.keywords)
        self._publish_changes()

    def _on_followed(self, message: Any) -> None:
        if not self.active:
            return
        report = self._stage.report(followed := from_message(Followed, message))
        (results := self._results[report.frame.camera]).publish(report, followed.searched, self._stage.targets.current)
        self.health.note(frame := report.frame, frame.number)
        self._where_is.note_frame()
        if report.detections and (problem := why_unsaved(frame, self.settings().stable_frame)):
            self.complain(problem)
        self._find.observe(report)
        self._follow.observe(followed, report)
        self._publish_changes()
        if results.relevance.get_subscription_count():
            marks = self._stage.scene.marks[frame.camera]
            relevance = marks.relevance_map(self._stage.targets.current, frame, report.detections)
            results.relevance.publish(image_message(relevance, header_fields(frame)))
