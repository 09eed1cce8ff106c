"""The places of the map as arrays, so that a frame's work does not grow with their number."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import rays, transformed

_ROW = np.dtype([("id", "i8"), ("middle", "f8", 3), ("radius", "f8"), ("turn", "i8")])


class PlaceIndex:
    """Of one fixed frame."""

    def __init__(self) -> None:
        self._rows, self._row_of, self._turn = np.zeros(16, _ROW), dict[int, int](), 0

    def put(self, entry_id: int, extent: Array) -> None:
        row = self._row_of.setdefault(entry_id, len(self._row_of))
        if row == len(self._rows):
            self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)])
        self._rows[row] = entry_id, extent.mean(axis=0), np.linalg.norm(extent[1] - extent[0]) / 2, self._turn

    def remove(self, entry_id: int) -> None:
        if (row := self._row_of.pop(entry_id, None)) is not None and row != len(self._row_of):
            self._rows[row] = self._rows[len(self._row_of)]
            self._row_of[int(self._rows["id"][row])] = row

    def near(self, point: Array, metres: float) -> list[int]:
        rows = self._rows[: len(self._row_of)]
        return list(rows["id"][np.linalg.norm(rows["middle"] - point, axis=1) < rows["radius"] + metres].tolist())

    def along(self, origin: Array, direction: Array) -> list[int]:
        """Those that a ray passes through. Its direction has unit length."""
        offsets = (rows := self._rows[: len(self._row_of)])["middle"] - origin
        is_hit = (np.linalg.norm(np.cross(offsets, direction), axis=1) < rows["radius"]) & (offsets @ direction > 0)
        return list(rows["id"][is_hit].tolist())

    def in_view(self, frame: Frame) -> list[int]:
        """Those that have waited longest for their turn come first."""
        rows = self._rows[: len(self._row_of)]
        x, y, z = transformed(np.linalg.inv(frame.to_fixed), rows["middle"]).T
        across, down, _ = np.abs(rays(frame.calibration, [(0, 0), frame.view[2:]])).max(axis=0)
        shown = rows[(abs(x) < across * z) & (abs(y) < down * z)]
        return list(shown["id"][np.argsort(shown["turn"], kind="stable")].tolist())

    def next_in_view(self, frame: Frame, count: int) -> list[int]:
        chosen, self._turn = self.in_view(frame)[:count], self._turn + 1
        self._rows["turn"][[self._row_of[one] for one in chosen]] = self._turn
        return chosen
