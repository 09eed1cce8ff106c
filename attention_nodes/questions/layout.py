"""Where some things are, as one camera sees them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import rays, transformed

_NEAR_AND_FAR = (0.03, 0.9)  # quantiles of a surface's depth


@dataclass(frozen=True)
class Layout:
    """Each array has a row for each thing, with NaN for what is not known."""

    frame: Frame
    boxes: Array
    depths: Array  # of the near side, the middle and the far side, in metres
    points: Array  # in the camera's frame
    sizes: Array  # the width and the height, in metres

    @staticmethod
    def of(frame: Frame, boxes: Array, depths: Array) -> Layout:
        boxes, depths = np.reshape(boxes, (-1, 4)), np.reshape(depths, (-1, 3))
        depths = np.where((depths > 0) & bool(frame.calibration.fx), depths, np.nan)
        has_rays = len(boxes) and frame.calibration.fx
        directions = rays(frame.calibration, boxes[:, :2] + boxes[:, 2:] / 2) if has_rays else np.ones(3)
        sizes = boxes[:, 2:] * depths[:, 1:2] / (frame.calibration.fx or 1)
        return Layout(frame, boxes, depths, directions * depths[:, 1:2], sizes)

    @property
    def centres(self) -> Array:
        return np.asarray(self.boxes[:, :2] + self.boxes[:, 2:] / 2)

    @property
    def feet(self) -> Array:
        """On one floor or table, the lower a thing's foot is in the picture, the nearer it is."""
        return np.asarray(self.boxes[:, 1] + self.boxes[:, 3])

    @property
    def heights(self) -> Array:
        """In metres, along the fixed frame's z."""
        return transformed(self.frame.to_fixed, self.points)[:, 2] if self.frame.pose else self.points[:, 2] * np.nan


def in_camera(points: Array, frame: Frame) -> Array:
    """From the frame of positions."""
    return transformed(np.linalg.inv(frame.to_fixed), points) if frame.pose else points


def depth_range(depth: float, surface: Array | None, frame: Frame) -> tuple[float, float, float]:
    """Of a thing at that depth, given some points of it in the frame of positions."""
    if surface is None or not len(surface):
        return depth, depth, depth
    near, far = np.quantile(in_camera(surface, frame)[:, 2], _NEAR_AND_FAR).tolist()
    return min(near, depth), depth, max(far, depth)
