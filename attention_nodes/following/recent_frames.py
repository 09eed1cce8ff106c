"""The frames over which a late result is carried to the present."""

from __future__ import annotations

from collections import deque

from attention_nodes.core.frames import Shot

_LATEST, _EARLIER = 12, 24
_EARLIER_EVERY_S = 0.09
_LATEST_STEPS, _EARLIER_STEPS = 6, 6


class RecentFrames:
    """Each of the latest, and, while a look is under way, some from before them."""

    def __init__(self) -> None:
        self.latest: deque[Shot] = deque(maxlen=_LATEST)
        self._earlier: deque[Shot] = deque(maxlen=_EARLIER)

    def add(self, shot: Shot, keep_earlier: bool) -> None:
        if not shot.frame.number:
            self.latest.clear()
        if not (shot.frame.number and keep_earlier):
            self._earlier.clear()
        elif len(self.latest) == _LATEST:
            oldest = self.latest[0]
            if not self._earlier or oldest.frame.age_s - self._earlier[-1].frame.age_s >= _EARLIER_EVERY_S:
                self._earlier.append(oldest)
        self.latest.append(shot)

    def steps_from(self, start: Shot) -> list[Shot]:
        """A few later frames, ending with the latest."""
        earlier, latest = (
            [one for one in part if one.frame.number > start.frame.number] for part in (self._earlier, self.latest)
        )
        return _thinned(earlier, _EARLIER_STEPS) + _thinned(latest, _LATEST_STEPS)


def _thinned(shots: list[Shot], most: int) -> list[Shot]:
    return shots[:: -len(shots) // most or 1][::-1]
