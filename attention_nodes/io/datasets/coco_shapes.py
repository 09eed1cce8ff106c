"""A COCO annotation's `segmentation`, as polygons or as run lengths."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from attention_nodes.core.images import Array


def shape_mask(segmentation: Any, height: int, width: int) -> Array:
    """True on the object. A malformed one raises ValueError, TypeError or KeyError."""
    if isinstance(segmentation, dict):
        counts = segmentation["counts"]
        runs = _unpacked(counts) if isinstance(counts, str) else counts
        if list(segmentation["size"]) != [height, width] or sum(runs) != height * width:
            raise ValueError(f"its run lengths do not cover the {width}x{height} picture")
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height).T  # runs go down the columns
    mask = np.zeros((height, width), np.uint8)
    for polygon in segmentation if isinstance(segmentation[0], list) else [segmentation]:
        # In sixteenths, and from pixels' middles as OpenCV counts.
        corners = np.rint(16 * (np.array(polygon, float).reshape(-1, 2) - 0.5)).astype(np.int32)
        cv2.fillPoly(mask, [corners], (1,), shift=4)
    return mask.astype(bool)


def _unpacked(text: str) -> list[int]:
    """Five bits to a character, the lowest first, signed; from the fourth on, a run is given from the last but one."""
    runs: list[int] = []
    value = bits = 0
    for code in (ord(character) - 48 for character in text):
        value, bits = value | (code & 31) << bits, bits + 5
        if not code & 32:
            runs.append(value - ((code & 16) << bits - 4) + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
