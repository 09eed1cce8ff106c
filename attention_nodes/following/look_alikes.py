"""The things around a held object that could be taken for it. They are looked for only when one might be."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box, centre, covered, overlaps
from attention_nodes.core.images import Array
from attention_nodes.following.appearance import TO_RESUME, Appearance
from attention_nodes.following.flow import shifts_of
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.reel import Miniature

_APART, _ON_IT, _MERGED = 0.1, 0.25, 0.5  # overlaps
_REACH = 0.6  # sides, that one may have moved since the last clear view
_MOST, _UNCARRIED_S = 8, 1.0  # of them; and for how long one is kept that optical flow cannot follow


class LookAlikes:
    def __init__(self, shot: Shot, box: Box) -> None:
        self._boxes, self._velocities, self._carried_s = np.zeros((0, 4)), np.zeros((0, 2)), np.zeros(0)
        self._last = self._clear = shot
        self._own = box

    def note_clear_view(self, shot: Shot, box: Box) -> None:
        """The object was surely there, so whatever was like it elsewhere in that frame is another thing."""
        self._clear, self._own = shot, box
        if len(self._boxes):  # optical flow cannot be trusted to have stayed on one that the object has passed
            self._keep(overlaps(box, self._boxes)[0] < _MERGED)

    def carry(self, shot: Shot) -> None:
        last, self._last, frame = self._last, shot, shot.frame
        if not len(self._boxes) or (seconds := frame.age_s - last.frame.age_s) <= 0:
            return
        turned = frame.propagated(self._boxes, last.frame)[:, :2] - self._boxes[:, :2]
        expected, behind = turned + self._velocities * seconds, np.zeros((len(turned),) * 2, bool)
        shifts = shifts_of(self._boxes, expected, behind, Miniature.of(last), Miniature.of(shot))
        is_carried = ~np.isnan(shifts[:, 0])
        shifts = np.where(is_carried[:, None], shifts, expected)
        self._boxes[:, :2] += shifts
        self._velocities, self._carried_s[is_carried] = (shifts - turned) / seconds, frame.age_s
        in_view = covered(self._boxes[:, :2] + self._boxes[:, 2:] / 2, frame.view)[:, 0]
        self._keep(in_view & (frame.age_s - self._carried_s < _UNCARRIED_S))

    def include(self, box: OrientedBox, shot: Shot, appearance: Appearance) -> bool:
        """Whether the box is on one of them: one that is known, or one that was near it in the last clear view."""
        if (overlaps(box.upright, self._boxes) > _ON_IT).any():
            return True
        x, y = centre(Box(*self._clear.frame.propagated(box.upright, shot.frame)[0].tolist()))
        then = appearance.look(self._clear.pyramid, box._replace(x=x, y=y), _REACH)
        if then.evidence < TO_RESUME or overlaps(then.match.box.upright, self._own)[0, 0] > _APART:
            return False
        self._boxes, self._velocities = np.vstack([self._boxes, box.upright]), np.vstack([self._velocities, (0, 0)])
        self._carried_s = np.append(self._carried_s, shot.frame.age_s)
        self._keep(np.arange(len(self._boxes))[-_MOST:])
        return True

    def _keep(self, rows: Array) -> None:
        self._boxes, self._velocities, self._carried_s = (
            self._boxes[rows],
            self._velocities[rows],
            self._carried_s[rows],
        )
