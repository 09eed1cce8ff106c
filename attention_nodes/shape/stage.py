"""Gives detections their shapes. Only a small window is copied at once; the rest waits until it is asked for."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from attention_nodes.core.cuboids import points_of, upright_cuboid
from attention_nodes.core.depth_patch import DepthPatch
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, grown
from attention_nodes.core.images import Array, resampled
from attention_nodes.core.model import Cells, Profile
from attention_nodes.core.results import Detection, Shape, shaped
from attention_nodes.shape.outline import CONTEXT, SIDE, outline

_MOST_WAITING = 600  # windows, of about 0.15 MB, however many detections the caller keeps
_DEPTH_SAMPLES = 128  # along a side
_FOR_DEPTH, _AGAINST_DEPTH = 3.0, -6.0  # log odds


@dataclass(frozen=True)
class _Window:
    frame: Frame
    box: Box
    excerpt: tuple[Array, Box]
    depth: DepthPatch | None

    def shape(self, cells: Cells | None) -> Shape:
        box, patch, image = self.box, self.depth, resampled(*self.excerpt, SIDE, SIDE)
        log_odds = outline(image, cells)
        if patch:
            log_odds = log_odds + self._depth_log_odds(patch)
        width, height = (max(round(length), 1) for length in box[2:])
        x, y = (box[n] + (np.arange(count) + 0.5) * box[n + 2] / count for n, count in enumerate((width, height)))
        mask = self._sampled(log_odds, x, y) > 0
        if not patch or not self.frame.calibration.fx:
            return Shape(mask)
        chosen = patch.surface & (self._sampled(log_odds, patch.x, patch.y) > 0)
        if (cuboid := upright_cuboid(points := points_of(patch, chosen, self.frame), self.frame)) is None:
            return Shape(mask)
        return Shape(mask, points.astype(np.float32), self._sampled(image, patch.x, patch.y)[chosen], cuboid)

    def _depth_log_odds(self, patch: DepthPatch) -> Array:
        """Depth that is not known says nothing, and neither does that of something flat."""
        favour = 0.0 if patch.standing_out is None else _FOR_DEPTH
        values = np.where(patch.surface, favour, _AGAINST_DEPTH) * (patch.metres > 0) * bool(patch.depth)
        window, steps = grown(self.box, CONTEXT), (np.arange(SIDE) + 0.5) / SIDE
        columns, rows = (
            np.rint(np.interp(window[n] + steps * window[n + 2], own, np.arange(len(own)))).astype(int)
            for n, own in enumerate((patch.x, patch.y))
        )
        return np.asarray(values[rows[:, None], columns], np.float32)

    def _sampled(self, values: Array, x: Array, y: Array) -> Array:
        """Of a map of the window, at these columns and rows of the picture."""
        window = grown(self.box, CONTEXT)
        across, down = ((own - window[n]) * SIDE / window[n + 2] - 0.5 for n, own in enumerate((x, y)))
        grid = np.meshgrid(across.astype(np.float32), down.astype(np.float32))
        return cv2.remap(values, grid[0], grid[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


class _LazyShape:
    def __init__(self, window: _Window, cells: Cells | None) -> None:
        self.window: _Window | None = window
        self._cells = cells
        self._shape: Shape | None = None

    def __call__(self) -> Shape:
        if window := self.window:
            self._shape, self.window = window.shape(self._cells), None
        if self._shape is None:
            raise AttentionError(
                f"this detection's pixels are no longer kept; read `mask`, `points`, `cuboid` or `size` before "
                f"{_MOST_WAITING} later detections have been made"
            )
        return self._shape


class Shaping:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._waiting = profile, deque[weakref.ref[_LazyShape]]()

    def attach(self, shot: Shot, *views: Sequence[Detection]) -> None:
        """Where several of `views` have one box, as a detection and its track do, they share a shape."""
        shapes = {one.box: self._lazy(one.box, shot) for one in views[0]}
        for found in (one for view in views for one in view if one.box in shapes):
            shaped(found, shapes[found.box])
        while len(self._waiting) > _MOST_WAITING:
            if oldest := self._waiting.popleft()():
                oldest.window = None

    def _lazy(self, box: Box, shot: Shot) -> _LazyShape:
        excerpt = shot.pyramid.excerpt(grown(box, CONTEXT), SIDE, SIDE)
        window = _Window(shot.frame, box, excerpt, shot.camera.depth_patch(box, shot.frame.width, _DEPTH_SAMPLES))
        cells = self._profile.cells if self._profile.is_loaded() else None  # a mask is not worth a download
        self._waiting.append(weakref.ref(lazy := _LazyShape(window, cells)))
        return lazy
