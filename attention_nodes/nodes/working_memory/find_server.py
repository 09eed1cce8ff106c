"""The `find` action of the working-memory node."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from task_attention.action import Find

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import Report
from attention_nodes.io.ros_messages.fields import fields_of, header_fields
from attention_nodes.nodes.common.convert import filled, task_of
from attention_nodes.nodes.common.stage_node import CANCELED, StageNode
from attention_nodes.working_memory.find_goal import STALE_ADVICE, FindGoal
from attention_nodes.working_memory.stage import WorkingMemory

_STALE_FRAMES_TO_WARN = 15  # a few are always on their way when a goal arrives
_PREEMPTED = Code.PREEMPTED, "a newer find goal took over"


@dataclass
class _ActiveGoal:
    handle: Any
    search: FindGoal
    header: dict[str, Any] = field(default_factory=dict)

    def progress(self) -> dict[str, Any]:
        return {"header": self.header, "found": fields_of(self.search.found), "missing": self.search.missing}


class FindServer:
    def __init__(
        self,
        node: StageNode,
        working_memory: WorkingMemory,
        when_known: Callable[[Callable[[], Any], Callable[[], bool]], Awaitable[Any]],
        publish_task: Callable[[], None],
    ) -> None:
        self._node, self._working_memory, self._when_known, self._publish_task = (
            node,
            working_memory,
            when_known,
            publish_task,
        )
        self._active: _ActiveGoal | None = None
        self._goals_received = self._newest_started = 0
        node.offer(Find, "find", self._run)

    def observe(self, report: Report) -> None:
        if (goal := self._active) is None:
            return
        search = goal.search
        search.advance(self._now_ns())
        if search.verdict():
            return
        search.observe(report)
        if not search.frames and search.stale_frames >= _STALE_FRAMES_TO_WARN:
            self._node.complain(STALE_ADVICE)
        goal.header = header_fields(report.frame)
        fields = {**goal.progress(), "frames": search.frames, "elapsed": search.elapsed_ns / 1e9}
        goal.handle.publish_feedback(filled(Find.Feedback(), fields))

    def _now_ns(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    async def _run(self, handle: Any, result: Any) -> tuple[Code, str]:
        self._goals_received += 1
        number, request, start_ns = self._goals_received, handle.request, self._now_ns()
        (keywords, region), search = task_of(request), FindGoal(request.find_all, request.timeout, start_ns)

        def has_waited_enough() -> bool:
            search.advance(self._now_ns())
            return bool(handle.is_cancel_requested or number < self._newest_started or search.is_overdue)

        try:
            await self._when_known(lambda: self._working_memory.targets_of(keywords), has_waited_enough)
        except AttentionError:
            if not handle.is_cancel_requested and number >= self._newest_started:
                raise
        if handle.is_cancel_requested:
            return CANCELED
        if number < self._newest_started:  # overtaken while it was being checked
            return _PREEMPTED
        search.task = self._working_memory.start_goal(keywords, region)
        self._active = goal = _ActiveGoal(handle, search)
        self._newest_started = number
        self._publish_task()

        def over() -> bool:
            search.advance(self._now_ns())
            if self._active is goal:
                search.task = self._working_memory.targets.current  # its objects may be taught or forgotten meanwhile
            return bool(self._active is not goal or handle.is_cancel_requested or search.verdict())

        await self._node.until(over)
        filled(result, goal.progress())
        if self._active is goal:
            self._active = None
            self._working_memory.end_goal()
            self._publish_task()
        return CANCELED if handle.is_cancel_requested else search.verdict() or _PREEMPTED
