"""The level cells as separate surfaces, each named by the entry of the object map that it is part of."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.relevance.cells import CELL_M, Cells, Kind, cubes_of
from attention_nodes.relevance.spots import bounds_by_key

ON_THE_FLOOR, ON_A_WALL, FIRST_RAISED = 0, 1, 2  # the numbers of surfaces
_FLOOR_BELOW_M, _LEAST_FLOOR_M2 = 0.25, 6.0  # the lowest level is the floor if it is at about z = 0, or is this large
_LEAST_CELLS = 3  # of a surface; fewer are noise, or the top of a small thing
_WIDEST = 1100  # cells
_ON_IT_M, _STEP_M = 0.15, 0.15
_RIVALS, _PARTLY = 8, 0.3  # the pieces nearest to a surface; and a share of the smaller of the two
_AROUND = np.array(list(itertools.product((-1, 0, 1), (-1, 0, 1), (-2, -1, 0))))  # cubes


class Landmark(NamedTuple):
    """An entry that things may be on or by."""

    id: int
    label: str
    extent: Array
    holds_things: bool  # as the ontology has it


@dataclass
class Surfaces:
    cells: Cells
    rows: Array  # of the cells that are on any
    numbers: Array  # for each of those, its surface
    landmarks: list[Landmark | None]  # for each surface
    spare: list[Landmark]  # those that name no surface

    def under(self, points: Array, first: int = ON_THE_FLOOR) -> Array:
        """For each point, the surface of the nearest level cell below or beside it; -1 if none is from `first` on."""
        rows = self.cells.at(cubes_of(points)[:, None] + _AROUND)
        numbers = self._numbers_by_row[rows]
        distances = np.linalg.norm(self.cells.points[rows] - points[:, None], axis=2)
        is_able = (numbers >= first) & (numbers != ON_A_WALL)
        nearest = np.where(is_able, distances, np.inf).argmin(axis=1)
        return np.where(is_able.any(axis=1), numbers[np.arange(len(points)), nearest], -1)

    @cached_property
    def _numbers_by_row(self) -> Array:
        numbers = np.full(len(self.cells.kinds), -1, np.int32)
        numbers[self.rows] = self.numbers
        return numbers

    def beside(self, landmarks: Sequence[Landmark]) -> Array:
        """The raised surface that each stands on, as a monitor does on a desk, or is a part of; -1 if there is none."""
        extents, numbers = np.reshape([one.extent for one in landmarks], (-1, 2, 3)), np.full(len(landmarks), -1)
        for height in (0.0, 0.5, 1.0):
            points = extents[:, 0] + (extents[:, 1] - extents[:, 0]) * (0.5, 0.5, height)
            numbers[numbers < 0] = self.under(points[numbers < 0], FIRST_RAISED)
        return numbers


def surfaces_of(cells: Cells, rows: Array, furniture: Sequence[Landmark], others: Sequence[Landmark]) -> Surfaces:
    """Only furniture names a surface."""
    kinds, heights = cells.kinds[rows], cells.points[rows, 2]
    is_level, numbers = kinds == Kind.LEVEL, np.where(kinds == Kind.UPRIGHT, ON_A_WALL, -1)
    is_raised = (is_level | (kinds == Kind.FRINGE)) & (heights > _floor_top(heights[is_level]))
    numbers[is_level & ~is_raised] = ON_THE_FLOOR
    landmarks: list[Landmark | None] = []
    if len(points := cells.points[rows[is_raised]]):
        own, low, high = bounds_by_key(points, _separated(points))
        landmarks, areas = _named(low, high, furniture), np.bincount(own, is_level[is_raised])
        # One piece may name several, such as the boards of a shelf. A scrap goes unless it is all there is of one.
        largest = {landmark.id: n for n in np.argsort(areas).tolist() if (landmark := landmarks[n]) and areas[n]}
        is_kept = (areas >= _LEAST_CELLS) | np.isin(np.arange(len(areas)), list(largest.values()))
        numbers[is_raised] = np.where(is_kept, np.cumsum(is_kept) - 1 + FIRST_RAISED, -1)[own]
        landmarks = list(itertools.compress(landmarks, is_kept))
    named = {one.id for one in landmarks if one}
    spare = [one for one in (*furniture, *others) if one.id not in named]
    return Surfaces(cells, rows[numbers >= 0], numbers[numbers >= 0], [None] * FIRST_RAISED + landmarks, spare)


def _floor_top(heights: Array) -> float:
    """The height up to which a cell is of the floor."""
    if not len(heights):
        return np.inf
    top = float(np.quantile(heights[:: len(heights) // 5000 + 1], 0.05)) + _ON_IT_M
    is_floor = top < _FLOOR_BELOW_M + _ON_IT_M or np.count_nonzero(heights < top) * CELL_M**2 > _LEAST_FLOOR_M2
    return top if is_floor else -np.inf


def _separated(points: Array) -> Array:
    """A number for each cell. Those that touch are one surface, unless there is a step, as from a table to a chair."""
    cubes = cubes_of(points[:, :2])
    x, y = np.clip(cubes - np.maximum(cubes.min(axis=0), cubes[-1] - _WIDEST), 0, 2 * _WIDEST).T
    plan, numbers = np.zeros((y.max() + 1, x.max() + 1), np.uint8), np.zeros(len(points), int)
    plan[y, x] = 1
    parts = cv2.connectedComponents(plan)[1][y, x]
    order = np.lexsort((points[:, 2], parts))
    numbers[order[1:]] = np.cumsum((np.diff(parts[order]) != 0) | (np.diff(points[order, 2]) > _STEP_M))
    return numbers


def _named(low: Array, high: Array, furniture: Sequence[Landmark]) -> list[Landmark | None]:
    """For each surface, by its corners, the piece that it lies in and that fits it best from above."""
    if not furniture:
        return [None] * len(low)
    from scipy.spatial import cKDTree  # here, since it is slow to import

    extents, margin = np.array([one.extent for one in furniture]), np.array([CELL_M / 2, CELL_M / 2, _ON_IT_M])
    near = cKDTree(extents.mean(axis=1)).query((low + high) / 2, range(1, min(_RIVALS, len(furniture)) + 1))[1]
    own, theirs = (
        np.stack([low - margin, high + margin], axis=1)[:, None],
        extents[near] + np.outer((-0.5, 0.5), margin),
    )
    shared = np.maximum(np.minimum(own, theirs)[:, :, 1] - np.maximum(own, theirs)[:, :, 0], 0)
    both = shared[..., 0] * shared[..., 1] * (shared[..., 2] > 0)
    a, b = (np.prod(one[:, :, 1, :2] - one[:, :, 0, :2], axis=-1) for one in (own, theirs))
    fits = np.where(both > _PARTLY * np.minimum(a, b), both / (a + b - both), 0)
    best = near[np.arange(len(near)), fits.argmax(axis=1)].tolist()
    return [furniture[one] if fit else None for one, fit in zip(best, fits.max(axis=1).tolist(), strict=True)]
