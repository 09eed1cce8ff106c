"""From the feature maps of crops to descriptors."""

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
