"""What is known of a stream's scene: its objects under their lasting ids, the task-relevance map, and the gaze."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import centre, clipped
from attention_nodes.core.messages import Feedback, Followed, Held, Report, Sightings
from attention_nodes.core.optics import Vector, bearing
from attention_nodes.core.results import Fixation, Outcome, Track, TrackState, plain_detection
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import UNKNOWN, Task
from attention_nodes.long_term.places import Place
from attention_nodes.working_memory.gaze import Gaze
from attention_nodes.working_memory.marks import Marks
from attention_nodes.working_memory.remembered import Remembered

_VELOCITY_S = 0.2  # time constant; depth is noisy


class Scene:
    def __init__(self, settings: Settings) -> None:
        self.marks, self.remembered, self._gaze = (
            Marks(),
            Remembered(settings.remember_for, settings.stable_frame),
            Gaze(settings),
        )
        self._latest: Report | None = None
        self._ids: dict[int, int] = {}  # from following's. They count up from 1, whatever restarts.
        self._last_id = 0
        self._most_salient: Fixation | None = None

    def restore(self, places: Collection[Place]) -> None:
        """Each keeps its id, unless that has been given to something else since the start."""
        given, self._last_id = self._last_id, max([self._last_id, *(one.last.id for one in places)])

        def new_id(old: int) -> int:
            self._last_id += old <= given
            return self._last_id if old <= given else old

        self.remembered.restore(places, new_id)

    def id_of(self, own_id: int) -> int:
        """The id that users see for one of following's tracks."""
        if own_id not in self._ids:
            self._ids[own_id] = self._last_id = self._last_id + 1
        return self.remembered.id_of(self._ids[own_id])

    def own_id(self, track_id: int) -> int:
        """Undoes `id_of`; 0 if there is no such track."""
        return next((own for own in reversed(self._ids) if self.id_of(own) == track_id), 0)

    def observe(self, sightings: Sightings, task: Task, taught: Collection[str]) -> Feedback:
        self.marks.observe(sightings, task)
        self.remembered.judge_probes(sightings)
        self._most_salient = next(iter(sightings.fixations), None)
        probes = self.remembered.probes(sightings.frame, self._latest.detections if self._latest else (), taught)
        return Feedback(sightings.frame, task.id, self.marks.rows, tuple(probes))

    def report(self, followed: Followed, task: Task) -> Report:
        """Tracks are in order of relevance, and among equals the surest first."""
        frame, wanted = followed.frame, [one for one in followed.tracks if _is_wanted(one, task, followed.frame)]
        for one in wanted:
            self.id_of(one.id)
        self._ids = {one.id: self._ids[one.id] for one in wanted}
        wanted.sort(key=lambda one: (one.state is not TrackState.TRACKING, -task.relevance(one.label), -one.score))
        tracks = {one.id: self._track(one, frame, task) for one in wanted}
        taught = [
            plain_detection(one) for one in tracks.values() if one.state is TrackState.TRACKING and one.label != UNKNOWN
        ]
        self.remembered.observe(frame, taught, self._ids.values())
        for one in wanted:
            if one.thumbnail_jpeg:
                self.remembered.portray(one, self.id_of(one.id), frame)
        # A hidden track may have passed its id on, to a new one at its place.
        owners = {self.id_of(own): own for own in reversed(tracks)}
        tracks = {own: replace(one, id=self.id_of(own)) for own, one in tracks.items() if own in owners.values()}
        remembered = [
            one
            for one in self.remembered.placed(frame)
            if (own := task.target(one.label)) and not own.cue and task.admits(one.label, one.instance)
        ]
        requested = {tracks[one.id].id for one in wanted if one.requested and one.id in tracks}
        distraction = None if task.keywords else self._most_salient
        aim = self._gaze.step(frame, task.id, list(tracks.values()), requested, remembered, distraction)
        detections = tuple(plain_detection(one) for one in tracks.values() if one.state is TrackState.TRACKING)
        self._latest = Report(frame, followed.task_id, detections, aim, tracks, self._gaze.state, self._gaze.track_id)
        return self._latest

    def _track(self, held: Held, frame: Frame, task: Task) -> Track:
        seen = held.state is TrackState.TRACKING
        box = clipped(held.box, frame.width, frame.height) if seen else held.box
        position, velocity = frame.position(box, held.depth), None
        before = self._latest.tracks.get(held.id) if self._latest else None
        if before and before.position and not seen and held.state is not TrackState.COASTING and frame.pose:
            position = before.position  # its depth is stale, so a ray through its box would wander
        if position:
            velocity = Vector(0.0, 0.0, 0.0)
            if before and before.position and before.position.frame_id == position.frame_id and held.age > before.age:
                seconds, old = held.age - before.age, np.array(before.linear_velocity)
                new = np.subtract(position[:3], before.position[:3]) / seconds
                velocity = Vector(*(new + (old - new) * math.exp(-seconds / _VELOCITY_S)).tolist())
        return Track(
            id=self._ids[held.id],
            label=held.label,
            score=held.score,
            box=box,
            relevance=task.relevance(held.label),
            last_seen_ns=held.seen_ns,
            bearing=bearing(frame.calibration, *centre(box)),
            position=position,
            instance=held.instance or None,
            state=held.state,
            velocity=(held.velocity[0], held.velocity[1]),
            age=held.age,
            linear_velocity=velocity,
        )


def _is_wanted(held: Held, task: Task, frame: Frame) -> bool:
    """Following may not have heard of a new task yet."""
    if not held.requested and not task.admits(held.label, held.instance):
        return False
    if held.requested or held.state is not TrackState.TRACKING:
        return held.requested or task.target(held.label) is not None
    return task.wants(held.label, held.box, frame)


def held_fixations(report: Report) -> list[Fixation]:
    """In a frame that is not searched, attention is on what it holds."""
    return [
        Fixation(
            *centre(one.box), one.box, one.label, Outcome.FOUND, one.label, one.score, "", 0.0, 0.0, 0.0, one.bearing
        )
        for one in report.detections
        if one.label != UNKNOWN
    ]
