"""Which colours are an object's own and not its surroundings'. They outlast turning, bending and blur."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.following.window import CELL_PIXELS, MARGIN

_BINS = 16**3
_FIRST_SHARE = 0.2  # of the object's colours, which stays with those that it had at the start


def colour_bins(image: Array) -> Array:
    return np.asarray(cv2.transform((image >> 4).astype(np.uint16), np.array([[256, 16, 1]], np.float32)))


def _shares(bins: Array, where: Array) -> Array:
    counts = np.bincount(bins.ravel(), where.ravel(), _BINS).astype(np.float32)
    return np.asarray(counts / (counts.sum() + 1e-6))


class Colours:
    def __init__(self, image: Array, in_view: Array) -> None:
        self._first, self._around = self._measure(image, in_view)
        self._own = self._first.copy()
        self._tabulate()

    def learn(self, image: Array, in_view: Array, own_rate: float, around_rate: float) -> None:
        own, around = self._measure(image, in_view)
        self._own += own_rate * (own - self._own)
        self._around += around_rate * (around - self._around)
        self._tabulate()

    def likelihood(self, image: Array, shrink: int = CELL_PIXELS) -> Array:
        """From 0 to 1 for each cell: how likely it is to be a part of the object."""
        size = image.shape[1] // shrink, image.shape[0] // shrink
        return cv2.resize(self._table.take(colour_bins(image)), size, interpolation=cv2.INTER_AREA)

    def _tabulate(self) -> None:
        own = (1 - _FIRST_SHARE) * self._own + _FIRST_SHARE * self._first
        self._table = (own + 2e-5) / (own + self._around + 1e-4)  # a colour never seen is likelier not to be its

    @staticmethod
    def _measure(image: Array, in_view: Array) -> tuple[Array, Array]:
        bins, rim = colour_bins(image), MARGIN * CELL_PIXELS
        around = cv2.resize(in_view, bins.shape, interpolation=cv2.INTER_NEAREST)
        inner = np.s_[rim + CELL_PIXELS : -rim - CELL_PIXELS]
        own = _shares(bins[inner, inner], around[inner, inner])
        around[rim:-rim, rim:-rim] = 0
        return own, _shares(bins[::2, ::2], around[::2, ::2])
