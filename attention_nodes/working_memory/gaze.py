"""Where a pan-tilt head should point: at a held object, at where it was, or else around."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position, transformed
from attention_nodes.core.results import Fixation, Track, TrackState
from attention_nodes.core.settings import Settings
from attention_nodes.working_memory.gaze_search import DEAD_BAND, GazeSearch, orientation

_DWELL_S, _DWELL_FRAMES = 0.8, 10  # of a steady view: enough to visit its tiles, and longer than a head's delay
_LONGEST_DWELL_S = 4.0  # the view from a robot that drives is never steady
_RING_DWELL_S = 0.5  # an object that was just held is known by its own views, and found sooner
_FURTHEST_COAST = 0.25  # of the image's shorter side, so that the place where it was last seen stays well in view
_USUAL_S = 5.0  # time constant of where it has mostly been


def _furthest_coast(frame: Frame) -> float:
    return _FURTHEST_COAST * min(frame.width, frame.height) / frame.calibration.fx


class Gaze:
    """Keeps its aim in the fixed frame. With no pose, how far the picture has moved stands in for one."""

    _steady_axis: Array

    def __init__(self, settings: Settings) -> None:
        self._settings, self._range = settings, settings.gaze_range
        self._episode: tuple[object, ...] = ()
        self.state, self.track_id, self._on_at_s = TrackState.LOST, 0, 0.0

    def step(
        self,
        frame: Frame,
        task_id: int,
        tracks: Sequence[Track],
        requested: Collection[int],
        remembered: Iterable[tuple[int, Position]],
        distraction: Fixation | None,
    ) -> Position | None:
        """`remembered` are the task's objects, by id. `distraction` is for when there is no task."""
        lens, episode = frame.calibration, (frame.epoch, task_id, frame.fixed_frame, bool(frame.calibration.fx))
        is_new, self._episode = self._episode != episode, episode
        if is_new and self.track_id not in {one.id for one in tracks}:
            self.track_id = 0
        chosen = self._choose(frame, tracks, requested)
        if not lens.fx:
            return None
        pose = frame.to_fixed if frame.pose else orientation(frame.motion_x / lens.fx, frame.motion_y / lens.fy)
        if is_new:
            self._search, self._tried, self._plan = GazeSearch(self._settings), set[int](), list[Array]()
            self._aim_at(transformed(pose, np.array([0, 0, self._range])), frame, pose)
            self._seen_at, self._heading, self._is_lost_lately = self._aim, np.zeros(3), False
            self._usual = self._aim
        if pose[:3, 2] @ self._steady_axis < math.cos(DEAD_BAND):
            self._steady_since, self._steady_axis = frame, pose[:3, 2]
        if chosen:
            self._follow(chosen, frame, pose)
        elif self.state is TrackState.SEARCHING and (self._is_lost_lately or self._has_dwelt(frame)):
            self._aim_at(self._next_aim(frame, pose, remembered, distraction), frame, pose)
        x, y, z = (self._aim if frame.pose else transformed(np.linalg.inv(pose), self._aim)).tolist()
        return Position(x, y, z, frame.fixed_frame if frame.pose else frame.frame_id)

    def _choose(self, frame: Frame, tracks: Sequence[Track], requested: Collection[int]) -> Track | None:
        """Only something that was asked for, or is more relevant, takes the gaze from what it is on."""
        able = [
            one
            for one in tracks
            if one.state is TrackState.TRACKING or (one.id == self.track_id and one.state is TrackState.COASTING)
        ]
        chosen = max(able, key=lambda one: (one.id in requested, one.relevance, one.id == self.track_id), default=None)
        if chosen:
            self.state, self.track_id, self._on_at_s = chosen.state, chosen.id, frame.age_s
        elif self.track_id and frame.age_s - self._on_at_s < self._settings.gaze_hold:
            self.state = TrackState.COASTING
        else:
            self.state, self.track_id = TrackState.SEARCHING if self._settings.gaze_search else TrackState.LOST, 0
        return chosen

    def _aim_at(self, point: Array, frame: Frame, pose: Array) -> None:
        self._aim, self._aimed_s = pose[:3, 3] + self._search.limited(point - pose[:3, 3]), frame.age_s
        self._steady_since, self._steady_axis = frame, pose[:3, 2]

    def _has_dwelt(self, frame: Frame) -> bool:
        since, dwell_s = self._steady_since, _RING_DWELL_S if self._plan else _DWELL_S
        steady = frame.age_s - since.age_s >= dwell_s and frame.number - since.number >= _DWELL_FRAMES
        return steady or frame.age_s - self._aimed_s >= _LONGEST_DWELL_S

    def _follow(self, track: Track, frame: Frame, pose: Array) -> None:
        if track.position:
            point = np.array(track.position[:3]) if frame.pose else transformed(pose, np.array(track.position[:3]))
        else:
            point = transformed(pose, np.array(track.bearing) * self._range)
        distance = np.linalg.norm(point - pose[:3, 3])
        if track.state is TrackState.TRACKING:
            kept = math.exp((self._aimed_s - frame.age_s) / _USUAL_S)
            self._seen_at, self._usual = point, point + kept * (self._usual - point)
        elif (away := np.linalg.norm(point - self._seen_at)) > (most := _furthest_coast(frame) * distance):
            point = self._seen_at + (point - self._seen_at) * most / away
        self._heading, self._is_lost_lately = point - self._seen_at, True
        self._aim_at(self._aim if np.linalg.norm(point - self._aim) < DEAD_BAND * distance else point, frame, pose)

    def _next_aim(
        self, frame: Frame, pose: Array, remembered: Iterable[tuple[int, Position]], distraction: Fixation | None
    ) -> Array:
        if self._is_lost_lately:
            self._plan = self._search.outward(
                frame, self._seen_at - pose[:3, 3], self._heading, self._usual - pose[:3, 3]
            )
            self._is_lost_lately = False
        if self._plan:
            return np.asarray(pose[:3, 3] + self._range * self._plan.pop(0))
        if distraction and distraction.bearing:
            return transformed(pose, np.array(distraction.bearing) * self._range)
        for entry_id, position in remembered:
            if entry_id not in self._tried:
                self._tried.add(entry_id)
                return np.array(position[:3])
        return np.asarray(pose[:3, 3] + self._range * self._search.least_seen(frame, pose[:3, 2]))
