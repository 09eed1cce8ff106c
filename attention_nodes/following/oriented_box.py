"""A box that can turn with its object, and the picture as seen from it."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, box_around, centre
from attention_nodes.core.images import Array, Pyramid


class OrientedBox(NamedTuple):
    x: float  # of the centre
    y: float
    width: float
    height: float
    angle: float = 0.0  # radians, clockwise in the picture

    @staticmethod
    def of(box: Box) -> OrientedBox:
        return OrientedBox(*centre(box), box.width, box.height)

    @property
    def upright(self) -> Box:
        """Around the inscribed ellipse, so that a ball's box does not grow as it rolls."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width, height = math.hypot(self.width * cos, self.height * sin), math.hypot(self.width * sin, self.height * cos)
        return box_around(self.x, self.y, width, height)

    @property
    def side(self) -> float:
        return math.sqrt(self.width * self.height)

    @property
    def middle(self) -> complex:
        return complex(self.x, self.y)

    def shifted(self, way: complex) -> OrientedBox:
        """In pixels."""
        return OrientedBox(self.x + way.real, self.y + way.imag, *self[2:])

    def moved(self, across: float, down: float) -> OrientedBox:
        """Along its own axes, by shares of its width and height."""
        return self.shifted(complex(across * self.width, down * self.height) * cmath.rect(1, self.angle))

    def reshaped(self, wider: float, taller: float, turn: float = 0.0) -> OrientedBox:
        return OrientedBox(self.x, self.y, self.width * wider, self.height * taller, self.angle + turn)

    def cut(self, pyramid: Pyramid, span: float, pixels: int) -> Array:
        """A square picture of `span` times the box, from a level that does not alias. Edges are continued."""
        level = min(int(math.log2(max(min(self.width, self.height) * span / pixels * 1.3, 1))), pyramid.top)
        to_source = self._to_picture(span, pixels) * 0.5**level - [0, 0, 0.5]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pyramid[level], to_source, (pixels, pixels), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def in_view(self, pyramid: Pyramid, span: float, cells: int) -> Array:
        """1 for each cell of such a picture that lies inside the frame, and 0 for the rest."""
        reach = span * math.hypot(self.width, self.height) / 2
        if min(self.x, self.y, pyramid.width - self.x, pyramid.height - self.y) > reach:
            return np.ones((cells, cells), np.float32)
        steps = np.arange(cells)
        x, y = (row[0] * steps + row[1] * steps[:, None] + row[2] for row in self._to_picture(span, cells))
        return np.asarray((x > 0) & (x < pyramid.width) & (y > 0) & (y < pyramid.height), np.float32)

    def _to_picture(self, span: float, pixels: int) -> Array:
        cos, sin, middle = math.cos(self.angle), math.sin(self.angle), (pixels - 1) / 2
        across, down = self.width * span / pixels, self.height * span / pixels
        a, b, c, d = cos * across, -sin * down, sin * across, cos * down
        return np.array([[a, b, self.x - (a + b) * middle], [c, d, self.y - (c + d) * middle]])
