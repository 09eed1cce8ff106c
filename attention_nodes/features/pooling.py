"""From the feature maps of crops to descriptors."""

import cv2
import numpy as np

from attention_nodes.images import GLIMPSE_SIDE, Array


def glimpses(crops: Array) -> Array:
    return np.stack([cv2.resize(crop, (GLIMPSE_SIDE, GLIMPSE_SIDE)) for crop in crops])


def pooled(maps: Array, grid: int) -> Array:
    """Means of (n, side, side, channels) over a grid x grid, as one row each."""
    count, size, _, channels = maps.shape
    blocks = maps.reshape(count, grid, size // grid, grid, size // grid, channels)
    return np.asarray(blocks.mean(axis=(2, 4), dtype=np.float32)).reshape(count, -1)


def unit_rows(rows: Array) -> Array:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6), np.float32)
