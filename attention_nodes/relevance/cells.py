"""The surfaces that depth has shown, as cubes of a grid. Its memory is bounded however far the robot goes."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.relevance.looks import Looks

CELL_M = 0.2
_SHAPE = 512, 512, 32  # the grid wraps around, so a cell gives way to one that is 102 m further on, or 6.4 m higher
_MOST_CELLS = 500_000


class Kind(IntEnum):
    NONE = 0  # the row is free
    FRINGE = 1  # beside a level cell, and not yet seen: the surface may go on there
    AIR = 2  # a fringe that has proved to be empty
    UPRIGHT = 3
    LEVEL = 4  # things can lie on it


def cubes_of(points: Array) -> Array:
    return np.floor(points / CELL_M).astype(np.int64)


def slots_of(cubes: Array) -> Array:
    x, y, z = (cubes[..., axis] & (side - 1) for axis, side in enumerate(_SHAPE))
    return np.asarray((x * _SHAPE[1] + y) * _SHAPE[2] + z)


class Cells:
    """Each array has a row for each cell. Row 0 stands for no cell. Only the rows in use take memory."""

    def __init__(self) -> None:
        self._rows, self._used = np.zeros(np.prod(_SHAPE), np.int32), 1
        self.points, self.kinds = np.zeros((_MOST_CELLS, 3), np.float32), np.zeros(_MOST_CELLS, np.uint8)
        self._slots, self.touched_s = np.zeros(_MOST_CELLS, np.int32), np.zeros(_MOST_CELLS)
        # From how many stands it has been hidden since it was last seen, and the last of those.
        self.tries, self.stands = np.zeros(_MOST_CELLS, np.uint8), np.zeros(_MOST_CELLS, np.uint16)
        self.looks = Looks(_MOST_CELLS)

    def all(self) -> Array:
        return np.flatnonzero(self.kinds[: self._used])

    def at(self, cubes: Array) -> Array:
        rows = self._rows[slots_of(cubes)]
        is_near = np.abs(self.points[rows] - (cubes + 0.5) * CELL_M).max(axis=-1, initial=0) < CELL_M
        return np.asarray(rows * is_near)

    def within(self, low: Array, high: Array) -> Array:
        """The rows of those in a box of the fixed frame."""
        x, y = (
            np.arange(cubes_of(low)[axis], cubes_of(high)[axis] + 1)[:side] % side
            for axis, side in enumerate(_SHAPE[:2])
        )
        columns = self._rows.reshape(-1, _SHAPE[2]).take((x[:, None] * _SHAPE[1] + y).ravel(), axis=0).ravel()
        rows = columns[columns != 0]
        points = self.points.take(rows, axis=0)
        return np.asarray(rows[((points >= low) & (points <= high)).all(axis=1)])

    def put(self, points: Array, kinds: Array, now_s: float) -> None:
        """No two of the points share a cube. A cell that is there already takes a higher kind, and keeps its looks."""
        rows = self.at(cubes := cubes_of(points))
        if (is_new := rows == 0).any():
            slots = slots_of(cubes[is_new])
            self.remove(self._rows[slots])
            rows[is_new] = self._rows[slots] = new = self._free_rows(len(slots))
            self._slots[new] = slots
        is_better = kinds > self.kinds[rows]
        rows = rows[is_better]
        self.points[rows], self.kinds[rows], self.touched_s[rows] = points[is_better], kinds[is_better], now_s

    def remove(self, rows: Array) -> None:
        if len(rows := rows[rows != 0]):
            self._rows[self._slots[rows]] = self.kinds[rows] = self.tries[rows] = 0
            self.looks.forget(rows)

    def _free_rows(self, count: int) -> Array:
        """When all are taken, the longest unseen tenth goes."""
        if self._used + count <= _MOST_CELLS:
            self._used += count
            return np.arange(self._used - count, self._used)
        self._used = _MOST_CELLS
        if np.count_nonzero(self.kinds) + count >= _MOST_CELLS:
            self.remove(np.argsort(np.where(self.kinds, self.touched_s, np.inf))[: max(_MOST_CELLS // 10, count)])
        return np.asarray(np.flatnonzero(self.kinds == Kind.NONE)[1 : count + 1])
