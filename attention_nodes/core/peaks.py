"""The local maxima of salience maps: the only places that can win."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from attention_nodes.core.images import Array


@dataclass(frozen=True)
class Peaks:
    """One row for each peak, in pixels of the input image."""

    points: Array
    boxes: Array
    salience: Array
    targets: Array  # whose gains raised the peak; empty for a bottom-up one

    def chosen(self, rows: Array) -> Peaks:
        return Peaks(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence[Peaks]) -> Peaks:
        return Peaks(
            *(np.concatenate(columns) for columns in zip(*(vars(part).values() for part in parts), strict=True))
        )


NO_PEAKS = Peaks(np.zeros((0, 2)), np.zeros((0, 4)), np.zeros(0), np.zeros(0, str))


@functools.lru_cache(maxsize=32)
def cell_grid(rows: int, columns: int) -> Array:
    """The column and row of every cell, as (rows, columns, 2)."""
    return np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)


def local_maxima(values: Array, allowed: Array, most: int) -> tuple[Array, Array]:
    """Rows and columns of the highest maxima among the allowed cells."""
    rows, columns = np.nonzero((values >= cv2.dilate(values, np.ones((3, 3), np.uint8))) & allowed)
    order = np.argsort(-values[rows, columns], kind="stable")[:most]
    return rows[order], columns[order]
