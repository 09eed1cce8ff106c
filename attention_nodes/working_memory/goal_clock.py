"""A goal's timeout, on a clock that may start late, jump back or stand still."""

from __future__ import annotations

import math

from attention_nodes.working_memory.needs import check_amount

_LEAST_STANDSTILL_S = 5.0  # a slow simulator's steps are shorter


class GoalClock:
    def __init__(self, timeout_s: float, now_ns: int, wall_s: float) -> None:
        check_amount(timeout_s, "the timeout", "seconds", "to wait without limit")
        self.timeout_s = timeout_s or math.inf
        self.start_ns = self._now_ns = now_ns
        self._moved_at_s = wall_s
        self._elapsed_ns, self.has_stopped = 0, False

    @property
    def elapsed_s(self) -> float:
        return self._elapsed_ns / 1e9

    @property
    def is_overdue(self) -> bool:
        return self.elapsed_s >= self.timeout_s or self.has_stopped

    def advance(self, now_ns: int, wall_s: float) -> None:
        """ROS time is 0 until a simulated clock starts, and jumps back when a bag loops. Neither is time spent."""
        if self._now_ns == 0 or now_ns < self._now_ns:
            self.start_ns = now_ns
        else:
            self._elapsed_ns += now_ns - self._now_ns
        if now_ns != self._now_ns:
            self._now_ns, self._moved_at_s = now_ns, wall_s
        self.has_stopped = wall_s - self._moved_at_s > max(self.timeout_s - self.elapsed_s, _LEAST_STANDSTILL_S)
