"""The console's goals to follow something, or to teach it so. Any browser sees them and can stop them."""

from __future__ import annotations

import itertools
from typing import Any

from attention_nodes.console.pictures import frame_url
from attention_nodes.core.errors import Code
from attention_nodes.nodes.client.pending import PendingGoal


class Goals:
    def __init__(self) -> None:
        self._goals, self._numbers = dict[int, tuple[PendingGoal[Any, Any], str]](), itertools.count(1)

    def shown(self) -> list[dict[str, Any]]:
        goals = self._goals.copy().items()
        listed = ((number, goal, name) for number, (goal, name) in goals if name or goal.code is not Code.CANCELED)
        return [{"id": number, **_shown(goal, name)} for number, goal, name in listed]

    def add(self, goal: PendingGoal[Any, Any], name: str = "") -> None:
        """`name` is what it teaches, if it does more than follow."""
        for number in [number for number, (old, _) in self._goals.copy().items() if old.done]:
            self._goals.pop(number, None)
        self._goals[next(self._numbers)] = goal, name

    def stop(self, number: int) -> None:
        """One that has ended is dismissed."""
        goal, _ = self._goals.get(number, (None, ""))
        if goal and goal.done:
            self._goals.pop(number, None)
        elif goal:
            goal.cancel()


def _shown(goal: PendingGoal[Any, Any], name: str) -> dict[str, Any]:
    feedback, is_done = goal.feedback, goal.done
    teaching = feedback if name else None
    track = teaching.track if teaching else feedback
    is_stopped = goal.code is Code.CANCELED
    ending = f"stopped teaching {name!r}, and discarded its views" if is_stopped else goal.message
    return {
        "name": name,
        "track_id": track and track.id,
        "state": track and track.state,
        "progress": teaching and teaching.share,
        "views": list(map(frame_url, teaching.views)) if teaching and not is_stopped else [],
        "ending": ending if is_done else "",
        "advice": goal.result().advice if name and is_done and goal.code is Code.OK else [],
    }
