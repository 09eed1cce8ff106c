"""The window around an object, as maps of edges, colour and light. They cost far less than a network's."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.images import Array, Pyramid
from attention_nodes.following.oriented_box import OrientedBox

# Whatever its size and shape, the object covers OBJECT_CELLS on a side. Finer cells followed no better.
CELL_PIXELS, OBJECT_CELLS, WINDOW_CELLS = 3, 12, 32
MARGIN = (WINDOW_CELLS - OBJECT_CELLS) // 2
_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
OPPONENTS = np.array([[0, -1, 1], [-1.15, 0.58, 0.58], [0.33, 0.34, 0.33]], np.float32)  # two hues, and light
DARK = 30  # grey levels, below which colour and contrast are mostly noise
HUES = np.s_[8:10]  # among the maps


class Window(NamedTuple):
    image: Array
    maps: Array  # (channels, cells, cells)
    in_view: Array  # (cells, cells)

    @staticmethod
    def around(pyramid: Pyramid, box: OrientedBox, cells: int = WINDOW_CELLS) -> Window:
        image = box.cut(pyramid, cells / OBJECT_CELLS, cells * CELL_PIXELS)
        return Window(image, _maps(image, cells), box.in_view(pyramid, cells / OBJECT_CELLS, cells))


def _maps(image: Array, cells: int) -> Array:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    slopes = np.stack([cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1).ravel() for order in ((1, 0), (0, 1))])
    tuned = _DIRECTIONS @ slopes
    tuned -= 0.7 * np.sqrt(slopes[0] ** 2 + slopes[1] ** 2)
    stacked = np.maximum(tuned, 0, out=tuned).reshape(-1, grey.shape[1])
    edges = cv2.resize(stacked, (cells, 8 * cells), interpolation=cv2.INTER_AREA).reshape(8, cells, cells)
    edges = np.sqrt(edges / (cv2.blur(edges.sum(axis=0), (5, 5)) + 1.5))
    small = cv2.resize(image, (cells, cells), interpolation=cv2.INTER_AREA).astype(np.float32)
    *hues, light = cv2.split(cv2.transform(small, OPPONENTS))
    surround = cv2.blur(light, (7, 7))
    plain = [*(hue / (light + DARK) for hue in hues), (light - surround) / (light + surround + DARK)]
    # An outline keeps its direction before any background, but not its sign.
    return np.concatenate([edges[:4] + edges[4:], 0.6 * (edges[:4] - edges[4:]), plain])


def centred(maps: Array, weights: Array) -> Array:
    """Each map less its mean, and faded by the weights."""
    means = maps.reshape(len(maps), -1) @ weights.ravel() / (weights.sum() + 1e-6)
    return np.asarray((maps - means[:, None, None]) * weights, np.float32)
