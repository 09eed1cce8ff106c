"""The depth in and around a box, and which of it is the object's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from attention_nodes.core.geometry import Box, centre, side
from attention_nodes.core.images import Array

_LEAST_VALID = 0.25  # of the samples in the middle of a box
_THICKNESS = 0.75  # of a box's side: how far from its layer's depth an object is taken to reach
_LEAST_SHARE, _LEAST_SPAN = 0.08, 0.6  # of its box, that an object fills and reaches across


def depth_noise(metres: Any) -> Any:
    """In metres: about twice that of a structured-light sensor at 2 m."""
    return 0.005 + 0.012 * metres


@dataclass(frozen=True)
class DepthPatch:
    metres: Array  # 0 where it is not known
    x: Array  # of each column, in the picture
    y: Array
    box: Box
    focal_length: float

    def within(self, share: float) -> Array:
        """Which samples are in that share of the box's sides. The nearest always is."""
        dx, dy = (np.abs(values - middle) for values, middle in zip((self.x, self.y), centre(self.box), strict=True))
        across, down = max(share * self.box.width / 2, dx.min()), max(share * self.box.height / 2, dy.min())
        return np.asarray((dy <= down)[:, None] & (dx <= across))

    @cached_property
    def standing_out(self) -> Array | None:
        """The nearest layer that the surfaces around the box do not account for, and that reaches across it.

        What shows through a ring is accounted for, and a hand in front does not reach across. None for a poster.
        """
        inside = self.within(1)
        own = inside & (self.metres > 0) & ~_continues(self.metres) & ~_continues(self.metres.T).T
        if own.sum() < max(least := _LEAST_SHARE * inside.sum(), 4):
            return None
        ranked = np.sort(self.metres[own])
        for depth in ranked[[len(ranked) // 7, len(ranked) // 2]]:
            layer = own & self._near(float(np.median(self.metres[own & self._near(depth)])))
            spans = (layer.any(axis).sum() / inside.any(axis).sum() for axis in (0, 1))
            if layer.sum() >= least and min(spans) >= _LEAST_SPAN:
                return np.asarray(layer)
        return None

    @cached_property
    def depth(self) -> float:
        """Of the object's surface, in the middle of the box if it is there; 0 if that is not known."""
        middle, layer = self.within(0.5), self.standing_out
        valid = middle & (self.metres > 0)
        if layer is not None:
            chosen = layer & middle if (layer & middle).sum() > _LEAST_VALID * middle.sum() else layer
            if valid.sum() > _LEAST_VALID * middle.sum() or _is_hollow(layer, self.within(1) & ~middle):
                return float(np.median(self.metres[chosen]))
        return float(np.median(self.metres[valid])) if valid.sum() > _LEAST_VALID * middle.sum() else 0.0

    @property
    def surface(self) -> Array:
        """The samples that may be the object's."""
        if self.standing_out is not None:
            return self.standing_out
        return np.asarray(self.within(1) & self._near(self.depth) & bool(self.depth))

    def _near(self, depth: float) -> Array:
        reach = _THICKNESS * side(self.box) * depth / self.focal_length + depth_noise(depth)
        return np.asarray((np.abs(self.metres - depth) <= reach) & (self.metres > 0))


def _is_hollow(layer: Array, outer: Array) -> bool:
    """With no depth in the middle, as of a ring against the sky. Glass leaves only stray samples."""
    return bool((layer & outer).sum() > _LEAST_VALID * outer.sum())


def _continues(metres: Array) -> Array:
    """Which samples lie on the plane through the two ends of their row. Its inverse depth is linear in the image."""
    inverse = 1 / np.where(metres > 0, metres, math.inf)
    ends = [np.where(inverse[:, [end]] > 0, inverse[:, [end]], inverse[:, [-1 - end]]) for end in (0, -1)]
    expected = 1 / np.maximum(ends[0] + (ends[1] - ends[0]) * np.linspace(0, 1, metres.shape[1]), 1e-6)
    return np.asarray(np.abs(metres - expected) < depth_noise(metres))
