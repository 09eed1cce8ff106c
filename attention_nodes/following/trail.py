"""Where a held object has been. The frames from then show what is at its present place without it."""

from __future__ import annotations

from collections import deque

import cv2

from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box, grown, overlaps, scaled
from attention_nodes.following.reel import Miniature

_MOST_PLACES, _ELSEWHERE = 3, 0.05  # a count, and an overlap
_MIDDLE, _CELLS = 0.8, 10  # of a box; and across that
_HARDLY = 0.3  # of the change that the object made by leaving. Its box has 0.4 and more, and bare ground 0.1 to 0.2.


class Trail:
    def __init__(self, shot: Shot, box: Box) -> None:
        self._places = deque([(Miniature.of(shot), box)], maxlen=_MOST_PLACES)

    def note(self, shot: Shot, box: Box) -> None:
        then, own = self._places[-1]
        if overlaps(shot.frame.propagated(own, then.frame), box) < _ELSEWHERE:
            self._places.append((Miniature.of(shot), box))

    def is_background(self, shot: Shot, box: Box) -> bool:
        """Whether the box shows what was there while the object was elsewhere. A track that slides learns its error.

        If the camera's motion is misjudged then everything has changed, and the answer is no.
        """
        now = Miniature.of(shot)
        for then, own in reversed(self._places):
            place = Box(*then.frame.propagated(box, now.frame)[0].tolist())
            if then.frame.cuts != now.frame.cuts or not then.frame.shows_whole(place):
                return False
            if overlaps(place, own) < _ELSEWHERE:
                vacated = Box(*now.frame.propagated(own, then.frame)[0].tolist())
                return _change(then, place, now, box) < _HARDLY * _change(then, own, now, vacated)
        return False


def _change(then: Miniature, before: Box, now: Miniature, after: Box) -> float:
    first, second = (
        picture.pyramid.cut(scaled(grown(box, _MIDDLE), picture.zoom), _CELLS, _CELLS)
        for picture, box in ((then, before), (now, after))
    )
    return float(cv2.norm(first, second, cv2.NORM_L1))
