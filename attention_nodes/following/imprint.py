"""A few blurred pixels of an object. While they still fit, it needs no closer look, and its box cannot creep.

After Matthews, Ishikawa and Baker, "The template update problem" (2004).
"""

from __future__ import annotations

import math
from functools import cached_property

import cv2
import numpy as np

from attention_nodes.core.images import Array, Pyramid
from attention_nodes.following.oriented_box import OrientedBox

_CELLS, _SPAN = 16, 1.25  # across it; and times the box, so that the outline is in it
_STEPS = (np.arange(_CELLS, dtype=np.float32) - (_CELLS - 1) / 2)[:, None]
_UNEXPLAINED = 0.03  # the share of its variance that may be left
_SAME_SIZE = 0.02  # in the logs of the sides
_REACH = np.array([1.2, 1.2, 0.05, 0.05, 0.3])  # of a linear fit: in cells, in the logs of the sides, and of the light


class Imprint:
    def __init__(self, pyramid: Pyramid, box: OrientedBox) -> None:
        self._box, self._pixels = box, _pixels(pyramid, box)

    def find(self, pyramid: Pyramid, near: OrientedBox) -> OrientedBox | None:
        """Its box, if the object is within a tenth of its size from there and looks as it did."""
        box = self._box._replace(x=near.x, y=near.y)
        difference, (slopes, solver, variance) = (self._pixels - _pixels(pyramid, box)).ravel(), self._model
        rest = difference - (step := solver @ difference) @ slopes
        if rest @ rest >= _UNEXPLAINED * variance or (np.abs(step) > _REACH).any():
            return None
        across, down, wider, taller, _ = step.tolist()
        return box.moved(across * _SPAN / _CELLS, down * _SPAN / _CELLS).reshaped(math.exp(wider), math.exp(taller))

    def has_size_of(self, box: OrientedBox) -> bool:
        return (
            max(abs(math.log(box.width / self._box.width)), abs(math.log(box.height / self._box.height))) < _SAME_SIZE
        )

    @cached_property
    def _model(self) -> tuple[Array, Array, float]:
        """How the pixels change with a step of each kind, the least-squares inverse of that, and their variance."""
        pixels = self._pixels
        dx, dy = (cv2.Sobel(pixels, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
        slopes = np.stack([dx, dy, dx * _STEPS, dy * _STEPS[..., None], pixels]).reshape(len(_REACH), -1)
        variance = float((cv2.meanStdDev(pixels)[1] ** 2).sum()) * _CELLS**2
        prior = np.diag((1e-3 * variance + 1) / _REACH**2)  # or a box would wander along a straight edge
        return slopes, np.linalg.inv(slopes @ slopes.T + prior).astype(np.float32) @ slopes, variance


def _pixels(pyramid: Pyramid, box: OrientedBox) -> Array:
    return cv2.GaussianBlur(box.cut(pyramid, _SPAN, _CELLS).astype(np.float32), (3, 3), 0)
