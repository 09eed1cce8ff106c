"""A depth picture as points of the fixed frame, each on a level or an upright surface. Its z is taken to be up."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Picture
from attention_nodes.core.optics import Calibration, rays
from attention_nodes.relevance.cells import Kind, cubes_of, slots_of

FURTHEST_M = 8.0  # depth is too noisy beyond
_COLUMN_STEP = 3  # all rows are needed, since a table's top is only a few rows high from afar
_LEVEL, _UPRIGHT = 0.8, 0.35  # the upward part of a normal
_LEAST_LEVEL = 0.25  # of a cube's points; noise makes a few on any wall


@lru_cache(maxsize=16)
def _rays(calibration: Calibration, size: tuple[int, int], shape: tuple[int, int]) -> Array:
    rows, columns = np.indices(shape)[..., ::_COLUMN_STEP] + 0.5
    pixels = np.column_stack([columns.ravel() * size[0] / shape[1], rows.ravel() * size[1] / shape[0]])
    return np.ascontiguousarray(rays(calibration, pixels).T, np.float32)


def depth_points(overview: Picture) -> tuple[Array, Array]:
    """From the camera, along the fixed frame's axes; and their kinds. One on an edge or a slope has none."""
    frame, depth = overview.frame, overview.depth[:, ::_COLUMN_STEP]
    own = _rays(frame.calibration, (frame.width, frame.height), overview.depth.shape)
    points = (frame.to_fixed[:3, :3].astype(np.float32) @ own).reshape(3, *depth.shape)
    points *= np.where(depth > 0, depth, np.float32("nan"))
    down, right = np.diff(points[:, :, 1:-1], axis=1), np.diff(points[:, 1:-1], axis=2)
    # The normals on two opposite sides must agree, or the step from one thing to another would pass for a surface.
    a, b = _upward(down[:, 1:], right[:, :, 1:]), _upward(down[:, :-1], right[:, :, :-1])
    kinds = (np.minimum(a, b) > _LEVEL) * np.uint8(Kind.LEVEL) + (np.maximum(a, b) < _UPRIGHT) * np.uint8(Kind.UPRIGHT)
    points, kinds = points[:, 1:-1, 1:-1].reshape(3, -1), kinds.ravel()
    kinds[(kinds == Kind.LEVEL) & (points[2] > 0)] = Kind.NONE  # a ceiling
    kept = np.flatnonzero(np.isfinite(points[0]))
    return points.take(kept, axis=1).T, kinds[kept]


def _upward(a: Array, b: Array) -> Array:
    x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    return np.asarray(np.abs(z) / np.sqrt(x * x + y * y + z * z + 1e-20))


def one_for_each_cube(points: Array, kinds: Array) -> tuple[Array, Array]:
    """The mean of its points of one kind, with that kind."""
    _, cube = np.unique(slots_of(cubes_of(points)), return_inverse=True)
    levels = np.bincount(cube, kinds == Kind.LEVEL)
    own = np.where(levels >= np.maximum(_LEAST_LEVEL * np.bincount(cube), 2), Kind.LEVEL, Kind.UPRIGHT)
    counts = np.bincount(cube, is_its := kinds == own[cube])
    sums = np.column_stack([np.bincount(cube, axis * is_its) for axis in points.T])
    return sums[counts > 0] / counts[counts > 0, None], own[counts > 0]
