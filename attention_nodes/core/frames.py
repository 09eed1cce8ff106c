"""A frame without its pixels, and where things that were seen in one frame are in another."""

from __future__ import annotations

import numbers
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box, centre, clipped, grown, side
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.optics import UNCALIBRATED, Calibration, CameraState, Position, pixels, rays, transformed

CAMERA_STOPPED_S = 1.0  # with no frame
_LATEST_STAMP_S = 1e20
_WHOLE = 0.97  # of a box's side
_FAR_M = 1000.0  # with no depth, only the camera's turning counts


@dataclass(frozen=True)
class Frame:
    stamp_ns: int
    frame_id: str
    width: int
    height: int
    number: int = 0  # counts the frames of an epoch
    epoch: int = 0  # a camera's own. It changes, and all starts afresh, at a rewind, a new size or a new frame id.
    age_s: float = 0.0  # time since the epoch began, which advances even if a camera's stamps do not
    motion_x: float = 0.0  # how far the middle of the picture has moved since the epoch began
    motion_y: float = 0.0
    still: bool = False
    calibration: Calibration = UNCALIBRATED
    pose: tuple[float, ...] = ()  # 4x4 by rows; empty unless both the pose and the calibration are known
    fixed_frame: str = ""
    typical_depth: float = 0.0
    search_round: int = 0  # counts the epoch's earlier frames that were searched
    camera: int = 0  # counts the robot's cameras
    cuts: int = 0  # counts the times that the picture has become another at once
    mount: tuple[float, ...] = ()  # the turn from the frame of the head's mount to the fixed one, 3x3 by rows

    @property
    def view(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def to_fixed(self) -> Array:
        return np.reshape(self.pose, (4, 4))

    @property
    def position_frame(self) -> str:
        return self.fixed_frame if self.pose else self.frame_id

    @property
    def viewpoint(self) -> Position | None:
        return Position(self.pose[3], self.pose[7], self.pose[11], self.fixed_frame) if self.pose else None

    @property
    def key(self) -> tuple[int, int]:
        """Names it among the frames of a camera, in their order."""
        return self.epoch, self.number

    def shows_whole(self, box: Box) -> bool:
        """A box that was clipped to the picture touches its edge, so that counts as cut off too."""
        return side(clipped(around := grown(box, 1 / _WHOLE), self.width, self.height)) > 0.999 * side(around)

    def log_size(self, boxes: Array) -> Array:
        """The sizes of boxes in a form that does not depend on the resolution."""
        return np.asarray(0.5 * np.log(boxes[:, 2] * boxes[:, 3] / (self.width * self.height)))

    def motion_since(self, earlier: Frame) -> tuple[float, float]:
        return self.motion_x - earlier.motion_x, self.motion_y - earlier.motion_y

    def is_posed_like(self, other: Frame) -> bool:
        return bool(self.pose and other.pose) and self.fixed_frame == other.fixed_frame

    def propagated(self, boxes: Any, earlier: Frame, depths: Any = 0.0) -> Array:
        """Where the things in an earlier frame's boxes are now. A depth of 0 is taken to be the typical one."""
        boxes = np.array(boxes, float).reshape(-1, 4)
        if not len(boxes) or not self.is_posed_like(earlier):
            return np.asarray(boxes + np.array([*self.motion_since(earlier), 0, 0]))
        depths = np.where(np.greater(depths, 0), depths, earlier.typical_depth or _FAR_M).reshape(-1, 1)
        before = rays(earlier.calibration, boxes[:, :2] + boxes[:, 2:] / 2) * depths
        after = transformed(np.linalg.inv(self.to_fixed) @ earlier.to_fixed, before)
        sizes = boxes[:, 2:] * np.clip(depths / np.maximum(after[:, 2:], 1e-6), 0.5, 2)
        return np.hstack([pixels(self.calibration, after) - sizes / 2, sizes])

    def position(self, box: Box, depth: float) -> Position | None:
        """At a depth behind the middle of a box: in the fixed frame if the pose is known, or else in the camera's."""
        if not depth or not self.calibration.fx:
            return None
        point = rays(self.calibration, centre(box))[0] * depth
        x, y, z = (transformed(self.to_fixed, point) if self.pose else point).tolist()
        return Position(x, y, z, self.position_frame)


class Shot(NamedTuple):
    """A frame with its pixels."""

    frame: Frame
    pyramid: Pyramid
    camera: CameraState


def seen_by(camera: CameraState, frame: Frame) -> Frame:
    frame = replace(frame, calibration=camera.calibration)
    if camera.pose is None or not camera.calibration.fx:
        return frame
    pose, depth = tuple(camera.pose.ravel().tolist()), camera.depth_within(frame.view, frame.width)
    mount = () if camera.mount is None else tuple(camera.mount[:3, :3].ravel().tolist())
    return replace(frame, pose=pose, fixed_frame=camera.fixed_frame, typical_depth=depth, mount=mount)


def nanoseconds(stamp: float | Fraction) -> int:
    if not isinstance(stamp, numbers.Real) or not -_LATEST_STAMP_S < stamp < _LATEST_STAMP_S:
        raise AttentionError(f"the stamp is {stamp!r:.40}; give the frame's time in seconds")
    return round(stamp * 10**9)
