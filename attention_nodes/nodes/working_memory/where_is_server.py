"""What the working-memory node offers about the object map: three services, and markers."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from task_attention.srv import ClearRemembered, GetSurroundings, InternalGetQuestion, WhereIs

from attention_nodes.core.english import counted
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import Question
from attention_nodes.core.results import Recollection
from attention_nodes.core.settings import GROUNDING
from attention_nodes.io.ros_messages.fields import fields_of
from attention_nodes.nodes.common.convert import filled, from_message, recollection_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import BRIEF_WAIT_S
from attention_nodes.nodes.working_memory.map_markers import MapMarkers
from attention_nodes.working_memory.stage import WorkingMemory

_SHOW_EVERY_S = 1.0
_IN_VIEW_FOR_S = 1.0  # after the last frame


class WhereIsServer:
    def __init__(self, node: StageNode, working_memory: WorkingMemory, restored: Callable[[], Awaitable[None]]) -> None:
        """`restored` waits until the saved map is there."""
        self._stage = working_memory
        self._node, self._recall, self._mapper = node, working_memory.recall, working_memory.scene.mapper
        self._restored, self._markers = restored, MapMarkers(node)
        self._questions = node.client_of(InternalGetQuestion, "internal/get_question")
        self.note_frame()
        node.serve(WhereIs, "where_is", self._where_is)
        node.serve(GetSurroundings, "get_surroundings", self._surroundings)
        node.serve(ClearRemembered, "clear_remembered", self._clear)
        node.every(_SHOW_EVERY_S, self._show)

    def note_frame(self) -> None:
        self._frame_at, self._frame_ns = time.monotonic(), self._node.get_clock().now().nanoseconds

    @property
    def idle_s(self) -> float:
        """Since the last frame."""
        return float(max(self._node.get_clock().now().nanoseconds - self._frame_ns, 0) / 1e9)

    def _catch_up(self) -> None:
        """Brings the map up to the present, which no frame may have done."""
        self._mapper.map.expire(self.idle_s)
        if time.monotonic() - self._frame_at > _IN_VIEW_FOR_S:
            self._mapper.leave_view()

    async def _question(self, name: str) -> tuple[Question | None, str]:
        await self._restored()
        return await self.question_of(self._recall.words_for(name))

    async def question_of(self, words: Sequence[str] | None) -> tuple[Question | None, str]:
        """Or else why grounding does not give it."""
        question, problem = None, ""
        if words is not None:
            is_there = self._node.health.is_heard(GROUNDING) or self._questions.service_is_ready()
            request, wait_s = InternalGetQuestion.Request(words=words), BRIEF_WAIT_S * is_there
            try:
                question = from_message(
                    Question, (await self._node.ask(self._questions, request, GROUNDING, wait_s)).question
                )
            except AttentionError as error:
                problem = str(error)
        self._catch_up()
        return question, problem

    async def recalled(self, name: str) -> tuple[list[Recollection], str]:
        """With the reason, if only what tasks have found could be asked."""
        question, problem = await self._question(name)
        return self._recall.where_is(name, question), problem

    async def _where_is(self, request: Any, reply: Any) -> str:
        things, problem = await self.recalled(name := request.name)
        if not things and name:
            self._recall.require_taught(name)
            if problem:
                raise AttentionError(problem, Code.UNAVAILABLE)
            raise AttentionError(f"no {name!r} is remembered; set a task for it, and look around", Code.NOT_FOUND)
        reply.objects, reply.in_view = (
            list(map(recollection_message, things)),
            [one.id for one in things if one.in_view],
        )
        reply.instances = [one.detection for one in reply.objects]
        return f"{len(things)} remembered" + f", of those that tasks have found: {problem}" * bool(problem)

    async def _surroundings(self, request: Any, reply: Any) -> str:
        self._catch_up()
        photo = self._mapper.map.album.photo_of(request.id)
        filled(reply, {"image": {"format": "jpeg", "data": photo.jpeg}, "box": fields_of(photo.box)})
        return ""

    async def _clear(self, request: Any, reply: Any) -> str:
        if request.id and (request.name or request.habits_only):
            raise AttentionError("an id stands alone; leave out the name and habits_only")
        if request.habits_only:  # grounding need not be asked
            await self._restored()
            reply.removed = self._stage.clear_habits(request.name)
            return f"forgot {counted(reply.removed, 'find')}"
        question, problem = await self._question(request.name)
        if problem and request.name:
            raise AttentionError(f"nothing is cleared: {problem}", Code.UNAVAILABLE)
        reply.removed = self._recall.remove(request.id) if request.id else self._stage.clear(request.name, question)
        self._show()
        return f"forgot {counted(reply.removed, 'place')}"

    def _show(self) -> None:
        self._catch_up()
        if self._markers.is_wanted:
            self._markers.publish(
                [one for one in self._recall.where_is("", None) if self._mapper.map.entries[one.id].place]
            )
