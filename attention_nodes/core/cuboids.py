"""An object's points in space, and the upright box around them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.depth_patch import DepthPatch
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import LEVEL_CAMERA, Position, Vector, quaternion_of, rays, transformed

_YAWS = np.radians(np.arange(0, 90, 3))
_FEWEST_POINTS, _MOST_FOR_YAW = 8, 300
_STRAY = 0.01  # of the points, on each side


class Cuboid(NamedTuple):
    """Around the surface that is seen. Its z is the fixed frame's, or else up in the picture."""

    centre: Position
    orientation: tuple[float, float, float, float]  # a quaternion: x, y, z, w
    size: Vector  # metres along its own axes: the longer level side, the shorter, and the height

    @property
    def numbers(self) -> tuple[float, ...]:
        return *self.centre[:3], *self.orientation, *self.size

    @staticmethod
    def of(numbers: Sequence[float], frame_id: str) -> Cuboid:
        x, y, z, *turn, length, width, height = map(float, numbers)
        qx, qy, qz, qw = turn
        return Cuboid(Position(x, y, z, frame_id), (qx, qy, qz, qw), Vector(length, width, height))


def points_of(patch: DepthPatch, chosen: Array, frame: Frame) -> Array:
    """A row for each chosen sample, in the frame of positions."""
    rows, columns = np.nonzero(chosen)
    if not len(rows):
        return np.zeros((0, 3))
    points = rays(frame.calibration, np.column_stack([patch.x[columns], patch.y[rows]])) * patch.metres[chosen, None]
    return transformed(frame.to_fixed, points) if frame.pose else np.asarray(points)


def upright_cuboid(points: Array, frame: Frame) -> Cuboid | None:
    if len(points) < _FEWEST_POINTS:
        return None
    level = np.eye(3) if frame.pose else LEVEL_CAMERA.T
    axes = level @ _about_z(_yaw((points @ level)[:: len(points) // _MOST_FOR_YAW + 1, :2]))
    low, high = np.quantile(points @ axes, (_STRAY, 1 - _STRAY), axis=0)
    middle, size = axes @ (low + high) / 2, (high - low) / (1 - 2 * _STRAY)
    if size[1] > size[0]:
        axes, size = axes @ _about_z(-math.pi / 2), size[[1, 0, 2]]
    return Cuboid.of([*middle, *quaternion_of(axes), *size], frame.position_frame)


def _about_z(yaw: float) -> Array:
    return np.asarray(cv2.Rodrigues(np.array([0, 0, yaw]))[0])


def _yaw(plan: Array) -> float:
    """Of the rectangle whose sides the points lie nearest to, since only one or two are seen (Zhang et al. 2017)."""
    angles = np.stack([_YAWS, _YAWS + math.pi / 2])
    along = plan[:, 0, None, None] * np.cos(angles) + plan[:, 1, None, None] * np.sin(angles)
    ranked, stray = np.sort(along, axis=0), int(_STRAY * len(plan))
    to_a_side = np.abs(np.minimum(along - ranked[stray], ranked[-1 - stray] - along)).min(axis=1)
    return float(_YAWS[to_a_side.mean(axis=0).argmin()])
