"""From above: what cameras have seen across, what stops their view, and so the edges of unseen space."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.places import Ground
from attention_nodes.relevance.cells import CELL_M, Kind, cubes_of

_SIDE, _MARGIN = 1100, 45  # cells. The grid moves when a camera comes near its edge, and loses its far side.
_SEEN_ACROSS_M = 5.0  # furniture that is further away may go unnoticed
_EYE_LEVEL_M = 0.25
_BEARINGS = 180
_LEAST_UNSEEN = np.ones((5, 5), np.uint8)  # cells; no piece of furniture hides in less
_INWARDS = 3  # cells; a look at the very edge of unseen space may only graze it
_BESIDE = np.ones((3, 3), np.uint8)


class OpenSpace:
    """`ground` has its columns along x, and `corner` is the cube of its first cell."""

    def __init__(self, eye: Array) -> None:
        self.ground: Array = np.zeros((_SIDE, _SIDE), np.uint8)
        self.corner = cubes_of(eye[:2]) - _SIDE // 2

    def see(self, eye: Array, points: Array, kinds: Array) -> None:
        """The points are from the eye."""
        if np.abs(offset := cubes_of(eye[:2]) - self.corner - _SIDE // 2).max() >= _SIDE // 2 - _MARGIN:
            self.ground = cv2.warpAffine(self.ground, np.c_[np.eye(2), -offset], (_SIDE, _SIDE))
            self.corner = self.corner + offset
        is_at_eye_level = np.abs(points[:, 2]) < _EYE_LEVEL_M
        left, top = (start := cubes_of(eye[:2]) - _MARGIN) - self.corner
        around = self.ground[top : top + 2 * _MARGIN, left : left + 2 * _MARGIN]
        is_open = _seen_across(eye[:2] - start * CELL_M, points[points[:, 2] < _EYE_LEVEL_M], CELL_M)
        # What stopped the view may have gone, as a person or a door does. A wall's own outline is rough.
        is_seen_through = _seen_across(eye[:2] - start * CELL_M, points[is_at_eye_level], 4 * CELL_M)
        around[(is_open & (around == Ground.UNSEEN)) | is_seen_through] = Ground.OPEN
        at = cubes_of(eye[:2] + points[is_at_eye_level & (kinds == Kind.UPRIGHT), :2]) - start
        columns, rows = at[((at >= 0) & (at < 2 * _MARGIN)).all(axis=1)].T
        around[rows, columns] = Ground.WALL

    def seen_part(self) -> tuple[Array, Array]:
        """With a border of unseen space; and the cube of its first cell."""
        x, y, width, height = cv2.boundingRect(self.ground)
        border = len(_LEAST_UNSEEN) + 1
        return np.pad(self.ground[y : y + height, x : x + width], border), self.corner + np.array([x, y]) - border

    def frontier(self) -> Array:
        """The x and y of unseen cells a little beyond the edge of open space (Yamauchi 1997)."""
        ground, corner = self.seen_part()
        is_open, by_a_wall = (
            cv2.dilate((ground == one).astype(np.uint8), _BESIDE) for one in (Ground.OPEN, Ground.WALL)
        )
        unseen: Array = cv2.morphologyEx((ground == Ground.UNSEEN) & (1 - by_a_wall), cv2.MORPH_OPEN, _LEAST_UNSEEN)
        reached = unseen & is_open
        for _ in range(_INWARDS):
            before, reached = reached, unseen & cv2.dilate(reached, _BESIDE)
        return np.asarray((np.argwhere(reached > before)[:, ::-1] + corner + 0.5) * CELL_M)


def _seen_across(eye: Array, points: Array, short_m: float) -> Array:
    """The cells around the eye that lie before the furthest point of their bearing, by at least `short_m`."""
    furthest, (x, y) = np.zeros(_BEARINGS, np.float32), points[:, :2].T
    order = np.argsort(metres := np.hypot(x, y))
    furthest[np.floor(np.arctan2(y, x)[order] * _BEARINGS / (2 * np.pi)).astype(int)] = metres[order]
    turns = (np.arange(_BEARINGS) + 0.5) * 2 * np.pi / _BEARINGS
    outline = np.clip(furthest - short_m, 0, _SEEN_ACROSS_M)[:, None] * np.c_[np.cos(turns), np.sin(turns)]
    return cv2.fillPoly(np.zeros((2 * _MARGIN,) * 2, np.uint8), [cubes_of(eye + outline).astype(np.int32)], (1,)) > 0
