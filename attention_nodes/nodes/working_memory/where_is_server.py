"""What the working-memory node offers about remembered objects: three services, their map, and a snapshot to save."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from std_msgs.msg import String
from task_attention.msg import Detection
from task_attention.srv import ClearRemembered, InternalRecall, Recall, WhereIs

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.results import Recollection
from attention_nodes.core.settings import GROUNDING
from attention_nodes.core.task import checked_name
from attention_nodes.io.ros_messages.fields import detection_fields
from attention_nodes.long_term.places import to_json
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, recollection_message, recollection_of
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.working_memory.object_map import ObjectMap
from attention_nodes.working_memory.stage import WorkingMemory

_RECORD_WAIT_S, _SAVED_WAIT_S, _SHOW_EVERY_S = 3.0, 10.0, 1.0
_IN_VIEW_FOR_S = 1.0  # after the last frame

_Combine = Callable[[str, Sequence[Recollection]], list[Recollection]]


class WhereIsServer:
    def __init__(self, node: StageNode, working_memory: WorkingMemory, is_restored: Callable[[], bool]) -> None:
        self._node, self._working_memory, self._remembered = node, working_memory, working_memory.scene.remembered
        self._last_frame_at, self._is_restored = -_IN_VIEW_FOR_S, is_restored
        self._map = ObjectMap(node)
        self._snapshots = node.create_publisher(String, "internal/remembered", qos.LATCHED)
        self._record = node.client_of(InternalRecall, "internal/recall")
        node.serve(WhereIs, "where_is", self._where_is)
        node.serve(Recall, "recall", self._recall)
        node.serve(ClearRemembered, "clear_remembered", self._clear)
        node.every(_SHOW_EVERY_S, self._publish)

    def note_frame(self) -> None:
        self._last_frame_at = time.monotonic()

    def _in_view(self) -> tuple[int, ...]:
        """Brings memory up to the present, which no frame may have done."""
        self._remembered.expire(self._node.get_clock().now().nanoseconds)
        return self._remembered.in_view if time.monotonic() - self._last_frame_at < _IN_VIEW_FOR_S else ()

    async def _wait_until_restored(self) -> None:
        if not await self._node.until(self._is_restored, _SAVED_WAIT_S):
            raise AttentionError(
                "the biasing node does not say what was remembered; check that it is running", Code.UNAVAILABLE
            )

    async def _recorded(self, name: str, clear: bool = False) -> tuple[list[Recollection], str]:
        """What grounding's record has, or else why it does not say."""
        if (words := self._working_memory.recorded_as(name)) is None:
            return [], ""
        request = InternalRecall.Request(label=name and checked_name(name), words=words, clear=clear)
        wait_s = _RECORD_WAIT_S if self._node.health.is_heard(GROUNDING) or self._record.service_is_ready() else 0.0
        try:
            return list(
                map(recollection_of, (await self._node.ask(self._record, request, GROUNDING, wait_s)).objects)
            ), ""
        except AttentionError as error:
            return [], str(error)

    async def _objects(self, name: str, combine: _Combine) -> tuple[list[Recollection], str]:
        """With the reply's message."""
        await self._wait_until_restored()
        recorded, problem = await self._recorded(name)
        self._in_view()
        if not (objects := combine(name, recorded)) and name:
            self._working_memory.require_taught(name)
            if problem:
                raise AttentionError(problem, Code.UNAVAILABLE)
            raise AttentionError(f"no {name!r} is remembered; set a task for it, and look around", Code.NOT_FOUND)
        return objects, f"{len(objects)} remembered" + f", without the record: {problem}" * bool(problem)

    async def _where_is(self, request: Any, reply: Any) -> str:
        (objects, message), in_view = await self._objects(request.name, self._working_memory.last_seen), self._in_view()
        reply.instances = [filled(Detection(), detection_fields(one)) for one in objects]
        reply.in_view = [one.id for one in objects if one.id in in_view]
        return message

    async def _recall(self, request: Any, reply: Any) -> str:
        (objects, message), in_view = await self._objects(request.name, self._working_memory.recall), self._in_view()
        reply.objects = [recollection_message(one, one.id in in_view) for one in objects]
        return message

    async def _clear(self, request: Any, reply: Any) -> str:
        await self._wait_until_restored()
        recorded, problem = await self._recorded(request.name, clear=True)
        reply.removed = self._working_memory.clear_remembered(request.name, recorded)
        self._publish()
        if problem and self._node.health.is_heard(GROUNDING):  # otherwise its record has ended with it
            raise AttentionError(f"the record may not be cleared: {problem}", Code.UNAVAILABLE)
        return f"forgot {reply.removed} places"

    def _publish(self) -> None:
        in_view = self._in_view()
        if self._is_restored() and self._remembered.is_worth_saving(time.monotonic()):  # or it replaces what is saved
            self._snapshots.publish(String(data=to_json(self._remembered.places)))
        if self._map.is_wanted:
            placed = {one.id for one in self._remembered.placed()}
            self._map.publish([one for one in self._remembered.recollections() if one.id in placed], in_view)
