"""Second looks, at twice the resolution, at peaks that are too few cells wide for their boxes to be fitted well."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.peaks import Peaks
from attention_nodes.models.learned.tiles import Tile, whole_level

_SIDE = 96  # pixels
FOVEA_PIXELS = _SIDE**2
_WELL_RESOLVED = 40  # pixels of a box's side, at the level of its peak
_LEAST_SALIENCE = 0.15
_WAITS_ROUNDS, _RETURNS_AFTER_ROUNDS = 2, 12


class _Spot(NamedTuple):
    salience: float
    level: int  # at which it is to be looked at
    point: Array
    frame: Frame

    def point_in(self, frame: Frame) -> Array:
        return np.asarray(self.point + frame.motion_since(self.frame))

    def covers(self, other: _Spot) -> bool:
        distance = np.abs(self.point_in(other.frame) - other.point).max()
        return self.level <= other.level and bool(distance < _SIDE / 4 * 2.0**self.level)


class Fovea:
    def __init__(self) -> None:
        self._waiting: list[_Spot] = []
        self._visited: list[_Spot] = []

    def note(self, tile: Tile, peaks: Peaks, frame: Frame) -> None:
        """A peak may wait for the next round, which may have more work to spare."""
        small = np.sqrt(peaks.boxes[:, 2:].prod(axis=1)) < _WELL_RESOLVED * 2.0**tile.level
        due = np.flatnonzero(small & (peaks.salience > _LEAST_SALIENCE) & (tile.level >= 0))
        self._waiting = _recent(self._waiting, frame, _WAITS_ROUNDS)
        self._waiting += [_Spot(float(peaks.salience[n]), tile.level - 1, peaks.points[n], frame) for n in due]

    def next_tile(self, pyramid: Pyramid, frame: Frame) -> Tile | None:
        self._visited = _recent(self._visited, frame, _RETURNS_AFTER_ROUNDS)
        self._waiting.sort(key=lambda one: one.salience)
        while self._waiting:
            spot = self._waiting.pop()
            if not any(one.covers(spot) for one in self._visited):
                self._visited.append(spot)
                size = np.array(whole_level(pyramid, spot.level)[3:])
                sides = np.minimum(_SIDE, size)
                corner = np.clip(spot.point_in(frame) / 2.0**spot.level - sides / 2, 0, size - sides)
                return Tile(spot.level, *corner.astype(int).tolist(), *sides.tolist())
        return None


def _recent(spots: list[_Spot], frame: Frame, rounds: int) -> list[_Spot]:
    return [one for one in spots if frame.search_round - one.frame.search_round < rounds]
