"""An object's colours lately, and those of all that was around it. They tell it from a passer-by of its own shape."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box, covered, overlaps, side
from attention_nodes.core.images import Array
from attention_nodes.following.bands import bands_of, unlikeness
from attention_nodes.following.reel import Miniature

_MOST_GLIMPSES, _EVERY_S = 4, 0.3
# Unlikenesses. A walker is 0.15 to 0.3 from their own colours of a second ago, and over 0.45 from most others'.
_SAME, _CHANGED, _MATCHED, _LEAD = 0.25, 0.35, 0.45, 0.1
_CHANGED_FOR_GOOD_S = 1.5
_REACH, _STEP, _MOST_STEPS = 2.2, 0.4, 10  # in its sides; in its width or height; and each way
_BESIDE = 0.12  # an overlap


@dataclass(eq=False)
class Glimpse:
    picture: Miniature
    box: Box

    @cached_property
    def own(self) -> Array:
        return bands_of([np.array(self.box)], self.picture)

    @cached_property
    def others(self) -> Array:
        """Of boxes of its size all around it."""
        size = np.array(self.box[2:])
        counts = np.minimum(_REACH * side(self.box) / size / _STEP, _MOST_STEPS).astype(int)
        steps = np.stack(np.meshgrid(*(np.arange(-n, n + 1) for n in counts)), axis=-1).reshape(-1, 2)
        boxes = np.hstack([self.box[:2] + steps * _STEP * size, np.tile(size, (len(steps), 1))])
        is_inside = covered(boxes[:, :2] + size / 2, self.picture.frame.view)[:, 0]
        return bands_of(boxes[is_inside & (overlaps(boxes, self.box)[:, 0] < _BESIDE)], self.picture)


class Surroundings:
    """Nothing is worked out until the hold is in doubt."""

    def __init__(self, shot: Shot, box: Box) -> None:
        self._glimpses = deque([Glimpse(Miniature.of(shot), box)], maxlen=_MOST_GLIMPSES)

    def before(self, now_s: float) -> Glimpse:
        """One from a moment ago."""
        older = [one for one in self._glimpses if now_s - one.picture.frame.age_s >= _EVERY_S]
        return older[-1] if older else self._glimpses[0]

    def note(self, shot: Shot, box: Box, is_in_doubt: bool) -> None:
        """Colours that have changed in a time of doubt may be a cover's, until they have lasted."""
        if (seconds := shot.frame.age_s - self._glimpses[-1].picture.frame.age_s) >= _EVERY_S:
            new = Glimpse(Miniature.of(shot), box)
            if not is_in_doubt or seconds > _CHANGED_FOR_GOOD_S or self._unlikeness(new) < _CHANGED:
                self._glimpses.append(new)

    def has_its_colours(self, picture: Miniature, box: Box) -> bool:
        return self._unlikeness(Glimpse(picture, box)) < _SAME

    def have_taken_over(self, shot: Shot, box: Box) -> bool:
        """Whether the box has the colours of something that was near the object, and not the object's own.

        A change of light takes it as far from the one as from the other.
        """
        if (own := self._unlikeness(now := Glimpse(Miniature.of(shot), box))) < _CHANGED:
            return False
        nearest = min(unlikeness(now.own, one.others).min(initial=1.0) for one in list(self._glimpses)[-3::2])
        return bool(nearest < min(own - _LEAD, _MATCHED))

    def _unlikeness(self, glimpse: Glimpse) -> float:
        return float(unlikeness(glimpse.own, np.mean([one.own for one in self._glimpses], axis=0))[0, 0])
