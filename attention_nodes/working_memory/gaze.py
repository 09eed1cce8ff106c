"""Where a pan-tilt head should point: at a held object, or else at the best place of the relevance map in its reach."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position, transformed
from attention_nodes.core.results import Track, TrackState
from attention_nodes.core.settings import Settings
from attention_nodes.relevance.bearings import Hope, position_of
from attention_nodes.relevance.panorama import Panorama, head_pose, limited

_DEAD_BAND = math.radians(1.0)  # a smaller turn, of the head or of the way to an object, counts as none
_DWELL_S, _DWELL_FRAMES = 0.8, 10  # of a steady view: enough to visit its tiles, and longer than a head's delay
_LONGEST_DWELL_S = 4.0  # the view from a robot that drives is never steady
_LOST_DWELL_S = 0.5  # an object that was just held is known by its own views, and found sooner
_FURTHEST_COAST = 0.25  # of the image's shorter side, so that the place where it was last seen stays well in view
_LOST_S = 5.0  # time constant of where a held object has mostly been, and of what is known of a lost one
_STALE_S = 30.0  # after which a view is worth as much as if it had never been seen
_ANYWHERE = 0.2  # the weight of all directions together, beside the chances of places


def _furthest_coast(frame: Frame) -> float:
    return _FURTHEST_COAST * min(frame.width, frame.height) / frame.calibration.fx


class Gaze:
    """Keeps its aim in the frame of `head_pose`."""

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
        relevance: Callable[[], tuple[Panorama, Sequence[Hope]]],
        now_s: float,
    ) -> Position | None:
        """`relevance` is asked only when a new aim is needed. `now_s` is by its panorama's clock."""
        episode = frame.epoch, task_id, frame.fixed_frame, bool(frame.calibration.fx)
        is_new, self._episode = self._episode != episode, episode
        if is_new and self.track_id not in {one.id for one in tracks}:
            self.track_id = 0
        chosen = self._choose(frame, tracks, requested)
        if not frame.calibration.fx:
            return None
        pose = head_pose(frame)
        if is_new:
            self._aim_at(transformed(pose, np.array([0, 0, self._range])), frame, pose)
            self._seen_at = self._usual = self._aim
            self._heading, self._lost_s, self._has_just_lost, self._begun_s = np.zeros(3), -math.inf, False, now_s
        if pose[:3, 2] @ self._steady_axis < math.cos(_DEAD_BAND):
            self._steady_since, self._steady_axis = frame, pose[:3, 2]
        if chosen:
            self._follow(chosen, frame, pose)
        elif self.state is TrackState.SEARCHING and (self._has_just_lost or self._has_dwelt(frame)):
            self._lost_s, self._has_just_lost = frame.age_s if self._has_just_lost else self._lost_s, False
            self._aim_at(self._best_aim(frame, pose, *relevance(), now_s), frame, pose)
        # The base may have turned since the aim was taken.
        return position_of(pose[:3, 3] + limited(self._aim - pose[:3, 3], frame, self._settings), frame)

    def _choose(self, frame: Frame, tracks: Sequence[Track], requested: Collection[int]) -> Track | None:
        """Only something that was asked for, or is more relevant, takes the gaze from what it is on."""
        able = [
            one for one in tracks if one.state is TrackState.TRACKING or (one.id == self.track_id and one.state.is_near)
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
        self._aim, self._aimed_s = point, frame.age_s
        self._steady_since, self._steady_axis = frame, pose[:3, 2]

    def _has_dwelt(self, frame: Frame) -> bool:
        since, dwell_s = self._steady_since, _LOST_DWELL_S if frame.age_s - self._lost_s < _LOST_S else _DWELL_S
        steady = frame.age_s - since.age_s >= dwell_s and frame.number - since.number >= _DWELL_FRAMES
        return steady or frame.age_s - self._aimed_s >= _LONGEST_DWELL_S

    def _follow(self, track: Track, frame: Frame, pose: Array) -> None:
        if track.position:
            point = np.array(track.position[:3]) if frame.pose else transformed(pose, np.array(track.position[:3]))
        else:
            point = transformed(pose, np.array(track.bearing) * self._range)
        distance = np.linalg.norm(point - pose[:3, 3])
        if track.state is TrackState.TRACKING:
            kept = math.exp((self._aimed_s - frame.age_s) / _LOST_S)
            self._seen_at, self._usual = point, point + kept * (self._usual - point)
        elif (away := np.linalg.norm(point - self._seen_at)) > (most := _furthest_coast(frame) * distance):
            point = self._seen_at + (point - self._seen_at) * most / away
        self._heading, self._has_just_lost = point - self._seen_at, True
        self._aim_at(self._aim if np.linalg.norm(point - self._aim) < _DEAD_BAND * distance else point, frame, pose)

    def _best_aim(self, frame: Frame, pose: Array, panorama: Panorama, hopes: Sequence[Hope], now_s: float) -> Array:
        """Inhibition of return: a view regains its worth with time, at first slowly, so that others get their turn."""
        eye = pose[:3, 3]
        panorama.pass_over(limited(self._aim - eye, frame, self._settings), now_s)
        ages_s = now_s - np.where((looked_s := panorama.looked_s()) >= self._begun_s, looked_s, -np.inf)
        stale, stale_for_the_lost = (np.minimum(ages_s / one, 1) ** 3 for one in (_STALE_S, _LOST_S))
        places = [one.chance * panorama.around(one.point - eye, 0) * (1 if one.is_new else stale) for one in hopes]
        chances = sum(places, _ANYWHERE * panorama.background(frame) * stale)
        if (lately := math.exp((self._lost_s - frame.age_s) / _LOST_S)) > 0:
            chances = chances + lately * self._map_of_the_lost(panorama, eye) * stale_for_the_lost
        view = next(panorama.aims(chances, frame))
        shares = [own[view.cells].sum() / (view.chance or 1) for own in places]
        return (
            hopes[int(np.argmax(shares))].point if max(shares, default=0) > 0.5 else eye + self._range * view.direction
        )

    def _map_of_the_lost(self, panorama: Panorama, eye: Array) -> Array:
        """It is about a view further on the way that it went, or else around where it has mostly been."""
        last, spread = self._seen_at - eye, float(panorama.half_view.mean())
        way, distance = float(np.linalg.norm(self._heading)), float(np.linalg.norm(last))
        onward = last + self._heading * (2 * spread * distance / way if way > _DEAD_BAND * distance else 0.0)
        return np.asarray((panorama.around(onward, spread) + panorama.around(self._usual - eye, 1.5 * spread)) / 2)
