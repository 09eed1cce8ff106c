"""What is known of the scene: one object map, and for each camera its tracks and the marks of its fixations."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import centre, clipped
from attention_nodes.core.messages import Feedback, Followed, Held, Observations, Portrait, Report
from attention_nodes.core.optics import Vector, bearing
from attention_nodes.core.portraits import discreet
from attention_nodes.core.results import Detection, Fixation, Outcome, Track, TrackState, plain_detection
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN, Task
from attention_nodes.object_map.map import ObjectMap
from attention_nodes.object_map.mapping import Mapper
from attention_nodes.object_map.sight import Sight
from attention_nodes.working_memory.answering import Answering, Finds, PartFind, PhraseOf
from attention_nodes.working_memory.marks import Marks

_VELOCITY_S = 0.2  # time constant; depth is noisy


class Scene:
    def __init__(self, settings: Settings, is_animate: Callable[[str], bool], phrase_of: PhraseOf) -> None:
        self.mapper, self._is_animate = Mapper(ObjectMap(settings)), is_animate
        self.answering, self.latest = Answering(phrase_of), Frame(0, "", 0, 0)
        # These are by camera.
        self._portraits = defaultdict[int, dict[int, Portrait]](dict)  # the last of each track that a phrase needs
        self.marks = defaultdict[int, Marks](Marks)
        self._tracks = defaultdict[int, dict[int, Track]](dict)  # of its last report
        self.most_salient: dict[int, Fixation | None] = {}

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
            self.most_salient[camera] = next(iter(batch.fixations), None)
        if batch.source is Source.SEARCH or batch.task_id == task.id:
            marks.observe(batch, task)
        return Feedback(replace(marks.frame, camera=camera), task.id, marks.rows)

    def report(self, followed: Followed, task: Task, taught: Collection[str]) -> Report:
        """The map hears of all that is held. The task's tracks come by relevance, and then the surest first."""
        frame, mapper, self.latest = followed.frame, self.mapper, followed.frame
        # Following may not have heard of a new task yet, or of an object that has been forgotten.
        held = [one for one in followed.tracks if one.requested or _has_label(one, task)]
        held.sort(key=lambda one: (one.state is not TrackState.TRACKING, -task.relevance(one.label), -one.score))
        tracks = {one.id: self._track(one, frame, task) for one in held}
        sights = {
            one.id: Sight(
                plain_detection(tracks[one.id]),
                frame,
                one.depth,
                self._portrait(one, followed.tracks),
                one.label in taught,
                detected=one.source is Source.DETECTOR,
                frame_jpeg=followed.frame_jpeg,
            )
            for one in held
            if one.state is TrackState.TRACKING and not one.corrected and (one.label in taught or _has_label(one, task))
        }
        mapper.follow(frame, held, sights)
        if followed.overview:
            mapper.verify(followed.overview)
        held = [one for one in held if one.id in mapper.ids]
        self._tracks[frame.camera] = tracks = {one.id: replace(tracks[one.id], id=mapper.ids[one.id]) for one in held}
        wanted = [one for one in held if _is_wanted(one, task, frame)]
        reported: dict[int | tuple[int, str], Track] = {one.id: tracks[one.id] for one in wanted}
        covered = [reported.pop(handle) for handle in _covered(wanted, mapper.ids)]
        if answers := dict(self._answers(held, task, frame)):
            reported = dict(sorted((reported | answers).items(), key=lambda pair: _precedence(pair[1])))
        unheard = followed.unheard and task.needs(Source.DETECTOR)
        return Report(
            frame, followed.task_id, _seen(reported.values()), tracks=reported, unheard=unheard, covered=_seen(covered)
        )

    def _answers(self, held: Sequence[Held], task: Task, frame: Frame) -> Iterator[tuple[tuple[int, str], Track]]:
        """The tracks that answer the task's phrases, each under that phrase's label too."""
        if not (phrases := task.phrases):
            return
        tracks, before = self._tracks[frame.camera], self._portraits[frame.camera]
        parts = [one for one in held if one.state is not TrackState.LOST and not one.corrected]
        portraits = {one.id: portrait for one in parts if (portrait := one.portrait or before.get(one.id))}
        self._portraits[frame.camera] = portraits
        own = [
            PartFind(tracks[one.id], one.depth, portraits.get(one.id), one.state is TrackState.TRACKING)
            for one in parts
        ]
        every = (one for camera in self.mapper.cameras for one in self._tracks[camera].values())
        finds, ids = Finds(own, task, frame), {one.id for one in every if one.state is not TrackState.LOST}
        for phrase in phrases:
            for handle in (parts[row].id for row in self.answering.answers(phrase.name, finds, ids)):
                yield (handle, phrase.name), replace(tracks[handle], label=phrase.name, relevance=phrase.relevance)

    def _portrait(self, held: Held, others: Sequence[Held]) -> Portrait | None:
        if not held.portrait or self._is_animate(held.label):
            return held.portrait
        in_view = (one for one in others if one.state is TrackState.TRACKING or one.state.is_near)
        return discreet(held.portrait, held.box, [one.box for one in in_view if self._is_animate(one.label)])

    def _track(self, held: Held, frame: Frame, task: Task) -> Track:
        seen = held.state is TrackState.TRACKING
        box = clipped(held.box, frame.width, frame.height) if seen else held.box
        position, velocity = frame.position(box, held.depth), None
        before = self._tracks[frame.camera].get(held.id)
        if before and before.position and not seen and not held.state.is_near and frame.pose:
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
            source=held.source.name.lower(),
        )


def _precedence(one: Track) -> tuple[bool, float, float]:
    return one.state is not TrackState.TRACKING, -one.relevance, -one.score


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
    is_hidden = held.source is not Source.DETECTOR and held.state is not TrackState.TRACKING
    is_there = task.answers_with(held.label) if is_hidden else task.shows(held.label, held.box, frame)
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
