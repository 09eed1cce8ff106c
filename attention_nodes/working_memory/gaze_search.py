"""The directions in which a pan-tilt head looks for something, within its limits."""

from __future__ import annotations

import itertools
import math

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import LEVEL_CAMERA, rays
from attention_nodes.core.settings import Settings

_SPACING = 0.7  # of the field of view
DEAD_BAND = math.radians(1.0)  # a smaller turn, of the head or of the way to an object, counts as none
_STEEPEST = math.radians(60)


def orientation(azimuth: float, elevation: float) -> Array:
    """The pose of an upright camera at the origin that looks that way."""
    pan, tilt = (cv2.Rodrigues(np.array(turn, float))[0] for turn in ((0, 0, azimuth), (0, -elevation, 0)))
    pose = np.eye(4)
    pose[:3, :3] = pan @ tilt @ LEVEL_CAMERA
    return pose


def pan_and_tilt(direction: Array) -> Array:
    x, y, z = direction.tolist()
    return np.array([math.atan2(y, x), math.atan2(z, math.hypot(x, y))])


def _steps(frame: Frame) -> Array:
    """The azimuth and elevation from one view to the next."""
    edges = rays(frame.calibration, [(0, frame.height / 2), (frame.width / 2, 0)])
    return np.asarray(np.maximum(2 * _SPACING * np.arctan(np.abs(np.diag(edges))), 0.01))


class GazeSearch:
    def __init__(self, settings: Settings) -> None:
        self._least = np.array([settings.gaze_pan_min, settings.gaze_tilt_min])
        self._most = np.array([settings.gaze_pan_max, settings.gaze_tilt_max])
        self._visited: dict[tuple[int, int], float] = {}

    def limited(self, direction: Array) -> Array:
        """Of the same length."""
        if ((within := np.clip(angles := pan_and_tilt(direction), self._least, self._most)) == angles).all():
            return direction
        return np.asarray(orientation(*within)[:3, 2] * np.linalg.norm(direction))

    def outward(self, frame: Frame, origin: Array, heading: Array, usual: Array) -> list[Array]:
        """The ring of views around the place of a loss, and then that place.

        It starts the way that the object went, and goes on with the views nearest to where it has mostly been.
        """
        start, steps = pan_and_tilt(origin), _steps(frame)
        way, home = ((pan_and_tilt(one) - start + math.pi) % math.tau - math.pi for one in (origin + heading, usual))
        ring = [np.array(step) for step in itertools.product((1, -1, 0), (0, -1, 1)) if any(step)]
        ring.sort(key=lambda step: float(np.linalg.norm(step * steps - home)))
        if np.linalg.norm(way) > DEAD_BAND:
            ring.insert(0, max(ring, key=lambda step: float(step @ way / np.linalg.norm(step))))
        views = [np.clip(start, self._least, self._most)]
        for step in ring:
            view = start + steps * step
            view = np.clip([(view[0] + math.pi) % math.tau - math.pi, view[1]], self._least, self._most)
            if all((np.abs(view - other) > steps / 3).any() for other in views):
                views.append(view)
        return [orientation(*view)[:3, 2] for view in (*views[1:], views[0])]

    def least_seen(self, frame: Frame, axis: Array) -> Array:
        """Among the neighbours of the present view, on a grid. One that the head fails to reach counts as seen."""
        across, up = _steps(frame).tolist()
        columns = math.ceil(math.tau / across)
        steps = np.array([math.tau / columns, up])

        def angles(view: tuple[int, int]) -> Array:
            return np.asarray(steps * ((view[0] + columns // 2) % columns - columns // 2, view[1]))

        column, row = np.rint(pan_and_tilt(axis) / steps).astype(int).tolist()
        self._visited[column % columns, row] = frame.age_s
        sideways = [((column + step) % columns, row) for step in (1, -1)]
        upright = [
            (column % columns, other)
            for other in (row - 1, row + 1)
            if abs(other) * up <= _STEEPEST or abs(other) < abs(row)
        ]
        near = [
            view
            for view in sideways + upright
            if (np.abs(np.clip(angles(view), self._least, self._most) - angles(view)) < 0.7 * steps).all()
        ]
        # Sideways wins a tie, since most things are near the horizon.
        chosen = min(near or [(column, row)], key=lambda view: self._visited.get(view, -1.0))
        self._visited[chosen] = frame.age_s
        return orientation(*angles(chosen))[:3, 2]
