"""Depth from a sensor beside the camera, as the camera would have measured it."""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Calibration, CameraState, pixels, rays

_WIDTH = 320  # of the result, in pixels: a box of 16 in an image of 640 still has 8 samples across
_DENSITY = 300  # most samples in a radian, which is about as many as the result has
_WIDEST = 2.0  # tangent of the angle from the camera's axis, 63 degrees; depth sensors end before that
_LENS_ERROR = 0.01  # radians by which a lens model may fail to undo itself
_CACHED = 16  # grids of rays: two for each of eight cameras


def registered(depth: Array, sensor: Calibration, pose: Array, camera: Calibration, width: int, height: int) -> Array:
    """In metres, in the proportions of the camera's image, and 0 where the sensor saw nothing.

    `pose` is the sensor's in the camera's frame. The points are drawn as an ideal pinhole camera would see them,
    which takes only arithmetic, and that picture is then bent by the camera's lens.
    """
    skip = min(math.ceil(sensor.fx / _DENSITY), *depth.shape)
    metres = CameraState(depth=depth[skip // 2 :: skip, skip // 2 :: skip]).coarse_depth(depth.shape[1])
    first, focal = skip // 2 + 0.5, min(sensor.fx / skip, _DENSITY)
    across, down = _tangents(sensor, metres.shape, (first, first), (skip, skip))
    known = (metres > 0) & np.isfinite(across)
    turn, shift = pose[:3, :3].astype(np.float32), pose[:3, 3].astype(np.float32)
    across, down, metres = across[known], down[known], metres[known]
    x, y, z = ((row[0] * across + row[1] * down + row[2]) * metres + own for row, own in zip(turn, shift, strict=True))

    shape = max(round(height * min(_WIDTH / width, 1)), 1), min(_WIDTH, width)
    steps = width / shape[1], height / shape[0]
    wanted = _tangents(camera, shape, (steps[0] / 2, steps[1] / 2), steps) * focal
    reach = np.minimum(np.abs(np.nan_to_num(wanted)).max(axis=(1, 2)), _WIDEST * focal).astype(int) + 2
    nearness = np.zeros(2 * reach[::-1] + 1, np.float32)
    seen = (np.abs(x) * focal < reach[0] * z) & (np.abs(y) * focal < reach[1] * z)
    if len(z) and not seen.any():
        raise AttentionError("no part of the depth is in the camera's view; check that both frames are optical ones")
    inverse = 1 / z[seen]
    columns, rows = (np.rint(v[seen] * inverse * focal).astype(int) + r for v, r in zip((x, y), reach, strict=True))
    np.maximum.at(nearness.ravel(), rows * nearness.shape[1] + columns, inverse)
    # Points that spread out leave cracks, through which nothing, or the background, would show.
    nearness = cv2.morphologyEx(nearness, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).astype(np.float32)
    places = np.nan_to_num(wanted + reach[:, None, None].astype(np.float32), nan=-1)
    bent = cv2.remap(nearness, places[0], places[1], cv2.INTER_NEAREST)
    return np.asarray(np.divide(1, bent, out=np.zeros_like(bent), where=bent > 0))


@lru_cache(_CACHED)
def _tangents(lens: Calibration, shape: tuple[int, ...], first: tuple[float, ...], steps: tuple[float, ...]) -> Array:
    """Two planes, x and y at a depth of 1, for a grid of pixels. They are NaN where the lens model does not hold."""
    grid = np.indices(shape)[::-1].reshape(2, -1).T * steps + np.array(first)
    points = rays(lens, grid)
    points[np.abs(pixels(lens, points) - grid).max(axis=1) > _LENS_ERROR * lens.fx] = np.nan
    return np.ascontiguousarray(points[:, :2].T.reshape(2, *shape), np.float32)
