"""Whether something that a search depends on, such as the camera, was at work for a goal."""

from __future__ import annotations

import statistics
from array import array

from attention_nodes.core.frames import CAMERA_STOPPED_S

_LONGEST_PAUSE_S = 3.0  # a longer one is an outage
_SLOW_PAUSE = 2.5  # times the usual one, for what is slower than that by design


class Coverage:
    """Times are the goal's own seconds."""

    def __init__(self, least_pause_s: float = CAMERA_STOPPED_S) -> None:
        """A pause up to `least_pause_s` is no outage, however short the goal."""
        self._pauses_s, self._last_s, self._least_pause_s = array("f"), 0.0, least_pause_s

    def note(self, now_s: float) -> None:
        self._pauses_s.append(now_s - self._last_s)
        self._last_s = now_s

    def is_at_work(self, now_s: float) -> bool:
        return now_s - self._last_s <= self._longest_pause_s(now_s)

    def has_lasted(self, now_s: float) -> bool:
        """Whether it is at work now, and has been for at least half of the time."""
        longest_s = self._longest_pause_s(now_s)
        return self.is_at_work(now_s) and sum(one for one in self._pauses_s if one > longest_s) <= now_s / 2

    def _longest_pause_s(self, now_s: float) -> float:
        usual_s = statistics.median_low(self._pauses_s[1:]) if len(self._pauses_s) > 2 else 0.0
        return max(min(_LONGEST_PAUSE_S, now_s / 2), _SLOW_PAUSE * usual_s, self._least_pause_s)
