"""How many boxes have moved between two frames, by the median of their optical flow.

After Kalal, Mikolajczyk and Matas, "Forward-backward error" (2010), with all boxes in one call.
"""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, covered, grown, scaled, shifted
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.following.reel import Miniature

# In shares of a box. The outer parts are mostly background, and legs do not move with their body.
_BODY = np.stack(np.meshgrid([0.3, 0.5, 0.7], np.linspace(0.15, 0.72, 6)), axis=-1).reshape(-1, 2)
_LEAST_POINTS = 0.3  # of a box's
_WINDOW, _LEVELS, _RETURN_ERROR = 9, 3, 1.0  # the first and the last in pixels of the miniature
_WHOLE, _CONTEXT = 16, 4  # pixels to which a box is shrunk to be taken as a whole, and boxes across its surroundings


def shifts_of(boxes: Array, expected: Array, behind: Array, before: Miniature, after: Miniature) -> Array:
    """NaN where there is no telling. `behind` says which boxes (rows) are behind which others (columns)."""
    points, zoom = boxes[:, None, :2] + _BODY * boxes[:, None, 2:], after.zoom
    flow = _flow(before.grey, after.grey, points * zoom, (points + expected[:, None]) * zoom, _WINDOW) / zoom
    hidden = (covered(points, boxes).reshape(len(boxes), len(_BODY), -1) & behind[:, None]).any(axis=2)
    shifts = np.full((len(boxes), 2), np.nan)
    for row, usable in enumerate(~np.isnan(flow[..., 0]) & ~hidden):
        if usable.mean() >= _LEAST_POINTS:
            shifts[row] = np.median(flow[row, usable], axis=0)
        elif not hidden[row].any():
            shifts[row] = _shift_of_whole(Box(*boxes[row].tolist()), expected[row], before, after)
    return shifts


def _shift_of_whole(box: Box, expected: Array, before: Miniature, after: Miniature) -> Array:
    """A thing that is plain or blurred shows its motion only by its outline."""
    side = _WHOLE * _CONTEXT
    first, second = (
        Pyramid(picture.grey).cut(scaled(grown(own, _CONTEXT), picture.zoom), side, side)
        for picture, own in ((before, box), (after, shifted(box, *expected.tolist())))
    )
    middle = np.full(2, (side - 1) / 2)
    return np.asarray(expected + _flow(first, second, middle, middle, _WHOLE + 3) * box[2:] / _WHOLE)


def _flow(before: Array, after: Array, points: Array, guesses: Array, window: int) -> Array:
    """NaN for a point that has no texture, or that the flow back does not return to."""

    def tracked(a: Array, b: Array, start: Array, guess: Array) -> tuple[Array, Array]:
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            a, b, start, guess.copy(), winSize=(window, window), maxLevel=_LEVELS, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        return end, found.ravel() > 0

    start, guess = (one.reshape(-1, 2).astype(np.float32) for one in (points, guesses))
    end, textured = tracked(before, after, start, guess)
    back, found = tracked(after, before, end, start)
    returned = textured & found & (np.abs(back - start).max(axis=1) < _RETURN_ERROR)
    return np.where(returned[:, None], end - start, np.nan).reshape(points.shape)
