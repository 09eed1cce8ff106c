"""What is known of the scene: one object map, and for each camera a task-relevance map and a gaze."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import centre, clipped, same_object
from attention_nodes.core.messages import Feedback, Followed, Held, Observations, Portrait, Report
from attention_nodes.core.optics import Position, Vector, bearing
from attention_nodes.core.results import Detection, Fixation, Outcome, Track, TrackState, plain_detection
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
    def __init__(self, settings: Settings, is_animate: Callable[[str], bool]) -> None:
        self.mapper, self._is_animate = Mapper(ObjectMap(settings)), is_animate
        # These are by camera.
        self.marks, self._gazes = defaultdict[int, Marks](Marks), defaultdict[int, Gaze](partial(Gaze, settings))
        self._tracks = defaultdict[int, dict[int, Track]](dict)  # of its last report
        self._most_salient: dict[int, Fixation | None] = {}

    def id_of(self, handle: int) -> int:
        """The id that users see, for a track that following has just begun."""
        return self.mapper.ids.setdefault(handle, self.mapper.map.new_id())

    def handles_of(self, track_id: int) -> list[int]:
        """Undoes `id_of`. Several cameras or sources may hold the thing, and one that reports it comes first."""
        reported = (self._tracks[camera].items() for camera in self.mapper.cameras)
        seen = {handle for own in reported for handle, one in own if one.state is TrackState.TRACKING}
        return sorted((one for one, own in self.mapper.ids.items() if own == track_id), key=lambda one: one not in seen)

    def observe(self, batch: Observations, task: Task) -> Feedback:
        if batch.inventory:
            self.mapper.take_inventory(batch.inventory)
        marks = self.marks[camera := batch.frame.camera]
        if batch.source is Source.SEARCH:
            self._most_salient[camera] = next(iter(batch.fixations), None)
        if batch.source is Source.SEARCH or batch.task_id == task.id:
            marks.observe(batch, task)
        return Feedback(replace(marks.frame, camera=camera), task.id, marks.rows)

    def report(
        self, followed: Followed, task: Task, taught: Collection[str], remembered: Iterable[tuple[int, Position]]
    ) -> Report:
        """The map hears of all that is held. The task's tracks come by relevance, and then the surest first."""
        frame, mapper = followed.frame, self.mapper
        # Following may not have heard of a new task yet, or of an object that has been forgotten.
        held = [one for one in followed.tracks if one.requested or _has_label(one, task)]
        held.sort(key=lambda one: (one.state is not TrackState.TRACKING, -task.relevance(one.label), -one.score))
        tracks = {one.id: self._track(one, frame, task) for one in held}
        sights = {
            one.id: Sight(
                plain_detection(tracks[one.id]), frame, one.depth, self._portrait(one, held), one.label in taught
            )
            for one in held
            if one.state is TrackState.TRACKING and not one.corrected and (one.label in taught or _has_label(one, task))
        }
        mapper.follow(frame, held, sights)
        if followed.overview:
            mapper.verify(followed.overview)
        wanted = [one for one in held if one.id in mapper.ids and _is_wanted(one, task, frame)]
        tracks = {one.id: replace(tracks[one.id], id=mapper.ids[one.id]) for one in wanted}
        covered = [tracks.pop(handle) for handle in _covered(wanted, mapper.ids)]
        requested = {tracks[one.id].id for one in wanted if one.requested}
        distraction, gaze = None if task.keywords else self._most_salient.get(frame.camera), self._gazes[frame.camera]
        aim, self._tracks[frame.camera] = (
            gaze.step(frame, task.id, list(tracks.values()), requested, remembered, distraction),
            tracks,
        )
        own = _seen(tracks.values()), aim, tracks, gaze.state, gaze.track_id
        return Report(frame, followed.task_id, *own, followed.unheard, _seen(covered))

    def _portrait(self, held: Held, others: Sequence[Held]) -> Portrait | None:
        """The map keeps no lasting picture of a person or an animal, so nor must that of their chair show one."""
        if not held.portrait or self._is_animate(held.label):
            return held.portrait
        near = (one for one in others if one.state is TrackState.TRACKING and same_object(one.box, held.box))
        shows_one = any(self._is_animate(one.label) for one in near)
        return replace(held.portrait, thumbnail_jpeg=b"") if shows_one else held.portrait

    def _track(self, held: Held, frame: Frame, task: Task) -> Track:
        seen = held.state is TrackState.TRACKING
        box = clipped(held.box, frame.width, frame.height) if seen else held.box
        position, velocity = frame.position(box, held.depth), None
        before = self._tracks[frame.camera].get(held.id)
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
            camera=frame.frame_id,
            state=held.state,
            velocity=(held.velocity[0], held.velocity[1]),
            age=held.age,
            linear_velocity=velocity,
        )


def _seen(tracks: Iterable[Track]) -> tuple[Detection, ...]:
    return tuple(plain_detection(one) for one in tracks if one.state is TrackState.TRACKING)


def _has_label(held: Held, task: Task) -> bool:
    """A detector's labels hold whatever the task."""
    return held.source is Source.DETECTOR or task.target(held.label) is not None


def _covered(tracks: Sequence[Held], ids: Mapping[int, int]) -> Iterator[int]:
    """The handles not to report. A detector's label gives way to a taught name or a phrase for the same thing."""
    first: dict[int, Held] = {}
    for one in sorted(tracks, key=lambda one: (one.state is not TrackState.TRACKING, one.source is Source.DETECTOR)):
        other = first.setdefault(ids[one.id], one)
        if other is not one and Source.DETECTOR in (one.source, other.source) and not one.requested:
            yield one.id


def _is_wanted(held: Held, task: Task, frame: Frame) -> bool:
    if held.source is Source.DETECTOR:
        is_there = task.shows(held.label, held.box, frame)
    else:
        is_there = held.state is not TrackState.TRACKING or task.wants(held.label, held.box, frame)
    return held.requested or (is_there and task.admits(held.label, held.instance))


def held_fixations(report: Report) -> list[Fixation]:
    """In a frame that is not searched, attention is on what it holds."""
    return [held_fixation(one) for one in report.detections if one.label != UNKNOWN]


def held_fixation(one: Detection) -> Fixation:
    scores = one.label, one.score, "", 0.0
    return Fixation(
        *centre(one.box), one.box, one.label, Outcome.FOUND, *scores, 0.0, one.relevance * one.score, one.bearing
    )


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
