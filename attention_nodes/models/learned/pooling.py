"""Pooling feature maps: over neighbouring cells, and into the descriptors of crops."""

import cv2
import numpy as np

from attention_nodes.core.images import SCREENING_SIDE, Array


def shrunk_for_screening(crops: Array) -> Array:
    return np.stack([cv2.resize(crop, (SCREENING_SIDE, SCREENING_SIDE)) for crop in crops])


def pooled(maps: Array, grid: int) -> Array:
    """Means of (n, side, side, channels) over a grid x grid, as one row each."""
    count, size, _, channels = maps.shape
    block = size // grid
    rows = maps.reshape(count * grid, block, -1).sum(axis=1, dtype=np.float32)  # one axis at a time is far faster
    return np.asarray(rows.reshape(-1, block, channels).sum(axis=1) / block**2).reshape(count, -1)


def unit_rows(rows: Array) -> Array:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-6), np.float32)


def over_neighbours(combine: np.ufunc, maps: Array) -> Array:
    """Each cell combined with the eight around it, for more maps than OpenCV's filters take. Edges are continued."""
    for _ in ("rows", "columns"):
        padded = np.concatenate([maps[:1], maps, maps[-1:]])
        maps = combine(combine(padded[:-2], maps), padded[2:]).swapaxes(0, 1)
    return maps
