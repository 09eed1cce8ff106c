"""The `find` action of the working-memory node."""

from __future__ import annotations

import itertools
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from task_attention.action import Find

from attention_nodes.core.errors import AttentionError, Code, Ending
from attention_nodes.core.frames import CAMERA_STOPPED_S, Frame
from attention_nodes.core.messages import Observations, Report
from attention_nodes.core.results import Recollection
from attention_nodes.core.settings import GROUNDING
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Region, Task, checked_keywords
from attention_nodes.io.ros_messages.fields import fields_of, header_fields
from attention_nodes.nodes.common.convert import filled, task_of
from attention_nodes.nodes.common.find_fields import needs_of
from attention_nodes.nodes.common.leases import ServedGoal
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S
from attention_nodes.working_memory.find_goal import STALE_ADVICE, FindGoal
from attention_nodes.working_memory.goal_clock import GoalClock
from attention_nodes.working_memory.sightings import Aliases
from attention_nodes.working_memory.stage import WorkingMemory

_STALE_FRAMES_TO_WARN = 15  # a few are always on their way when a goal arrives
_PREEMPTED = Code.PREEMPTED, "a newer find goal took over; set `alongside` for goals that are to run side by side"
_NODES_OF = {Source.SEARCH: ("biasing", "recognition"), Source.GROUNDING: (GROUNDING,), Source.DETECTOR: ()}


@dataclass(eq=False)
class _OpenFind:
    handle: ServedGoal
    number: int  # in the order of arrival
    search: FindGoal
    task_ids: set[int] = field(default_factory=set)  # of the joint tasks that it has been a part of
    header: dict[str, Any] = field(default_factory=dict)
    ending: Ending | None = None

    def progress(self) -> dict[str, Any]:
        return {"header": self.header, "found": fields_of(self.search.found), "missing": self.search.missing}


