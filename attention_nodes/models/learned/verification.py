"""What the check of a find sees: the whole crop, the middle of the object enlarged, and its fine detail."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, box_around, grown
from attention_nodes.core.images import CROP_CONTEXT, CROP_SIDE, SCREENING_SIDE, Array, Pyramid
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.pooling import unit_rows

WHOLE_BOX = box_around(CROP_SIDE / 2, CROP_SIDE / 2, CROP_SIDE / CROP_CONTEXT, CROP_SIDE / CROP_CONTEXT)
_MIDDLE = 0.75  # of the box's sides
_FAINTEST_RANGE = 40  # grey levels; stretching less would show only noise
_DIRECTIONS = np.stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)]).astype(np.float32)


def describe_for_verification(features: Features, crops: Array, boxes: list[Box]) -> tuple[Array, Array]:
    """The `looks` and `details` of `Descriptors`. `boxes` say where the object is in each crop."""
    middles = [
        _stretched(Pyramid(crop).cut(grown(box, _MIDDLE), SCREENING_SIDE, SCREENING_SIDE))
        for crop, box in zip(crops, boxes, strict=True)
    ]
    looks = unit_rows(np.hstack([features.describe_closely(crops), features.describe(np.stack(middles))]))
    return looks, unit_rows(np.stack(list(map(_edge_directions, middles))))


def _stretched(image: Array) -> Array:
    low, high = np.percentile(image[8:-8:2, 8:-8:2], [1, 99])
    return cv2.LUT(
        image, np.clip((np.arange(256) - low) * 255 / max(high - low, _FAINTEST_RANGE), 0, 255).astype(np.uint8)
    )


def _edge_directions(image: Array) -> Array:
    """The strength of edges in eight directions, on an 8x8 grid."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (32, 32), interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
    slopes = np.dstack([cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)])
    tuned = np.maximum(slopes @ _DIRECTIONS - 0.7 * np.linalg.norm(slopes, axis=2, keepdims=True), 0)
    cells = np.sqrt(cv2.resize(cv2.GaussianBlur(tuned, (0, 0), 1.6), (8, 8), interpolation=cv2.INTER_AREA)).ravel()
    return np.asarray(cells - cells.mean())
