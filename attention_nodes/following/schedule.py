"""When a source looks: often while a target of its own is missing, and seldom while all is held."""

from __future__ import annotations

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import grown
from attention_nodes.core.images import Array
from attention_nodes.core.relevance_map import rendered
from attention_nodes.core.sources import Source
from attention_nodes.following.ego_motion import EgoMotion
from attention_nodes.following.oriented_box import OrientedBox

CHANGED = 0.3  # on the map of change
_MOVED, _STILL = 0.05, 0.005  # of the picture's width
_COMPARE_S = 0.125  # between maps of change
_EAGER_S = 0.5  # after a find or a new task, since there may be more
_MOST_EXTRA, _EXTRA_PER_S = 4.0, 0.5  # looks for promising leads; bounded, since clutter has them too
_UNANSWERED_S, _MOST_UNDER_WAY = 4.0, 6
_SHARED_S = 0.06  # between looks for what following seeks too: every second frame at 30 Hz


class Need(Enum):
    """What most calls for a source's look."""

    NOTHING = auto()  # all is held
    CHECK = auto()  # of a track
    HIDDEN = auto()  # a target has gone, and following seeks it too
    MISSING = auto()  # only the source can find it


class UnderWay(NamedTuple):
    shot: Shot
    boxes: dict[int, OrientedBox]  # of the tracks that were seen in it


class Schedule:
    """It goes by stamps alone, so that a recording gives the same results every time."""

    def __init__(self, source: Source, ego_motion: EgoMotion) -> None:
        self._source, self._ego_motion, self._last = source, ego_motion, ego_motion.snapshot()
        self.under_way: deque[UnderWay] = deque(maxlen=_MOST_UNDER_WAY)
        self.looks, self._asked_number, self._extra, self._owed = 0, 0, _MOST_EXTRA, 0
        self._asked_s, self._compared_s, self._eager_until_s = -math.inf, 0.0, 0.0
        self._was_calm = True  # at the last look

    def hurry(self, frame: Frame) -> None:
        self._eager_until_s = math.inf if self._source.sees_all else frame.age_s + _EAGER_S

    def owe_a_look(self) -> None:
        """The last was at only a part of the picture."""
        self._owed = 1

    def due(self, now: UnderWay, need: Need, promising: bool, cameras: int) -> tuple[Array, bool] | None:
        """If a look is due: the map of change, and whether the picture is just as it was at the last.

        The cameras share each source, so with two of them each looks half as often.
        """
        frame, source, missing = now.shot.frame, self._source, need in (Need.HIDDEN, Need.MISSING)
        if self.looks and frame.number - self._asked_number < cameras:
            return None
        waited_s, eager = (frame.age_s - self._asked_s + 1e-6) / cameras, frame.age_s < self._eager_until_s
        if source.sees_all and self.under_way:
            if waited_s < _UNANSWERED_S:
                return None
            eager = True
        missing_s = max(source.missing_s, _SHARED_S * (need is Need.HIDDEN))
        # Where the picture never rests, a change is no sign of a newcomer, and the search goes by the clock.
        is_news = source.sees_all or self._was_calm or need is Need.CHECK
        soon = waited_s < (missing_s if missing else source.changing_s if is_news else source.calm_s)
        # A source that sees only a part of the picture has more to see, even if nothing has changed.
        pressing = eager or waited_s >= source.calm_s or (missing and not soon and not source.sees_all)
        extra = not pressing and promising and not source.sees_all and self._extra >= 1
        if not (pressing or extra) and (soon or (not self._owed and frame.age_s - self._compared_s < _COMPARE_S)):
            return None
        change, self._compared_s = self._ego_motion.change_since(self._last), frame.age_s
        if source.sees_all:
            moved = math.hypot(*frame.propagated((0, 0, 0, 0), self._last[0])[0, :2]) / frame.width
        else:  # following minds what is held, and what the camera's turning brings waits for the next look
            held = [] if missing else [(*grown(box.upright, 2), 0) for box in now.boxes.values()]
            change, moved = change * rendered(np.reshape(held, (-1, 5)), frame), 0.0
        changed = change.max() >= CHANGED or moved > _MOVED
        if not (pressing or extra or changed or self._owed):
            return None
        # One more look follows a change, since that may not have been over.
        self._owed = int(source.sees_all and (changed or eager))
        as_before = source.sees_all and eager and self.looks > 0 and not changed and moved < _STILL
        self._extra = min(self._extra - extra + _EXTRA_PER_S * waited_s, _MOST_EXTRA)
        self._eager_until_s = 0.0 if source.sees_all else self._eager_until_s
        self._last, self._asked_s = self._last if as_before else self._ego_motion.snapshot(), frame.age_s
        self.looks, self._asked_number, self._was_calm = self.looks + 1, frame.number, not changed
        self.under_way.append(now)
        return np.asarray(change), bool(as_before)

    def answered(self, frame: Frame) -> UnderWay | None:
        """The look at that frame, if it is still waited for. Earlier ones no longer are."""
        while self.under_way and self.under_way[0].shot.frame.key <= frame.key:
            if (look := self.under_way.popleft()).shot.frame.key == frame.key:
                return look
        return None
