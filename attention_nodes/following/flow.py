"""How many boxes have moved between two frames, by the median of their optical flow.

After Kalal, Mikolajczyk and Matas, "Forward-backward error" (2010), with all boxes in one call.
"""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.geometry import covered
from attention_nodes.core.images import Array
from attention_nodes.following.reel import Miniature

# In shares of a box. The outer parts are mostly background, and legs do not move with their body.
_BODY = np.stack(np.meshgrid([0.3, 0.5, 0.7], np.linspace(0.15, 0.72, 6)), axis=-1).reshape(-1, 2)
_OUTLINE = 0.5 + 0.45 * np.column_stack([np.cos(angles := np.arange(12) * np.pi / 6), np.sin(angles)])
_LEAST_POINTS = 0.3  # of a box's
_WINDOW, _LEVELS, _RETURN_ERROR = (9, 9), 3, 1.0  # pixels of the miniature


def shifts_of(boxes: Array, expected: Array, behind: Array, before: Miniature, after: Miniature) -> Array:
    """NaN where there is no telling. `behind` says which boxes (rows) are behind which others (columns)."""
    shifts = np.full((len(boxes), 2), np.nan)
    rows = np.arange(len(boxes))
    for grid in (_BODY, _OUTLINE):  # a plain thing shows its motion only at its outline
        if not len(rows):
            break
        points = boxes[rows, None, :2] + grid * boxes[rows, None, 2:]
        flow, textured, returned = _flow(points, expected[rows, None], before, after)
        hidden = (covered(points, boxes).reshape(len(rows), len(grid), -1) & behind[rows, None]).any(axis=2)
        for row, own, usable in zip(rows, flow, returned & ~hidden, strict=True):
            if usable.mean() >= _LEAST_POINTS:
                shifts[row] = np.median(own[usable], axis=0)
        rows = rows[np.isnan(shifts[rows, 0]) & (textured.mean(axis=1) < 1 - _LEAST_POINTS)]
    return shifts


def _flow(points: Array, expected: Array, before: Miniature, after: Miniature) -> tuple[Array, Array, Array]:
    """Each point's motion, whether it has any texture, and whether the flow back returns to it."""

    def tracked(a: Miniature, b: Miniature, start: Array, guess: Array) -> tuple[Array, Array]:
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            a.grey, b.grey, start, guess.copy(), winSize=_WINDOW, maxLevel=_LEVELS, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        return end, found.ravel() > 0

    start, guess = ((one * after.zoom).reshape(-1, 2).astype(np.float32) for one in (points, points + expected))
    end, textured = tracked(before, after, start, guess)
    back, found = tracked(after, before, end, start)
    returned = textured & found & (np.abs(back - start).max(axis=1) < _RETURN_ERROR)
    shape = points.shape[:2]
    return ((end - start) / after.zoom).reshape(points.shape), textured.reshape(shape), returned.reshape(shape)
