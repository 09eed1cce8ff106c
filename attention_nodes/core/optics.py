"""Between pixels and rays. The camera's frame is optical: x right, y down, z forward (REP 103)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from attention_nodes.core.depth_patch import DepthPatch
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, grown, scaled
from attention_nodes.core.images import Array, checked_image

_DEPTH_CONTEXT, _DEPTH_SAMPLES = 1.4, 32  # times a box; along a side
_INVALID_MM = 65535  # some sensors use it as others use 0
_FURTHEST_M = 100.0  # for the nearest part of a scene
_NOWHERE = -1e5  # a pixel coordinate that no image has
LEVEL_CAMERA = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # from the optical frame to x forward and z up


class Vector(NamedTuple):
    x: float
    y: float
    z: float


class Position(NamedTuple):
    """Metres, in the frame that it names."""

    x: float
    y: float
    z: float
    frame_id: str


@dataclass(frozen=True)
class Calibration:
    """In pixels of the image as it is given. `distortion` is in OpenCV's order. Zeros mean uncalibrated."""

    fx: float = 0.0
    fy: float = 0.0
    cx: float = 0.0
    cy: float = 0.0
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)))
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, *self.distortion]).all() or (
            self.fx and min(self.fx, self.fy) <= 0
        ):
            raise AttentionError(f"{self} is impossible; give finite values and focal lengths above 0")
        if len(self.distortion) not in (lengths := (0, 4) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            raise AttentionError(f"there are {len(self.distortion)} distortion coefficients; give one of {lengths}")


UNCALIBRATED = Calibration()


def _matrix(calibration: Calibration) -> Array:
    # A calibration counts from the middle of the first pixel, and boxes from its corner.
    return np.array([[calibration.fx, 0, calibration.cx + 0.5], [0, calibration.fy, calibration.cy + 0.5], [0, 0, 1]])


def rays(calibration: Calibration, points: Any) -> Array:
    """For each pixel, the point that it shows at a depth of 1."""
    model: Any = cv2.fisheye if calibration.fisheye else cv2
    points, distortion = np.array(points, float).reshape(-1, 1, 2), np.array(calibration.distortion or [0.0] * 4)
    flat = model.undistortPoints(points, _matrix(calibration), distortion).reshape(-1, 2)
    return np.column_stack([flat, np.ones(len(flat))])


def pixels(calibration: Calibration, points: Array) -> Array:
    """Undoes `rays`. What is behind the camera, or beyond where the lens model holds, lands far outside the image."""
    model: Any = cv2.fisheye if calibration.fisheye else cv2
    flat, zeros = points / np.maximum(points[:, 2:], 1e-6), np.zeros(3)
    if not (any(calibration.distortion) or calibration.fisheye):  # OpenCV takes ten times as long
        return np.where(
            points[:, 2:] > 1e-3, (flat @ _matrix(calibration).T)[:, :2].clip(_NOWHERE, -_NOWHERE), _NOWHERE
        )
    distortion = np.array(calibration.distortion or [0.0] * 4)
    seen = model.projectPoints(flat[:, None], zeros, zeros, _matrix(calibration), distortion)[0].reshape(-1, 2)
    # A distortion polynomial folds wide angles back into the picture.
    error = np.abs(rays(calibration, seen) - flat).max(axis=1)
    return np.where(((points[:, 2] > 1e-3) & (error < 0.2))[:, None], seen, _NOWHERE)


def bearing(calibration: Calibration, x: float, y: float) -> Vector | None:
    if not calibration.fx:
        return None
    ray = rays(calibration, (x, y))[0]
    return Vector(*(ray / np.linalg.norm(ray)).tolist())


@dataclass(frozen=True)
class CameraState:
    """What is known of the camera at one frame, besides the picture."""

    calibration: Calibration = UNCALIBRATED
    depth: Array | None = None  # registered to the picture: uint16 millimetres or float metres, along z
    pose: Array | None = None  # 4x4, from the optical frame to the fixed one
    fixed_frame: str = ""
    mount: Array | None = None  # 4x4, from the frame of the head's mount to the fixed one

    def coarse_depth(self, width: int) -> Array:
        """In metres, at most so wide, and 0 where it is not known; empty if there is none."""
        if self.depth is None:
            return np.zeros((0, 0), np.float32)
        skip = math.ceil(self.depth.shape[1] / width)
        return _metres(self.depth[skip // 2 :: skip, skip // 2 :: skip]).astype(np.float32)

    def depth_patch(self, box: Box, width: int, samples: int) -> DepthPatch | None:
        """Around a box of a picture that is so wide, with at most so many samples along a side."""
        if self.depth is None:
            return None
        zoom = self.depth.shape[1] / width
        x, y, across, down = scaled(grown(box, _DEPTH_CONTEXT), zoom)
        rows, columns = (
            np.arange(max(math.floor(start), 0), min(math.ceil(start + length), most), int(length) // samples + 1)
            for start, length, most in ((y, down, self.depth.shape[0]), (x, across, self.depth.shape[1]))
        )
        if not len(rows) or not len(columns):
            return None
        metres = _metres(self.depth[rows[:, None], columns]).astype(np.float32)
        return DepthPatch(metres, (columns + 0.5) / zoom, (rows + 0.5) / zoom, box, self.calibration.fx or width)

    def depth_within(self, box: Box, width: int) -> float:
        """Of the object in a box of a picture that is so wide, in metres; 0 if it is not known."""
        return patch.depth if (patch := self.depth_patch(box, width, _DEPTH_SAMPLES)) else 0.0


def _metres(depth: Array) -> Array:
    if depth.dtype == np.uint16:
        return np.where(depth == _INVALID_MM, 0, depth / 1000)
    return np.where(np.isfinite(depth) & (depth > 0), depth, 0)


def checked_depth(depth: Any, width: int, height: int) -> Array:
    if (
        not isinstance(depth, np.ndarray)
        or depth.ndim != 2
        or not (depth.dtype == np.uint16 or depth.dtype.kind == "f")
    ):
        raise AttentionError("the depth must be a 2-D array of uint16 millimetres or float metres", Code.BAD_IMAGE)
    if not depth.size or abs(depth.shape[1] * height / (depth.shape[0] * width) - 1) > 0.02:
        raise AttentionError(
            f"the depth is {depth.shape[1]}x{depth.shape[0]} and the image {width}x{height}; "
            "use depth that is registered (aligned) to the image",
            Code.BAD_IMAGE,
        )
    if depth.dtype.kind == "f":
        sample = _metres(depth[::8, ::8])
        if (sample > 0).any() and (nearest := np.percentile(sample[sample > 0], 5)) > _FURTHEST_M:
            raise AttentionError(
                f"the depth starts at {nearest:.0f}, so it seems to be in millimetres; float depth must be in metres",
                Code.BAD_IMAGE,
            )
    return depth


def checked_pose(pose: Any, whose: str = "optical") -> Array:
    try:
        matrix = np.array(pose, float).reshape(4, 4)
        turn = matrix[:3, :3]
        if np.isfinite(matrix).all() and np.allclose(turn @ turn.T, np.eye(3), atol=0.01) and np.linalg.det(turn) > 0:
            return matrix
    except (TypeError, ValueError):
        pass
    raise AttentionError(f"the pose must be a 4x4 rotation and translation, from the {whose} frame to a fixed one")


def transformed(pose: Array, points: Any) -> Array:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def quaternion_of(rotation: Array) -> tuple[float, ...]:
    """In ROS's order: x, y, z, w."""
    turn = cv2.Rodrigues(rotation)[0].ravel()
    half = float(np.linalg.norm(turn)) / 2
    return *(turn * np.sinc(half / math.pi) / 2).tolist(), math.cos(half)


def checked_camera(
    image: Array,
    calibration: Calibration | None,
    depth: Array | None,
    pose: Array | None = None,
    fixed_frame: str = "",
    mount: Array | None = None,
) -> CameraState:
    if mount is not None and pose is None:
        raise AttentionError("the mount needs the camera's pose too; give both in one fixed frame")
    if calibration is None and depth is None and pose is None:
        return CameraState()
    if not isinstance(calibration, Calibration):
        raise AttentionError("depth and pose need the camera's calibration; give Calibration(fx, fy, cx, cy)")
    depth = None if depth is None else checked_depth(depth, *checked_image(image).shape[1::-1])
    pose, mount = (
        None if pose is None else checked_pose(pose),
        None if mount is None else checked_pose(mount, "mount's"),
    )
    return CameraState(calibration, depth, pose, fixed_frame, mount)
