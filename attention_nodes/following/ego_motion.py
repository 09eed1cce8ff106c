"""A stream's time, its rewinds, and how the picture moves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from attention_nodes.core.frames import Frame, seen_by
from attention_nodes.core.geometry import box_around, centre
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.optics import CameraState
from attention_nodes.core.peaks import cell_grid
from attention_nodes.core.relevance_map import map_shape

_THUMBNAIL_PIXELS = 32_000  # 640x480 is taken at a quarter of its size
_GRID = (cell_grid(5, 7).reshape(-1, 2) + 1) / (8, 6)  # in shares of the picture
_LEAST_POINTS = 5
_LEAST_AGREEMENT = 0.4  # of the points; below it the two frames show different things, and their shift means nothing
_NOMINAL_PERIOD_S = 1 / 30  # between frames whose stamps do not advance
_JITTER_NS = 250_000_000  # a step back of less is a frame out of order
_NOISE, _CUT = 4.0, 20.0  # grey levels


class EgoMotion:
    def __init__(self, epochs: Iterator[int], camera: int) -> None:
        self._epochs, self._epoch, self._camera = epochs, next(epochs), camera
        self._first_ns = self._newest_ns = 0  # of the epoch's stamps
        self._last: tuple[Frame, Array] | None = None

    def advance(self, pyramid: Pyramid, stamp_ns: int, frame_id: str, camera: CameraState) -> Frame:
        level = pyramid.level_within(_THUMBNAIL_PIXELS)
        grey = cv2.cvtColor(pyramid[level], cv2.COLOR_BGR2GRAY)
        frame = Frame(stamp_ns, frame_id, pyramid.width, pyramid.height, epoch=self._epoch, camera=self._camera)
        frame = seen_by(camera, frame)
        if self._last:
            last, last_grey = self._last
            # A short recording that loops comes back to its first stamp.
            rewound = stamp_ns < self._newest_ns and (stamp_ns <= max(self._newest_ns - _JITTER_NS, self._first_ns))
            if rewound or (frame.view, frame_id) != (last.view, last.frame_id):
                self._epoch = next(self._epochs)
                frame = replace(frame, epoch=self._epoch)
            else:
                frame, dx, dy = _moved(replace(frame, cuts=last.cuts), grey, last, last_grey)
                frame = replace(
                    frame,
                    number=last.number + 1,
                    age_s=last.age_s + (max(stamp_ns - self._newest_ns, 0) / 1e9 or _NOMINAL_PERIOD_S),
                    motion_x=last.motion_x + dx,
                    motion_y=last.motion_y + dy,
                )
        self._newest_ns = max(self._newest_ns, stamp_ns) if frame.number else stamp_ns
        self._first_ns, self._last = self._first_ns if frame.number else stamp_ns, (frame, grey)
        return frame

    def snapshot(self) -> tuple[Frame, Array]:
        assert self._last
        return self._last

    def change_since(self, snapshot: tuple[Frame, Array]) -> Array:
        """A map, from 0 to 1, of what has changed other than by the camera's own turning or exposure."""
        (earlier, before), (frame, after) = snapshot, self.snapshot()
        before, after = before.astype(np.float32), after.astype(np.float32)
        shift = np.multiply(frame.motion_since(earlier), after.shape[1] / frame.width)
        moved = cv2.warpAffine(
            before,
            np.column_stack([np.eye(2), shift]),
            after.shape[::-1],
            after.copy(),
            borderMode=cv2.BORDER_TRANSPARENT,
        )
        change = cv2.GaussianBlur(np.abs(after - moved - np.median((after - moved)[::4, ::4])), (0, 0), 2)
        excess = np.maximum(change - _NOISE - 2 * change.mean(), 0)
        return np.asarray(cv2.resize(excess / (excess + _NOISE), map_shape(frame)[::-1]))


def _moved(frame: Frame, grey: Array, last: Frame, last_grey: Array) -> tuple[Frame, float, float]:
    """By how many pixels the picture has. By the pose if there is one, and otherwise by optical flow."""
    zoom = frame.width // grey.shape[1]
    if frame.is_posed_like(last):
        moved = frame.propagated(box_around(*centre(last.view), 0, 0), last)[0, :2] - centre(last.view)
        dx, dy = np.clip(moved, -2 * frame.width, 2 * frame.width).tolist()
        return frame, dx, dy
    dx, dy = seen = _shift(last_grey, grey)
    is_cut = seen == (0, 0) and float(cv2.absdiff(last_grey, grey).mean()) > _CUT
    return replace(frame, cuts=frame.cuts + is_cut), dx * zoom, dy * zoom


def _shift(before: Array, after: Array) -> tuple[float, float]:
    """The median optical flow on a grid. Phase correlation would go with one bold object that moves."""
    points = (_GRID * before.shape[::-1]).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=(11, 11), maxLevel=3)
    if len(flow := (moved - points)[found.ravel() > 0]) < _LEAST_POINTS:
        return 0.0, 0.0
    dx, dy = middle = np.sort(flow, axis=0)[len(flow) // 2].tolist()
    agreement = np.mean(np.abs(flow - middle).max(axis=1) < 1 + 0.2 * np.hypot(dx, dy))
    return (dx, dy) if agreement > _LEAST_AGREEMENT else (0.0, 0.0)
