"""Choosing a handful of varied views while an object is shown to the camera."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box, clipped
from attention_nodes.core.images import Array
from attention_nodes.core.model import Describe
from attention_nodes.following.tracklet import Tracklet

_MOST_VIEWS = 6
_EVERY_S = 0.1
_ALIKE = 0.95  # the cosine of two descriptors, above which the second view adds nothing


class ShownView(NamedTuple):
    shot: Shot
    box: Box
    crop: Array
    descriptor: Array


class Showing:
    """The first view is the user's own box, and stays. Of the others, the two likest never both do."""

    def __init__(self, describe: Describe, shot: Shot, box: Box) -> None:
        self._describe, self._tried_s = describe, -math.inf
        self.views = [self._view(shot, box)]
        self._frames = self._hidden = 0
        self.finished = False

    def consider(self, shot: Shot, track: Tracklet) -> None:
        if self.finished or shot.frame.stamp_ns == self.views[-1].shot.frame.stamp_ns:  # a stamp names a view
            return
        self._frames, self._hidden = self._frames + 1, self._hidden + (not track.is_seen)
        look = track.look
        if not look or look.trust < 0.9 or look.match.in_view < 0.95 or shot.frame.age_s - self._tried_s < _EVERY_S:
            return
        self._tried_s, views = shot.frame.age_s, [*self.views, self._view(shot, track.box)]
        descriptors = np.array([view.descriptor for view in views])
        cosines = descriptors @ descriptors.T - np.eye(len(views))
        if cosines[-1].max() < _ALIKE:
            if len(views) > _MOST_VIEWS:
                nearest = np.sort(cosines[1:], axis=1)
                del views[1 + int((nearest[:, -1] + 0.1 * nearest[:, -2]).argmax())]
            self.views = views

    def advice(self) -> list[str]:
        notes = {
            "the object hardly changed; turn it, or move it nearer and further": len(self.views) < 3,
            "the object was hidden or lost for much of the time; move it more slowly, and keep it in view": (
                self._hidden > self._frames / 3
            ),
        }
        return [note for note, applies in notes.items() if applies]

    def _view(self, shot: Shot, box: Box) -> ShownView:
        crop = shot.pyramid.crop(box := clipped(box, shot.frame.width, shot.frame.height))
        return ShownView(shot, box, crop, self._describe(crop[None])[0])
