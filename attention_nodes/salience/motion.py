"""Following a stream: its time, its rewinds, and how the picture moves."""

from __future__ import annotations

import functools
from dataclasses import replace

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import box_around, centre
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.optics import CameraState
from attention_nodes.core.relevance_map import map_shape

_THUMBNAIL_PIXELS = 32_000  # 640x480 is taken at a quarter of its size
_LEAST_AGREEMENT = 0.2  # below it the two frames show different things, and their shift means nothing
_NOMINAL_PERIOD_S = 1 / 30  # between frames whose stamps are equal
_NOISE = 4.0  # grey levels
_window = functools.lru_cache(maxsize=2)(cv2.createHanningWindow)


def seen_by(camera: CameraState, frame: Frame) -> Frame:
    frame = replace(frame, calibration=camera.calibration)
    if camera.pose is None or not camera.calibration.fx:
        return frame
    pose, depth = tuple(camera.pose.ravel().tolist()), camera.depth_within(frame.view, frame.width)
    return replace(frame, pose=pose, fixed_frame=camera.fixed_frame, typical_depth=depth)


class EgoMotion:
    def __init__(self, first_epoch: int) -> None:
        self._epoch = first_epoch
        self._last: tuple[Frame, Array] | None = None
        self._greys: list[tuple[Frame, Array]] = []

    def follow(self, pyramid: Pyramid, stamp_ns: int, frame_id: str, camera: CameraState) -> Frame:
        level = pyramid.level_within(_THUMBNAIL_PIXELS)
        grey = cv2.cvtColor(pyramid[level], cv2.COLOR_BGR2GRAY).astype(np.float32)
        thumbnail = (grey - grey.mean()) * _window(grey.shape[::-1], cv2.CV_32F)
        frame = seen_by(camera, Frame(stamp_ns, frame_id, pyramid.width, pyramid.height, epoch=self._epoch))
        if self._last:
            last, last_thumbnail = self._last
            if stamp_ns < last.stamp_ns or (frame.width, frame.height) != (last.width, last.height):
                self._epoch += 1
                frame = replace(frame, epoch=self._epoch)
            else:
                if frame.is_posed_like(last):
                    moved = frame.propagated(box_around(*centre(last.view), 0, 0), last)[0, :2] - centre(last.view)
                    dx, dy = np.clip(moved, -2 * frame.width, 2 * frame.width).tolist()
                else:
                    dx, dy = (cells * 2**level for cells in _shift(last_thumbnail, thumbnail))
                frame = replace(
                    frame,
                    number=last.number + 1,
                    age_s=last.age_s + ((stamp_ns - last.stamp_ns) / 1e9 or _NOMINAL_PERIOD_S),
                    motion_x=last.motion_x + dx,
                    motion_y=last.motion_y + dy,
                )
        self._last, self._greys = (frame, thumbnail), [*self._greys[-1:], (frame, grey)]
        return frame

    def flicker(self) -> Array:
        """A map, from 0 to 1, of what changed in the last frame other than by the camera's own turning or exposure."""
        (earlier, before), (frame, after) = self._greys[0], self._greys[-1]
        if earlier.epoch != frame.epoch:
            return np.zeros(map_shape(frame), np.float32)
        shift = np.multiply(frame.motion_since(earlier), after.shape[1] / frame.width)
        moved = cv2.warpAffine(
            before,
            np.column_stack([np.eye(2), shift]),
            after.shape[::-1],
            after.copy(),
            borderMode=cv2.BORDER_TRANSPARENT,
        )
        change = cv2.GaussianBlur(np.abs(after - moved - np.median(after - moved)), (0, 0), 2)
        excess = np.maximum(change - _NOISE - 2 * change.mean(), 0)
        return np.asarray(cv2.resize(excess / (excess + _NOISE), map_shape(frame)[::-1]))


def _shift(before: Array, after: Array) -> tuple[float, float]:
    # Some OpenCV versions are half a pixel off where the transform's size is odd, so pad to an even, fast one.
    padding = [(0, 2 * cv2.getOptimalDFTSize((length + 1) // 2) - length) for length in after.shape]
    (dx, dy), agreement = cv2.phaseCorrelate(np.pad(before, padding), np.pad(after, padding))
    return (float(dx), float(dy)) if agreement > _LEAST_AGREEMENT else (0.0, 0.0)
