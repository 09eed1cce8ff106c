"""When the search runs: on every frame while something is missing, and seldom while all is held."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, grown
from attention_nodes.core.images import Array
from attention_nodes.core.relevance_map import rendered
from attention_nodes.following.ego_motion import EgoMotion

_CHANGING_S, _CALM_S = 0.25, 0.5  # between rounds, by whether anything but the held objects changes
_CHANGED = 0.3  # on the map of change
_EAGER_S = 0.5  # after a find or a new task, since there may be more
_MOST_EXTRA, _EXTRA_PER_S = 4.0, 0.5  # rounds for promising leads; bounded, since clutter has them too


class Schedule:
    """It goes by stamps alone, so that a recording gives the same results every time."""

    def __init__(self, ego_motion: EgoMotion) -> None:
        self._ego_motion, self._last = ego_motion, ego_motion.snapshot()
        self.rounds, self._extra = 0, _MOST_EXTRA
        self._eager_until_s = self._compared_s = 0.0

    def hurry(self, frame: Frame) -> None:
        self._eager_until_s = frame.age_s + _EAGER_S

    def due(self, frame: Frame, held: list[Box] | None, promising: bool) -> Array | None:
        """The map of change, if a round is due. `held` is None while a target is missing."""
        waited_s = frame.age_s - self._last[0].age_s + 1e-6
        early = held is not None and self.rounds > 0 and frame.age_s >= self._eager_until_s and waited_s < _CALM_S
        extra = early and promising and self._extra >= 1
        if early and not extra and min(waited_s, 2 * (frame.age_s - self._compared_s)) < _CHANGING_S:
            return None
        change, self._compared_s = self._ego_motion.change_since(self._last), frame.age_s
        elsewhere = change * rendered(np.reshape([(*grown(box, 2), 0) for box in held or ()], (-1, 5)), frame)
        if early and not extra and elsewhere.max() < _CHANGED:
            return None
        self._extra = min(self._extra - extra + _EXTRA_PER_S * waited_s, _MOST_EXTRA)
        self._last, self.rounds = self._ego_motion.snapshot(), self.rounds + 1
        return np.asarray(elsewhere)
