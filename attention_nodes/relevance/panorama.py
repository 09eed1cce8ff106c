"""The relevance map on directions alone: what a head has seen from where it stands, and where it should turn next."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.frames import CAMERA_STOPPED_S, Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import LEVEL_CAMERA, rays
from attention_nodes.core.settings import Settings
from attention_nodes.relevance.looks import Looks

_CELLS_IN_A_VIEW = 5  # along its shorter side
_SURE_VIEW = 0.8  # of each side of the picture; a thing further out may be cut off
_STEEPEST, _NEAR_THE_HORIZON = math.radians(60), math.radians(30)  # most things are
_SAMPLE_S = 0.3
_NO_LIMITS = math.pi, math.pi / 2
_ANY = ()  # the record of all looks, whatever was sought


def orientation(azimuth: float, elevation: float) -> Array:
    """The pose of an upright camera at the origin that looks that way."""
    pan, tilt = (cv2.Rodrigues(np.array(turn, float))[0] for turn in ((0, 0, azimuth), (0, -elevation, 0)))
    pose = np.eye(4)
    pose[:3, :3] = pan @ tilt @ LEVEL_CAMERA
    return pose


def pan_and_tilt(directions: Array) -> Array:
    x, y, z = directions.T
    return np.asarray(np.array([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T)


def _directions(angles: Array) -> Array:
    pan, tilt = angles.T
    return np.asarray(np.array([np.cos(tilt) * np.cos(pan), np.cos(tilt) * np.sin(pan), np.sin(tilt)]).T)


def head_pose(frame: Frame) -> Array:
    """With no pose, how far the picture has moved stands in for one."""
    lens = frame.calibration
    return frame.to_fixed if frame.pose else orientation(frame.motion_x / lens.fx, frame.motion_y / lens.fy)


def limited(directions: Array, frame: Frame, settings: Settings, snap: float = 0.0) -> Array:
    """The nearest that the joints allow, of the same lengths. Their limits are in the frame of the head's mount.

    One that is within `snap` radians of a limit goes all the way.
    """
    mount = np.reshape(frame.mount, (3, 3)) if frame.mount else np.eye(3)
    least, most = (settings.gaze_pan_min, settings.gaze_tilt_min), (settings.gaze_pan_max, settings.gaze_tilt_max)
    within = np.clip(angles := pan_and_tilt(directions @ mount), least, most)
    if snap:
        nearest = np.where(within - least < most - within, least, most)
        within = np.where((np.abs(nearest - within) < snap) & (np.abs(nearest) < _NO_LIMITS), nearest, within)
    if (within == angles).all():
        return directions
    return np.asarray(_directions(within) @ mount.T * np.linalg.norm(directions, axis=-1, keepdims=True))


class Aim(NamedTuple):
    direction: Array
    chance: float
    cells: Array  # whether it shows each


class Panorama:
    """A grid of azimuth and elevation around one camera. A map over it is an array with a value for each cell."""

    def __init__(self, frame: Frame, settings: Settings) -> None:
        self._settings, self.start = settings, frame
        edges = rays(frame.calibration, [(0, frame.height / 2), (frame.width / 2, 0)])
        self.half_view = _SURE_VIEW * np.clip(np.arctan(np.abs(np.diag(edges))), 0.02, 1.2)
        rows = 2 * math.ceil(math.pi / 4 * _CELLS_IN_A_VIEW / self.half_view.min()) + 1
        self._shape, self._step = (rows, 2 * rows), math.pi / rows
        tilts, pans = (np.indices(self._shape).reshape(2, -1) - [[rows // 2], [rows]]) * self._step
        self.directions, self._all = _directions(np.column_stack([pans, tilts])), np.arange(len(pans))
        self._horizon = np.exp(-0.5 * (tilts / _NEAR_THE_HORIZON) ** 2) * (np.abs(tilts) <= _STEEPEST) + 1e-4
        self._looks, self._sampled_s, self._shown = Looks(len(pans)), -math.inf, np.zeros(len(pans), bool)

    def is_due(self, frame: Frame) -> bool:
        return frame.age_s - self._sampled_s >= _SAMPLE_S - 1e-6

    def see(self, frame: Frame, keys: Iterable[Hashable], now_s: float) -> None:
        """As in the world, what only flits by does not count."""
        shown = self.shown_by(head_pose(frame)[:3, :3])
        dwelt_on = shown & (self._shown | (frame.age_s - self._sampled_s > CAMERA_STOPPED_S))
        for key in (_ANY, *keys):
            self._looks.note(key, dwelt_on, now_s)
        self._shown, self._sampled_s = shown, frame.age_s

    def pass_over(self, direction: Array, now_s: float) -> None:
        """The gaze has had its turn there, whether or not the head got that far."""
        self._looks.note(_ANY, self._shown_from(direction), now_s)

    def forget_looks(self) -> None:
        self._looks.forget()

    def looked_s(self, keys: Iterable[Hashable] = (_ANY,)) -> Array:
        return self._looks.times(keys, self._all)

    def shown_by(self, turn: Array) -> Array:
        x, y, z = (self.directions @ turn).T
        across, up = np.tan(self.half_view)
        return np.asarray((np.abs(x) < across * z) & (np.abs(y) < up * z))

    def background(self, frame: Frame) -> Array:
        """The map of a thing about which nothing is known, over what the head can bring into view. It adds up to 1."""
        beyond = pan_and_tilt(limited(self.directions, frame, self._settings)) - pan_and_tilt(self.directions)
        own = self._horizon * (np.abs((beyond + math.pi) % math.tau - math.pi) < 0.7 * self.half_view).all(axis=1)
        return np.asarray(own / own.sum())

    def around(self, direction: Array, spread: float) -> Array:
        """The map of a thing that is about there, give or take an angle. It adds up to 1."""
        cosines = self.directions @ direction / np.linalg.norm(direction)
        own = np.exp((cosines - cosines.max()) / max(spread, self._step / 4) ** 2)
        return np.asarray(own / own.sum())

    def aims(self, chances: Array, frame: Frame) -> Iterator[Aim]:
        """The one with the most chance for the turn that it takes, and then the same for the rest of the map."""
        # An aim just short of a limit would leave a sliver, which costs a look of its own.
        aims, chances = limited(self.directions, frame, self._settings, 1.5 * self._step), chances.astype(np.float32)
        (across, up), (rows, columns) = (self.half_view / self._step - 1e-6).astype(int).tolist(), self._shape
        at = (
            (pan_and_tilt(aims) / self._step + (rows + across + 1, rows // 2))
            .astype(np.float32)
            .reshape(rows, columns, 2)
        )
        turns = np.arccos(np.clip(aims @ head_pose(frame)[:3, 2], -1, 1)) / (4 * self.half_view[0])
        while True:
            grid = np.pad(chances.reshape(self._shape), ((0, 0), (across + 1, across + 1)), "wrap")
            sums = cv2.boxFilter(
                grid, -1, (2 * across + 1, 2 * up + 1), normalize=False, borderType=cv2.BORDER_CONSTANT
            )
            best = int((cv2.remap(sums, at[..., 0], at[..., 1], cv2.INTER_LINEAR).ravel() / (1 + turns)).argmax())
            cells = self._shown_from(aims[best])
            yield Aim(aims[best], float(chances[cells].sum()), cells)
            chances[cells] = 0

    def _shown_from(self, direction: Array) -> Array:
        return self.shown_by(orientation(*pan_and_tilt(direction))[:3, :3])
