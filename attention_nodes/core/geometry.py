"""Boxes, in pixels of the input image from its top-left corner."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


NO_BOX = Box(0.0, 0.0, 0.0, 0.0)
_SAME_OBJECT = 0.4  # of the smaller box


def box_around(x: float, y: float, width: float, height: float) -> Box:
    return Box(float(x - width / 2), float(y - height / 2), float(width), float(height))


def centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def side(box: Box) -> float:
    """The side of a square of the same area."""
    return math.sqrt(box.width * box.height)


def contains(box: Box, x: float, y: float) -> bool:
    return box.x <= x <= box.x + box.width and box.y <= y <= box.y + box.height


def shifted(box: Box, dx: float, dy: float) -> Box:
    return Box(box.x + dx, box.y + dy, box.width, box.height)


def scaled(box: Box, factor: float) -> Box:
    """The same box in an image resized by `factor`."""
    return Box(*(value * factor for value in box))


def grown(box: Box, factor: float) -> Box:
    return box_around(*centre(box), box.width * factor, box.height * factor)


def intersection(a: Box, b: Box) -> Box:
    left, top = max(a.x, b.x), max(a.y, b.y)
    right, bottom = min(a.x + a.width, b.x + b.width), min(a.y + a.height, b.y + b.height)
    return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))


def clipped(box: Box, width: int, height: int) -> Box:
    return intersection(box, Box(0.0, 0.0, float(width), float(height)))


def whole_pixels(box: Box, factor: float, width: int, height: int) -> tuple[int, int, int, int]:
    """The box, grown by the factor, as at least one pixel of an image."""
    x, y, across, down = grown(box, factor)
    left, top = min(max(math.floor(x), 0), width - 1), min(max(math.floor(y), 0), height - 1)
    right, bottom = min(math.ceil(x + across), width), min(math.ceil(y + down), height)
    return left, top, max(right - left, 1), max(bottom - top, 1)


def same_object(a: Box, b: Box) -> bool:
    """Whether two boxes of one label mark one object: either may cover only a part of it."""
    return side(intersection(a, b)) ** 2 > _SAME_OBJECT * min(side(a), side(b)) ** 2


def same_object_pairs(boxes: Any) -> NDArray[Any]:
    """`same_object` for every pair."""
    boxes = np.reshape(boxes, (-1, 4))
    areas = boxes[:, 2] * boxes[:, 3]
    return np.asarray(_shared_areas(boxes[:, None], boxes) > _SAME_OBJECT * np.minimum(areas[:, None], areas))


def shares_inside(boxes: Any, others: Any) -> NDArray[Any]:
    """How much of every box (rows) lies in every other (columns)."""
    boxes = np.reshape(boxes, (-1, 1, 4))
    return np.asarray(_shared_areas(boxes, np.reshape(others, (1, -1, 4))) / (boxes[..., 2] * boxes[..., 3] + 1e-9))


def _shared_areas(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.asarray(np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0))


def overlaps(boxes: Any, others: Any) -> NDArray[Any]:
    """Intersection over union of every box (rows) with every other (columns)."""
    return pairwise_overlaps(np.reshape(boxes, (-1, 1, 4)), np.reshape(others, (1, -1, 4)))


def pairwise_overlaps(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    both = _shared_areas(a, b)
    return np.asarray(both / np.maximum(a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - both, 1e-9))


def covered(points: Any, boxes: Any) -> NDArray[Any]:
    """Whether every point (rows) lies in every box (columns)."""
    x, y = np.asarray(points).reshape(-1, 2).T[..., None]
    left, top, width, height = np.asarray(boxes).reshape(-1, 4).T
    return np.asarray((x >= left) & (x <= left + width) & (y >= top) & (y <= top + height))


def box_codes(boxes: Any, points: Any, units: Any) -> NDArray[Any]:
    """Boxes in the form that is learned: the offset from a point over the size, and the log of the size in units."""
    boxes = np.reshape(boxes, (-1, 4))
    offsets = (boxes[:, :2] + boxes[:, 2:] / 2 - points) / boxes[:, 2:]
    return np.hstack([offsets, np.broadcast_to(np.log(boxes[:, 2:] / units), offsets.shape)])


def decoded_boxes(codes: NDArray[Any], points: Any, units: Any) -> NDArray[Any]:
    """Undoes `box_codes`, keeping each point inside its box."""
    sizes = units * np.exp(np.clip(codes[:, 2:], -8, 8))
    return np.hstack([points + (np.clip(codes[:, :2], -0.5, 0.5) - 0.5) * sizes, sizes])
