"""Where a pan-tilt head should point: at a find, at where a target was, or else at the view that has waited longest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position, rays, transformed
from attention_nodes.core.results import Detection, Fixation

_DEAD_BAND = math.radians(1.0)
_DWELL_S, _DWELL_FRAMES = 0.8, 10  # of a steady view: enough to visit its tiles, and longer than a head's delay
_LONGEST_HOLD_S = 4.0  # the view from a robot that drives is never steady
_SPACING = 0.7  # of the field of view
_STEEPEST = math.radians(60)
_LEVEL_CAMERA = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # from the optical frame to x forward, z up


def orientation(azimuth: float, elevation: float) -> Array:
    """The pose of an upright camera at the origin that looks that way."""
    cos, sin = math.cos(azimuth), math.sin(azimuth)
    pan = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    cos, sin = math.cos(elevation), math.sin(elevation)
    pose = np.eye(4)
    pose[:3, :3] = pan @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) @ _LEVEL_CAMERA
    return pose


def _angle(a: Array, b: Array) -> float:
    return math.atan2(float(np.linalg.norm(np.cross(a, b))), float(a @ b))


class Gaze:
    """Keeps its aim in the fixed frame. With no pose, how far the picture has moved stands in for one."""

    _steady_axis: Array

    def __init__(self, usual_range: float) -> None:
        self._range = usual_range
        self._episode: tuple[object, ...] = ()

    def target(
        self,
        frame: Frame,
        task_id: int,
        detections: Sequence[Detection],
        remembered: Sequence[Detection],
        distraction: Fixation | None,
    ) -> Position | None:
        """`remembered` are the task's objects. `distraction` is what to look at when there is no task."""
        if not (lens := frame.calibration).fx:
            return None
        pose = frame.to_fixed if frame.pose else orientation(frame.motion_x / lens.fx, frame.motion_y / lens.fy)
        if self._episode != (episode := (frame.epoch, task_id, frame.fixed_frame)):
            self._episode, self._followed, self._tried = episode, 0, set[int]()
            self._visited: dict[tuple[int, int], float] = {}
            self._aim_at(transformed(pose, np.array([0, 0, self._range])), frame, pose)
        if _angle(pose[:3, 2], self._steady_axis) > _DEAD_BAND:
            self._steady_since, self._steady_axis = frame, pose[:3, 2]
        if detections:
            self._follow(detections, frame, pose)
        elif self._has_dwelt(frame):
            self._aim_at(self._next_aim(frame, pose, remembered, distraction), frame, pose)
        x, y, z = (self._aim if frame.pose else transformed(np.linalg.inv(pose), self._aim)).tolist()
        return Position(x, y, z, frame.fixed_frame if frame.pose else frame.frame_id)

    def _aim_at(self, point: Array, frame: Frame, pose: Array) -> None:
        self._aim, self._aimed_s = point, frame.age_s
        self._steady_since, self._steady_axis = frame, pose[:3, 2]

    def _has_dwelt(self, frame: Frame) -> bool:
        since = self._steady_since
        steady = frame.age_s - since.age_s >= _DWELL_S and frame.number - since.number >= _DWELL_FRAMES
        return steady or frame.age_s - self._aimed_s >= _LONGEST_HOLD_S

    def _follow(self, detections: Sequence[Detection], frame: Frame, pose: Array) -> None:
        """Only something more relevant takes the gaze from what it follows."""
        chosen = max(detections, key=lambda one: (one.relevance, one.id == self._followed))
        if chosen.position:
            point = np.array(chosen.position[:3]) if frame.pose else transformed(pose, np.array(chosen.position[:3]))
        else:
            point = transformed(pose, np.array(chosen.bearing) * self._range)
        held = np.linalg.norm(point - self._aim) < _DEAD_BAND * np.linalg.norm(point - pose[:3, 3])
        self._followed = chosen.id
        self._aim_at(self._aim if held else point, frame, pose)

    def _next_aim(
        self, frame: Frame, pose: Array, remembered: Sequence[Detection], distraction: Fixation | None
    ) -> Array:
        if distraction:
            return transformed(pose, np.array(distraction.bearing) * self._range)
        for known in sorted(remembered, key=lambda one: -one.last_seen_ns):
            if known.id not in self._tried and known.position:
                self._tried.add(known.id)
                return np.array(known.position[:3])
        return np.asarray(pose[:3, 3] + self._range * self._least_seen_direction(frame, pose[:3, 2]))

    def _least_seen_direction(self, frame: Frame, axis: Array) -> Array:
        """Among the neighbours of the present view, on a grid of views. One beyond a joint's limit counts as seen."""
        edges = rays(frame.calibration, [(0, frame.height / 2), (frame.width / 2, 0)])
        across, up = (2 * _SPACING * math.atan(abs(value)) for value in np.diag(edges))
        columns = math.ceil(2 * math.pi / max(across, 0.01))
        across, up = 2 * math.pi / columns, max(up, 0.01)
        column = round(math.atan2(axis[1], axis[0]) / across) % columns
        row = round(math.asin(np.clip(axis[2], -1, 1)) / up)
        self._visited[column, row] = frame.age_s
        sideways = [((column + step) % columns, row) for step in (1, -1)]
        upright = [
            (column, other) for other in (row - 1, row + 1) if abs(other) * up <= _STEEPEST or abs(other) < abs(row)
        ]
        # Sideways wins a tie, since most things are near the horizon.
        column, row = min(sideways + upright, key=lambda view: self._visited.get(view, -1.0))
        self._visited[column, row] = frame.age_s
        return orientation(column * across, row * up)[:3, 2]
