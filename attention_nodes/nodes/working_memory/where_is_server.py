"""What the working-memory node offers about remembered objects: three services, RViz markers, and a snapshot."""

from __future__ import annotations

import time
from typing import Any

from std_msgs.msg import ColorRGBA, String
from task_attention.msg import Detection
from task_attention.srv import ClearRemembered, InternalRecall, Recall, WhereIs
from visualization_msgs.msg import Marker, MarkerArray

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.results import Detection as Seen
from attention_nodes.core.results import Recollection
from attention_nodes.core.settings import GROUNDING
from attention_nodes.core.task import checked_name
from attention_nodes.io.ros_messages.fields import point_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, recollections, thumbnail_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.working_memory.stage import WorkingMemory

_RECORD_WAIT_S = 3.0
_IN_VIEW_FOR_S = 1.0  # after the last frame
_IN_VIEW, _OUT_OF_VIEW = ColorRGBA(r=0.3, g=0.9, b=0.3, a=1.0), ColorRGBA(r=1.0, g=0.75, b=0.2, a=1.0)


class WhereIsServer:
    def __init__(self, node: StageNode, working_memory: WorkingMemory) -> None:
        self._node, self._working_memory, self._remembered = node, working_memory, working_memory.scene.remembered
        self._last_frame_at = -_IN_VIEW_FOR_S
        self._snapshot: str | None = None
        self._markers = node.create_publisher(MarkerArray, "markers", qos.NEWEST)
        self._snapshots = node.create_publisher(String, "internal/remembered", qos.NEWEST)
        node.create_subscription(String, "internal/relayed_remembered", self._on_relayed, qos.LATCHED)
        self._record = node.client_of(InternalRecall, "internal/recall")
        node.serve(WhereIs, "where_is", self._where_is)
        node.serve(Recall, "recall", self._where_is)
        node.serve(ClearRemembered, "clear_remembered", self._clear)
        node.every(1.0, self._publish)

    def note_frame(self) -> None:
        self._last_frame_at = time.monotonic()

    def _in_view(self) -> tuple[int, ...]:
        """Brings memory up to the present, which no frame may have done."""
        self._remembered.expire(self._node.get_clock().now().nanoseconds)
        return self._remembered.in_view if time.monotonic() - self._last_frame_at < _IN_VIEW_FOR_S else ()

    def _on_relayed(self, message: Any) -> None:
        if self._snapshot is None and not self._remembered.where_is():  # afterwards this node's own is the newer
            self._working_memory.scene.recall(message.data)
            self._snapshot = message.data

    async def _recorded(self, name: str, clear: bool = False) -> tuple[list[Recollection], str]:
        """What grounding's record has, or else why it does not say."""
        if (words := self._working_memory.recorded_as(name)) is None:
            return [], ""
        request = InternalRecall.Request(label=name and checked_name(name), words=words, clear=clear)
        wait_s = _RECORD_WAIT_S if self._node.health.is_heard(GROUNDING) or self._record.service_is_ready() else 0.0
        try:
            return recollections(await self._node.ask(self._record, request, GROUNDING, wait_s)), ""
        except AttentionError as error:
            return [], str(error)

    async def _where_is(self, request: Any, reply: Any) -> str:
        recorded, problem = await self._recorded(request.name)
        in_view = self._in_view()
        if not (instances := self._working_memory.with_recorded(request.name, recorded)) and request.name:
            self._working_memory.require_taught(request.name)
            if problem:
                raise AttentionError(problem, Code.UNAVAILABLE)
            raise AttentionError(
                f"no {request.name!r} is remembered; set a task for it, and look around", Code.NOT_FOUND
            )
        reply.instances = [to_message(Detection, one) for one in instances]
        reply.in_view = [one.id for one in instances if one.id in in_view]
        if isinstance(reply, Recall.Response):
            reply.thumbnails = list(map(thumbnail_message, instances))
        return f"{len(instances)} remembered" + f", without the record: {problem}" * bool(problem)

    async def _clear(self, request: Any, reply: Any) -> str:
        recorded, problem = await self._recorded(request.name, clear=True)
        reply.removed = self._working_memory.clear_remembered(request.name, recorded)
        self._publish()
        if problem and self._node.health.is_heard(GROUNDING):  # otherwise its record has ended with it
            raise AttentionError(f"the record may not be cleared: {problem}", Code.UNAVAILABLE)
        return f"forgot {reply.removed} places"

    def _publish(self) -> None:
        in_view = self._in_view()
        if (snapshot := self._remembered.to_json()) != (self._snapshot or "[]"):
            self._snapshot = snapshot
            self._snapshots.publish(String(data=snapshot))
        if self._markers.get_subscription_count():
            shown = [marker for one in self._remembered.placed() for marker in _markers(one, one.id in in_view)]
            self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *shown]))


def _markers(seen: Seen, in_view: bool) -> list[Any]:
    assert seen.position
    where = point_fields(seen.position, 0)  # a stamp of zero, so that RViz uses the latest transform
    common = {"header": where["header"], "id": seen.id % 2**31, "color": _IN_VIEW if in_view else _OUT_OF_VIEW}
    ball = {"pose": {"position": where["point"]}, "scale": dict.fromkeys("xyz", 0.08)}
    label = {"pose": {"position": {**where["point"], "z": seen.position.z + 0.12}}, "scale": {"z": 0.08}}
    return [
        filled(Marker(ns="objects", type=Marker.SPHERE), common | ball),
        filled(Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, text=f"{seen.label} #{seen.id}"), common | label),
    ]
