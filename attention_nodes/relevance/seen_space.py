"""What depth and poses have shown of one fixed frame: its surfaces, and how well and how lately each was seen."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.depth_patch import depth_noise
from attention_nodes.core.frames import CAMERA_STOPPED_S
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Picture
from attention_nodes.core.optics import pixels
from attention_nodes.relevance.cells import CELL_M, Cells, Kind, cubes_of, slots_of
from attention_nodes.relevance.depth_points import FURTHEST_M, depth_points, one_for_each_cube
from attention_nodes.relevance.open_space import OpenSpace
from attention_nodes.relevance.sought import LOOK_HOLDS_S, NEAREST_M

_LIFT_M = 0.06  # above a level surface, where the middle of a small thing would be
_BORDER = 0.04  # of the picture, in which a thing would be cut off
_SEEN_PAST_M, _TRUSTED_M = 0.3, 4.0  # a cell has gone if depth is so far behind it, seen from no further than this
_AT_REST_M, _ANOTHER_STAND_M, _LINGERING_S = 0.05, 0.3, 2.0
_TRIED_FROM_M, _HIDDEN_NEARBY_M = 3.0, 1.0  # a look at what is further, or behind something far from it, was no try
_MAP_EVERY_S, _NEW_VIEW = 0.9, 0.3  # surfaces are added this often, and after a move of so many metres or radians
_SIDEWAYS = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
_LATTICE = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
_ABOVE, _BELOW = np.array([0, 0, 1]), np.array([0, 0, -1])


class _Glimpse(NamedTuple):
    """A camera's last overview."""

    time_s: float
    eye: Array
    shown: Array  # rows of cells
    stand: int
    stand_eye: Array


