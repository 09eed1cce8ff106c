"""Work on a camera's following from outside its thread. The executor must not wait for a frame to be finished."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from attention_nodes.core.messages import Observations
from attention_nodes.following.stage import Following
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.follow_loop import FollowLoop

_Result = TypeVar("_Result")


class Turns:
    """All the jobs that wait are done in one turn, so a burst of requests does not take a frame for each."""

    def __init__(self, node: StageNode, loop: FollowLoop) -> None:
        self._node, self._loop, self._worker = node, loop, ThreadPoolExecutor(1)
        self._jobs = deque[tuple[Callable[[Following], Any], Future[Any]]]()

    def land(self, batch: Observations) -> None:
        self._worker.submit(self._node.attempt, lambda: self._loop.land(batch))

    async def do(self, job: Callable[[Following], _Result]) -> _Result:
        self._jobs.append((job, outcome := Future[_Result]()))
        self._worker.submit(self._take_turn)
        return await self._node.result_of(outcome)

    def _take_turn(self) -> None:
        if not self._jobs:
            return
        with self._loop.turn:
            while self._jobs:
                job, outcome = self._jobs.popleft()
                try:
                    outcome.set_result(job(self._loop.stage))
                except Exception as error:
                    outcome.set_exception(error)
