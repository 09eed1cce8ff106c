"""What is known of a stream's scene: the object map, the task-relevance map, and the gaze."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import centre, clipped
from attention_nodes.core.messages import Feedback, Followed, Held, Observations, Report
from attention_nodes.core.optics import Position, Vector, bearing
from attention_nodes.core.results import Fixation, Outcome, Track, TrackState, plain_detection
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN, Task
from attention_nodes.object_map.map import ObjectMap
from attention_nodes.object_map.mapping import Mapper
from attention_nodes.object_map.sight import Sight
from attention_nodes.working_memory.gaze import Gaze
from attention_nodes.working_memory.marks import Marks

_VELOCITY_S = 0.2  # time constant; depth is noisy


class Scene:
    def __init__(self, settings: Settings) -> None:
        self.marks, self.mapper, self._gaze = Marks(), Mapper(ObjectMap(settings)), Gaze(settings)
        self._latest: Report | None = None
        self._most_salient: Fixation | None = None

    def id_of(self, handle: int) -> int:
        """The id that users see, for a track that following has just begun."""
        return self.mapper.ids.setdefault(handle, self.mapper.map.new_id())

    def handle_of(self, track_id: int) -> int:
        """Undoes `id_of`; 0 if there is no such track."""
        return next((handle for handle, own in self.mapper.ids.items() if own == track_id), 0)

    def observe(self, batch: Observations, task: Task) -> Feedback:
        if batch.inventory:
            self.mapper.take_inventory(batch.inventory)
        if batch.source is Source.SEARCH:
            self._most_salient = next(iter(batch.fixations), None)
        if batch.source is Source.SEARCH or batch.task_id == task.id:
            self.marks.observe(batch, task)
        return Feedback(self.marks.frame, task.id, self.marks.rows)

    def report(
        self, followed: Followed, task: Task, taught: Collection[str], remembered: Iterable[tuple[int, Position]]
    ) -> Report:
        """The map hears of all that is held. The task's tracks come by relevance, and then the surest first."""
        frame, mapper = followed.frame, self.mapper
        # Following may not have heard of a new task yet, or of an object that has been forgotten.
        held = [one for one in followed.tracks if one.requested or task.target(one.label)]
        held.sort(key=lambda one: (one.state is not TrackState.TRACKING, -task.relevance(one.label), -one.score))
        tracks = {one.id: self._track(one, frame, task) for one in held}
        sights = {
            one.id: Sight(plain_detection(tracks[one.id]), frame, one.depth, one.portrait, one.label in taught)
            for one in held
            if one.state is TrackState.TRACKING
            and not one.corrected
            and (one.label in taught or task.target(one.label))
        }
        mapper.follow(frame, held, sights)
        if followed.overview:
            mapper.verify(followed.overview)
        wanted = [one for one in held if one.id in mapper.ids and _is_wanted(one, task, frame)]
        tracks = {one.id: replace(tracks[one.id], id=mapper.ids[one.id]) for one in wanted}
        requested = {tracks[one.id].id for one in wanted if one.requested}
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
            id=held.id,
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
    is_there = held.state is not TrackState.TRACKING or task.wants(held.label, held.box, frame)
    return held.requested or (is_there and task.admits(held.label, held.instance))


def held_fixations(report: Report) -> list[Fixation]:
    """In a frame that is not searched, attention is on what it holds."""
    return [
        Fixation(
            *centre(one.box), one.box, one.label, Outcome.FOUND, one.label, one.score, "", 0.0, 0.0, 0.0, one.bearing
        )
        for one in report.detections
        if one.label != UNKNOWN
    ]


def why_unsaved(frame: Frame, stable_frame: str) -> str:
    """Why what this frame shows cannot go into the lasting map that was asked for; empty if it can."""
    if not stable_frame or (frame.fixed_frame == stable_frame and frame.typical_depth):
        return ""
    cause = (
        f"the poses are in {frame.fixed_frame!r}"
        if frame.fixed_frame not in ("", stable_frame)
        else "a frame lacks depth or a pose"
    )
    return f"{cause}, so what is seen gets no lasting place; give depth, and poses in the stable frame {stable_frame!r}"