class FindServer:
    def __init__(
        self,
        node: StageNode,
        working_memory: WorkingMemory,
        when_known: Callable[[Callable[[], Any], Callable[[], bool]], Awaitable[Any]],
        recalled: Callable[[str], Awaitable[tuple[list[Recollection], str]]],
        publish_task: Callable[[], None],
    ) -> None:
        self._node, self._working_memory, self._publish_task = node, working_memory, publish_task
        self._when_known, self._recalled = when_known, recalled
        self._running: list[_OpenFind] = []
        self._numbers, self._newest_sole = itertools.count(1), 0  # of the goals that are not `alongside`
        self._aliases = Aliases()
        self._frame: tuple[float, Frame | None] = 0.0, None  # the first camera's latest, and when it came
        node.health.on_beat = self._on_beat
        node.offer(Find, "find", self._run)

    def observe(self, report: Report) -> None:
        self._aliases.observe(report.detections, report.frame)
        if not report.frame.camera:
            self._frame = time.monotonic(), report.frame
        for goal in self._going_on():
            (search := goal.search).observe(report)
            if not search.frames and search.stale_frames >= _STALE_FRAMES_TO_WARN:
                self._node.complain(STALE_ADVICE)
            goal.header = header_fields(report.frame)
            fields = {**goal.progress(), "frames": search.frames, "elapsed": search.clock.elapsed_s}
            goal.handle.publish_feedback(filled(Find.Feedback(), fields))

    def note_look(self, batch: Observations) -> None:
        # Following uses no look of grounding's from before the last change of task.
        is_used = not batch.source.sees_all or batch.task_id == self._working_memory.targets.current.id
        for goal in self._going_on():
            if is_used and batch.task_id in goal.task_ids:
                goal.search.note_look(batch)

    def _on_beat(self, peer: str) -> None:
        for goal in self._going_on() if peer == GROUNDING else ():
            goal.search.note_grounding()

    def _going_on(self) -> list[_OpenFind]:
        return [goal for goal in self._running if not self._is_over(goal)]

    @property
    def _least_score(self) -> float:
        return float(self._node.live_settings.value_of("threshold", 0.0))

    def _now_ns(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    def _interruption(self, goal: _OpenFind) -> Ending | None:
        goal.search.clock.advance(self._now_ns(), time.monotonic())
        is_overtaken = goal.number < self._newest_sole and not goal.handle.request.alongside
        return goal.handle.interruption(bool(goal.handle.request.timeout)) or (_PREEMPTED if is_overtaken else None)

    def _is_over(self, goal: _OpenFind) -> bool:
        if not goal.ending:
            search, interruption = goal.search, self._interruption(goal)
            # Its objects may be taught or forgotten meanwhile.
            search.task = self._working_memory.errands.get(search.task.id, search.task)
            search.least_score = self._least_score
            goal.ending = interruption or search.verdict()
        return bool(goal.ending)

    async def _run(self, handle: ServedGoal, result: Any) -> Ending:
        request, since = handle.request, time.monotonic()
        (keywords, region), clock = task_of(request), GoalClock(request.timeout, self._now_ns(), since)
        goal = _OpenFind(handle, next(self._numbers), search := FindGoal(needs_of(request), clock, self._aliases))
        if request.max_age and region != Region():
            raise AttentionError("a region is a part of the present picture; give region or max_age, not both")
        try:
            targets = await self._when_known(
                lambda: self._working_memory.targets_of(keywords),
                lambda: bool(self._interruption(goal) or clock.is_overdue),
            )
        except AttentionError:
            if ending := self._interruption(goal):
                return ending
            raise
        search.task = Task(0, checked_keywords(keywords), targets=targets)
        if request.max_age:
            await self._ask_the_map(search)
        if not (ending := self._interruption(goal) or (search.verdict() if search.is_met else None)):
            ending = await self._search(goal, region)
        filled(result, {**goal.progress(), "instances": [one.instance or "" for one in search.found]})
        if ending[0] is Code.NO_CAMERA:
            return await self._node.blamed(ending, ["salience"], since)
        if ending[0] is Code.UNAVAILABLE and self._node.active:
            peers = [name for source in filter(search.task.needs, Source) for name in _NODES_OF[source]]
            return await self._node.blamed(ending, ["salience", *peers], since)
        return ending

    async def _ask_the_map(self, search: FindGoal) -> None:
        search.least_score = self._least_score
        for target in search.task.reported:
            things, _ = await self._recalled(target.name)
            frame = self._frame[1] if time.monotonic() - self._frame[0] < CAMERA_STOPPED_S else None
            search.recall(target.name, things, self._now_ns(), frame)

    async def _search(self, goal: _OpenFind, region: Region) -> Ending:
        self._going_on()  # so that one which has just succeeded is not preempted
        is_sole, working_memory = not goal.handle.request.alongside, self._working_memory
        others = [one for one in self._running if one.handle.request.alongside or not is_sole]
        beside = [one.search.task.id for one in others]
        goal.search.task = working_memory.start_goal(goal.search.task.keywords, region, beside)
        self._newest_sole = goal.number if is_sole else self._newest_sole
        self._switch([*others, goal])
        try:
            await self._node.until(lambda: self._is_over(goal))
        finally:
            if goal.ending and goal.ending[0] is Code.OK and goal.search.needs.hold_for:
                self._node.executor.create_task(self._hold, goal)
            else:
                self._leave([goal])
        assert goal.ending
        return goal.ending

    async def _hold(self, goal: _OpenFind) -> None:
        """A track ends with its task, which would leave a client no time to follow what was found."""
        await self._node.until(lambda: goal not in self._running, goal.search.needs.hold_for, CHECK_PERIOD_S)
        self._leave([goal])

    def end_holds(self) -> None:
        self._leave([one for one in self._running if one.ending])

    def _leave(self, goals: list[_OpenFind]) -> None:
        if (others := [one for one in self._running if one not in goals]) != self._running:
            self._working_memory.end_goal([one.search.task.id for one in others])
            self._switch(others)

    def _switch(self, running: list[_OpenFind]) -> None:
        self._running = running
        for goal in running:
            goal.task_ids.add(self._working_memory.targets.current.id)
        self._publish_task()
