"""When each of many cells was last looked at by something that could have recognised a thing there."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from attention_nodes.core.images import Array

_MOST_RECORDS = 48  # unless a task needs more at once
_IN_USE_S = 60.0


class Looks:
    """A record for each key: a sought label, or one reach of the detector. Times are by the map's clock."""

    def __init__(self, cells: int) -> None:
        self._cells, self._records = cells, OrderedDict[Hashable, Array]()
        self._noted_s: dict[Hashable, float] = {}
        self._start_s = 0.0  # float32 is too coarse for the time of day, and 0 is kept for never

    def note(self, key: Hashable, cells: Any, now_s: float) -> None:
        if not self._records:
            self._start_s = now_s - 1
        if key not in self._records:
            self._records[key] = np.zeros(self._cells, np.float32)
        self._records[key][cells] = now_s - self._start_s
        self._records.move_to_end(key)
        self._noted_s[key] = now_s
        while len(self._records) > _MOST_RECORDS and now_s - self._noted_s[next(iter(self._records))] > _IN_USE_S:
            del self._noted_s[self._records.popitem(last=False)[0]]

    def times(self, keys: Iterable[Hashable], cells: Array) -> Array:
        """By when all of those had looked at each cell; minus infinity for never."""
        own = [self._records[key][cells] if key in self._records else np.zeros(len(cells)) for key in keys]
        earliest = np.minimum.reduce(own) if own else np.zeros(len(cells))
        return np.where(earliest > 0, earliest.astype(float) + self._start_s, -np.inf)

    def forget(self, cells: Array | None = None) -> None:
        if cells is None:
            self._records.clear()
            self._noted_s.clear()
        for record in self._records.values():
            record[cells] = 0
