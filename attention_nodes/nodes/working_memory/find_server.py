"""The `find` action of the working-memory node."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from task_attention.action import Find

from attention_nodes.core.errors import Code
from attention_nodes.core.messages import Report
from attention_nodes.core.task import Keyword, Region
from attention_nodes.io.ros_messages.fields import fields_of, header_fields
from attention_nodes.nodes.common.convert import filled
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.working_memory.errand import STALE_ADVICE, Errand, checked_timeout_ns
from attention_nodes.working_memory.stage import WorkingMemory

_STALE_FRAMES_TO_WARN = 15  # a few are always on their way when a goal arrives


@dataclass
class _Goal:
    handle: Any
    errand: Errand
    header: dict[str, Any] = field(default_factory=dict)

    def progress(self) -> dict[str, Any]:
        return {"header": self.header, "found": fields_of(self.errand.found), "missing": self.errand.missing}


class FindServer:
    def __init__(
        self,
        node: StageNode,
        memory: WorkingMemory,
        parse: Callable[[Any], Awaitable[tuple[list[Keyword], Region]]],
        publish_task: Callable[[], None],
    ) -> None:
        self._node, self._memory, self._parse, self._publish_task = node, memory, parse, publish_task
        self._active: _Goal | None = None
        self._goals_received = self._newest_started = 0
        node.offer(Find, "find", self._run)

    def observe(self, report: Report) -> None:
        if (goal := self._active) is None:
            return
        errand = goal.errand
        errand.advance(self._now_ns())
        if errand.verdict():
            return
        errand.observe(report)
        if not errand.frames and errand.stale_frames >= _STALE_FRAMES_TO_WARN:
            self._node.complain(STALE_ADVICE)
        goal.header = header_fields(report.frame)
        fields = {**goal.progress(), "frames": errand.frames, "elapsed": errand.elapsed_ns / 1e9}
        goal.handle.publish_feedback(filled(Find.Feedback(), fields))

    def _now_ns(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    async def _run(self, handle: Any, result: Any) -> tuple[Code, str]:
        preempted = Code.PREEMPTED, "a newer find goal took over"
        self._goals_received += 1
        number, request, start_ns = self._goals_received, handle.request, self._now_ns()
        timeout_ns = checked_timeout_ns(request.timeout)
        order = await self._parse(request)
        if number < self._newest_started:  # overtaken while it was being checked
            return preempted
        errand = Errand(self._memory.start_errand(*order), request.find_all, timeout_ns, start_ns)
        self._active = goal = _Goal(handle, errand)
        self._newest_started = number
        self._publish_task()

        def over() -> bool:
            errand.advance(self._now_ns())
            return bool(self._active is not goal or handle.is_cancel_requested or errand.verdict())

        await self._node.until(over)
        filled(result, goal.progress())
        if self._active is goal:
            self._active = None
            self._memory.end_errand()
            self._publish_task()
        return (Code.CANCELED, "the goal was canceled") if handle.is_cancel_requested else errand.verdict() or preempted
