"""The things around a held object that could be taken for it. They are looked for only when the hold is in doubt."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box, centre, contains, overlaps, scaled, shifted
from attention_nodes.core.images import Array
from attention_nodes.following.appearance import SURE, TO_RESUME, Appearance
from attention_nodes.following.flow import shifts_of
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.reel import Miniature
from attention_nodes.following.surroundings import Glimpse, Surroundings
from attention_nodes.following.trail import Trail

_APART, _ON_IT, _MERGED = 0.1, 0.25, 0.5  # overlaps
_REACH = 0.6  # sides, that one may have moved since the last clear view
_MOST, _UNCARRIED_S = 8, 1.0  # of them; and for how long one is kept that optical flow cannot follow
_DOUBT_S = 1.0  # after a look that was not sure
_SIDES = [(1.3, 0), (-1.3, 0), (0, 1.3), (0, -1.3)]  # in its width and height


@dataclass
class _LookAlike:
    box: Box
    velocity: Array
    carried_s: float
    is_twin: bool  # neither its shape nor its colours tell it from the object


class LookAlikes:
    def __init__(self, shot: Shot, box: Box) -> None:
        self._known, self._surroundings = list[_LookAlike](), Surroundings(shot, box)
        self._last = self._clear = shot
        self._trail = Trail(shot, box)
        self._searched: Glimpse | None = None
        self._own, self._doubted_s = box, -math.inf

    def note_clear_view(self, shot: Shot, box: Box) -> None:
        """The object was surely there, so whatever was like it elsewhere in that frame is another thing."""
        self._clear, self._own = shot, box
        self._trail.note(shot, box)
        self._surroundings.note(shot, box, self._is_in_doubt(shot))
        # Optical flow cannot be trusted to have stayed on one that the object has passed.
        self._known = [one for one in self._known if overlaps(box, one.box) < _MERGED]

    def note_doubt(self, shot: Shot, appearance: Appearance | None) -> None:
        """Given its appearance, they are looked for on each side of a recent glimpse: one may be about to cover it."""
        if appearance and (then := self._surroundings.before(shot.frame.age_s)) is not self._searched:
            self._searched, now = then, Miniature.of(shot)
            pyramid, own = then.picture.pyramid, OrientedBox.of(scaled(then.box, then.picture.zoom))
            for look in (appearance.look(pyramid, own.moved(*side), _REACH) for side in _SIDES):
                if look.evidence >= SURE and overlaps(look.upright, own.upright) <= _APART:
                    box = scaled(look.upright, 1 / then.picture.zoom)
                    shift = shifts_of(np.array([box]), np.zeros((1, 2)), np.zeros((1, 1), bool), then.picture, now)
                    if not np.isnan(shift).any():
                        self._add(
                            shifted(box, *shift[0].tolist()),
                            shot,
                            self._surroundings.has_its_colours(then.picture, box),
                        )
        self._doubted_s = shot.frame.age_s

    def carry(self, shot: Shot) -> None:
        last, self._last, frame = self._last, shot, shot.frame
        if not self._known or (seconds := frame.age_s - last.frame.age_s) <= 0:
            return
        boxes = np.array([one.box for one in self._known])
        turned = frame.propagated(boxes, last.frame)[:, :2] - boxes[:, :2]
        expected = turned + np.array([one.velocity for one in self._known]) * seconds
        shifts = shifts_of(boxes, expected, np.zeros((len(boxes),) * 2, bool), Miniature.of(last), Miniature.of(shot))
        for one, shift, guess, by_camera in zip(self._known, shifts, expected, turned, strict=True):
            if is_carried := not np.isnan(shift[0]):
                one.velocity, one.carried_s = (shift - by_camera) / seconds, frame.age_s
            one.box = shifted(one.box, *(shift if is_carried else guess).tolist())
        recent = (one for one in self._known if frame.age_s - one.carried_s < _UNCARRIED_S)
        self._known = [one for one in recent if contains(frame.view, *centre(one.box))]

    def include(self, box: OrientedBox, shot: Shot, appearance: Appearance) -> bool:
        """Whether the box is on one of them: one that is known, or one that was near it in the last clear view."""
        if any(overlaps(box.upright, one.box) > _ON_IT for one in self._known):
            return True
        x, y = centre(Box(*self._clear.frame.propagated(box.upright, shot.frame)[0].tolist()))
        then = appearance.look(self._clear.pyramid, box._replace(x=x, y=y), _REACH)
        if then.evidence < TO_RESUME or overlaps(then.upright, self._own) > _APART:
            return False
        is_twin = self._surroundings.has_its_colours(Miniature.of(self._clear), then.upright)
        self._add(box.upright, shot, is_twin and then.evidence >= SURE)
        return True

    def twin_covers(self, box: Box, shot: Shot) -> bool:
        """Whether one that nothing tells from the object is there. It would cause no doubt if it were behind."""
        return self._is_in_doubt(shot) and any(one.is_twin and overlaps(box, one.box) > _ON_IT for one in self._known)

    def is_background(self, box: Box, shot: Shot) -> bool:
        return self._trail.is_background(shot, box)

    def have_taken_over(self, box: Box, shot: Shot) -> bool:
        """Whether the box's colours show it to be on another thing."""
        is_comparable = self._is_in_doubt(shot) and shot.frame.cuts == self._clear.frame.cuts
        return is_comparable and self._surroundings.have_taken_over(shot, box)

    def _is_in_doubt(self, shot: Shot) -> bool:
        return shot.frame.age_s - self._doubted_s < _DOUBT_S

    def _add(self, box: Box, shot: Shot, is_twin: bool) -> None:
        others = (one for one in self._known if overlaps(box, one.box) < _MERGED)
        self._known = [*others, _LookAlike(box, np.zeros(2), shot.frame.age_s, is_twin)][-_MOST:]