class SeenSpace:
    def __init__(self, eye: Array) -> None:
        self.cells, self.open_space = Cells(), OpenSpace(eye)
        self._glimpses: dict[int, _Glimpse] = {}
        self._mapped: dict[int, tuple[float, Array, Array]] = {}  # by camera: when, its pose, and the box of its view
        self._stands = itertools.cycle(range(1, 2**16))

    def see(self, overview: Picture, reaches: Mapping[Hashable, float], now_s: float) -> None:
        """`reaches` has each record of looks whose source is at work, with the reach of what it would recognise."""
        frame = overview.frame
        then_s, pose, corners = self._mapped.get(frame.camera, (-math.inf, np.eye(4), np.zeros((2, 3))))
        if now_s - then_s > _MAP_EVERY_S or np.abs(frame.to_fixed - pose).max() > _NEW_VIEW:
            self._mapped[frame.camera] = now_s, frame.to_fixed, (corners := self._map(overview, now_s))
        self._look(self.cells.within(*corners), overview, reaches, now_s)

    def tries(self, rows: Array, now_s: float) -> Array:
        """From how many stands each has lately been hidden."""
        return np.asarray(self.cells.tries[rows] * (now_s - self.cells.touched_s[rows] < LOOK_HOLDS_S))

    def looked_at(self, extents: Array, keys: Iterable[Hashable], now_s: float) -> tuple[Array, Array]:
        """For each box, or point: when it was last looked at, and its `tries`.

        Any side of a box will do. A point goes by the nearest cell, and gets one of its own if none is near.
        """
        cells, middles = self.cells, extents.mean(axis=1)
        is_point = (extents[:, 0] == extents[:, 1]).all(axis=1)[:, None]
        halves = np.where(is_point, CELL_M, (extents[:, 1] - extents[:, 0]) / 2)
        cubes = cubes_of(middles[:, None] + _LATTICE * halves[:, None])
        if len(lonely := middles[~cells.at(cubes).any(axis=1)]):
            lonely = lonely[np.unique(slots_of(cubes_of(lonely)), return_index=True)[1]]
            cells.put(lonely, np.full(len(lonely), Kind.AIR), now_s)
        rows = cells.at(cubes)
        distances = np.where(rows, np.linalg.norm(cells.points[rows] - middles[:, None], axis=2), np.inf)
        nearest = rows[np.arange(len(rows)), distances.argmin(axis=1)]
        rows = np.where(is_point, nearest[:, None], rows)
        return cells.looks.times(keys, rows.ravel()).reshape(rows.shape).max(axis=1), self.tries(nearest, now_s)

    def forget_looks(self) -> None:
        self.cells.looks.forget()
        self.cells.tries[self.cells.all()] = 0

    def _map(self, overview: Picture, now_s: float) -> Array:
        """Adds what it shows, and returns the corners of a box around its view."""
        eye, (points, kinds) = overview.frame.to_fixed[:3, 3], depth_points(overview)
        self.open_space.see(eye, points, kinds)
        is_near = np.einsum("ij,ij->i", points, points) < FURTHEST_M**2
        found, kinds = one_for_each_cube(points[is_near] + eye, kinds[is_near])
        self.cells.put(found, kinds, now_s)
        self._add_fringes(found[kinds == Kind.LEVEL], now_s)
        # What has gone, or is hidden, may lie outside the box of what is seen.
        middle, half = eye + overview.frame.to_fixed[:3, 2] * _TRIED_FROM_M / 2, _TRIED_FROM_M / 2
        found = np.vstack([found, middle - half, middle + half])
        return np.array([found.min(axis=0) - CELL_M, found.max(axis=0) + CELL_M])

    def _add_fringes(self, level: Array, now_s: float) -> None:
        """A surface may go on where it is hidden or out of view, unless a wall or the like stands on its edge."""
        cells = self.cells
        beside = (level[cells.at(cubes_of(level) + _ABOVE) == 0, None] + _SIDEWAYS * CELL_M).reshape(-1, 3)
        beside = beside[cells.at(cubes_of(beside)) == 0]
        cubes = cubes_of(beside := beside[np.unique(slots_of(cubes_of(beside)), return_index=True)[1]])
        is_free = (cells.at(cubes + _ABOVE) == 0) & (cells.kinds[cells.at(cubes + _BELOW)] != Kind.LEVEL)
        cells.put(beside[is_free], np.full(is_free.sum(), Kind.FRINGE), now_s)

    def _look(self, rows: Array, overview: Picture, reaches: Mapping[Hashable, float], now_s: float) -> None:
        cells, frame, depth = self.cells, overview.frame, overview.depth
        eye, turn = frame.to_fixed[:3, 3], frame.to_fixed[:3, :3]
        offsets = cells.points[rows] - eye
        lifted = offsets + np.outer(cells.kinds[rows] != Kind.UPRIGHT, _ABOVE * _LIFT_M)
        is_in_view, lifted_at = _in_picture(overview, lifted @ turn, _BORDER)
        rows, offsets, lifted = rows[is_in_view], offsets[is_in_view], lifted[is_in_view]
        distances, behind = np.linalg.norm(lifted, axis=1), depth[lifted_at] - lifted @ turn[:, 2]
        over_the_floor = np.hypot(*offsets[:, :2].T)
        is_shown = (depth[lifted_at] > 0) & (behind > -CELL_M / 2 - depth_noise(distances))

        last = self._glimpses.get(frame.camera) or _Glimpse(-math.inf, eye, rows[:0], next(self._stands), eye)
        stand = (next(self._stands), eye) if math.dist(eye, last.stand_eye) > _ANOTHER_STAND_M else last[3:]
        self._glimpses[frame.camera] = _Glimpse(now_s, eye, rows[is_shown], *stand)
        if math.dist(eye, last.eye) < _AT_REST_M:
            is_tried = (distances < _TRIED_FROM_M) & ((behind > -_HIDDEN_NEARBY_M) | (depth[lifted_at] == 0))
            # From as near as a base gets, lingering counts too, or a robot that has no way round would stay for ever.
            lingers = (over_the_floor < NEAREST_M + CELL_M) & (now_s - cells.touched_s[rows] > _LINGERING_S)
            tried = rows[~is_shown & is_tried & ((cells.stands[rows] != stand[0]) | lingers)]
            cells.tries[tried] = np.minimum(self.tries(tried, now_s), 30) + 1
            cells.stands[tried], cells.touched_s[tried] = stand[0], now_s
        cells.tries[shown := rows[is_shown]], cells.stands[shown], cells.touched_s[shown] = 0, 0, now_s
        cells.kinds[shown[cells.kinds[shown] == Kind.FRINGE]] = Kind.AIR

        # A source needs some frames to recognise a thing, so what only flits by does not count, unless frames are rare.
        is_dwelt_on = is_shown & (np.isin(rows, last.shown) | (now_s - last.time_s > CAMERA_STOPPED_S))
        spans = np.where(over_the_floor < NEAREST_M, 0, distances) * frame.width / frame.calibration.fx
        dwelt_on, spans = rows[is_dwelt_on], spans[is_dwelt_on]
        for key, reach in reaches.items():
            cells.looks.note(key, dwelt_on[spans <= reach], now_s)

        is_solid = (cells.kinds[rows] >= Kind.UPRIGHT) & (distances < _TRUSTED_M)
        is_in_view, at = _in_picture(overview, solid := offsets[is_solid] @ turn, 0.0)
        is_gone = cv2.erode(depth, np.ones((3, 3)))[at] - solid[is_in_view, 2] > _SEEN_PAST_M
        cells.remove(rows[is_solid][is_in_view][is_gone])


def _in_picture(overview: Picture, points: Array, border: float) -> tuple[Array, tuple[Array, Array]]:
    """Which points of the optical frame are, and the rows and columns of their depth."""
    frame, shares = overview.frame, np.full((len(points), 2), -1.0)
    if (is_ahead := points[:, 2] > 0).any():
        shares[is_ahead] = pixels(frame.calibration, points[is_ahead]) / frame.view[2:]
    is_inside = np.maximum(*np.abs(shares - 0.5).T) < 0.5 - border
    columns, rows = (shares[is_inside] * overview.depth.shape[::-1]).astype(int).T
    return is_inside, (rows, columns)
