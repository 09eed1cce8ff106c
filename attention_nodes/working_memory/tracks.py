"""Following what may be a target from frame to frame, until checks confirm it or it has gone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import (
    Box,
    box_around,
    centre,
    clipped,
    contains,
    same_object,
    same_object_pairs,
    side,
)
from attention_nodes.core.messages import Revisit, Sighting, Sightings
from attention_nodes.core.model import LEAD_SCORE
from attention_nodes.core.optics import bearing
from attention_nodes.core.results import Detection
from attention_nodes.core.task import Task

_MISSES_TO_HIDE = 2
_MISSES_TO_END = 6  # longer than hiding, so that an object keeps its id through a brief occlusion
_FRAMES_UNEXAMINED = 60  # ends a track whose revisits never come back
_RECHECK_FRAMES, _DOUBTFUL_RECHECK_FRAMES = 12, 4
_DOUBTFUL = 0.5  # of the threshold
_HOLDING = 0.7  # of the threshold: once confirmed, a track is not dropped for a slightly worse view
_CHANGED = 0.3  # a screening score this much above or below the last shows something else
_SCREENING_FADE = 0.95
_MOST_TRACKS = 64
_IN_VIEW = 0.97


@dataclass
class _Track:
    id: int
    label: str
    box: Box
    seen_ns: int
    screening_score: float = 0.0
    salience: float = 0.0
    score: float = 0.0  # a running mean over checks
    checks: int = 0
    sightings: int = 0
    confirmed: bool = False
    reported: bool = False  # it has been confirmed, so its id is worth keeping through a bad check
    misses: int = 0
    frames_waited: int = 0
    frames_unchecked: int = 0
    changed: bool = False
    depth: float = 0.0  # at the last sighting

    def see(self, sighting: Sighting, frame: Frame, threshold: float) -> None:
        # Until it is confirmed it keeps its best framing, so that the check gets a fair view.
        better = sighting.checked or sighting.score >= self.screening_score
        if sighting.checked:
            self.score = (self.score + sighting.score) / 2 if self.checks and not self.changed else sighting.score
            self.checks, self.frames_unchecked, self.changed = self.checks + 1, 0, False
        elif self.confirmed:
            self.changed |= self.screening_score - sighting.score > _CHANGED
            self.screening_score = (self.screening_score + sighting.score) / 2
        else:
            self.changed |= bool(self.checks) and sighting.score - self.screening_score > _CHANGED
            self.screening_score = max(sighting.score, _SCREENING_FADE * self.screening_score)
        if not sighting.checked or sighting.score >= min(LEAD_SCORE, threshold):
            if self.confirmed:
                self._follow(sighting.box, frame)
            elif better:
                self.box = sighting.box
            self.salience, self.depth = max(sighting.salience, 0.99 * self.salience), sighting.depth
            self.sightings, self.seen_ns, self.misses, self.frames_waited = self.sightings + 1, frame.stamp_ns, 0, 0
        needed = threshold * (_HOLDING if self.confirmed else 1)
        self.confirmed = bool(self.checks) and self.score >= needed and self.sightings > 1
        self.reported |= self.confirmed

    def _follow(self, box: Box, frame: Frame) -> None:
        # A box fitted to the visible part of an object that the camera is turning from would slide onto its neighbour.
        if side(clipped(self.box, frame.width, frame.height)) > _IN_VIEW * side(self.box):
            width, height = (self.box.width + box.width) / 2, (self.box.height + box.height) / 2
            self.box = clipped(box_around(*centre(box), width, height), frame.width, frame.height)

    def check_urgency(self, threshold: float) -> float:
        """0 if no check is due. The unchecked come first, by their promise."""
        if not self.checks or self.changed:
            return 1 + self.screening_score
        doubtful = not self.confirmed and self.score > _DOUBTFUL * threshold
        overdue = self.frames_unchecked - (_DOUBTFUL_RECHECK_FRAMES if doubtful else _RECHECK_FRAMES)
        worthwhile = self.confirmed or doubtful or self.frames_waited < 2
        return min(1 + self.score / 2 + overdue / 100, 2) if overdue >= 0 and worthwhile else 0.0


class Tracks:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self.last_id = 0
        self._threshold = 0.0

    def clear(self) -> None:
        self._tracks = []

    @property
    def ids(self) -> set[int]:
        return {track.id for track in self._tracks}

    def move(self, earlier: Frame, frame: Frame) -> None:
        boxes = frame.propagated([one.box for one in self._tracks], earlier, [one.depth for one in self._tracks])
        for track, box in zip(self._tracks, boxes.tolist(), strict=True):
            track.box = Box(*box)

    def update(self, sightings: Sightings, task: Task) -> None:
        frame, self._threshold = sightings.frame, sightings.threshold
        for track in self._tracks:
            # A miss counts only where salience looked. A sighting below undoes it.
            examined = track.id in sightings.examined
            track.misses += examined
            track.frames_waited = 0 if examined else track.frames_waited + 1
            track.frames_unchecked += 1
        unseen = self.ids
        for sighting in sorted(sightings.sightings, key=lambda one: (not one.checked, not one.track_id, -one.score)):
            if frame.still:
                self._add_to_still(sighting, frame)
            elif (own := self._track_of(sighting, unseen, frame)) and own.id in unseen:
                unseen.remove(own.id)
                own.see(sighting, frame, self._threshold)
        self._tracks.sort(key=lambda track: (not track.reported, track.id))
        labels = np.array([track.label for track in self._tracks])
        twins = np.tril(same_object_pairs([track.box for track in self._tracks]) & (labels[:, None] == labels), -1)
        self._tracks = [
            track
            for track, has_older_twin in zip(self._tracks, twins.any(axis=1), strict=True)
            if task.wants(track.label, track.box, frame)
            and contains(frame.view, *centre(track.box))
            and (frame.still or track.misses < (_MISSES_TO_END if track.reported else 1))
            and (frame.still or track.frames_waited < _FRAMES_UNEXAMINED)
            and not has_older_twin
        ]

    def _new(self, sighting: Sighting, frame: Frame) -> _Track:
        self.last_id += 1
        self._tracks.append(_Track(self.last_id, sighting.label, sighting.box, frame.stamp_ns))
        return self._tracks[-1]

    def _add_to_still(self, sighting: Sighting, frame: Frame) -> None:
        if sighting.checked and sighting.score >= self._threshold:
            same = (track for track in self._tracks if _same(track, sighting.label, sighting.box))
            track = next(same, None) or self._new(sighting, frame)
            if sighting.score >= track.score:
                track.box, track.score, track.depth, track.confirmed = (
                    sighting.box,
                    sighting.score,
                    sighting.depth,
                    True,
                )

    def _track_of(self, sighting: Sighting, unseen: set[int], frame: Frame) -> _Track | None:
        revisited = next((track for track in self._tracks if track.id == sighting.track_id), None)
        if revisited and revisited.label == sighting.label:
            return revisited
        if revisited:  # the check has named another target
            revisited.see(Sighting(revisited.label, sighting.box, 0.0, 0.0, revisited.id, True), frame, self._threshold)
        if track := next((one for one in self._tracks if _same(one, sighting.label, sighting.box)), None):
            return track
        if sighting.score < min(LEAD_SCORE, self._threshold):
            return None
        if len(self._tracks) >= _MOST_TRACKS:
            weakest = min(self._tracks, key=lambda one: (one.confirmed, one.reported, one.score, one.screening_score))
            if weakest.confirmed:
                return None
            self._tracks.remove(weakest)
        unseen.add((track := self._new(sighting, frame)).id)
        return track

    def detections(self, frame: Frame, task: Task) -> tuple[Detection, ...]:
        """The most relevant first, and among equals the surest."""
        detections = [
            Detection(
                id=track.id,
                label=track.label,
                score=track.score,
                box=clipped(track.box, frame.width, frame.height),
                relevance=task.relevance(track.label),
                last_seen_ns=track.seen_ns,
                bearing=bearing(frame.calibration, *centre(track.box)),
                position=frame.position(track.box, track.depth),
            )
            for track in self._tracks
            if track.confirmed and track.misses < _MISSES_TO_HIDE
        ]
        return tuple(sorted(detections, key=lambda detection: (-detection.relevance, -detection.score)))

    def revisits(self) -> tuple[Revisit, ...]:
        """The two that most need a check, and then the confirmed ones, the longest waiting first."""
        by_urgency = sorted(self._tracks, key=lambda track: -track.check_urgency(self._threshold))
        due = [track for track in by_urgency[:2] if track.check_urgency(self._threshold)]
        held = [track for track in self._tracks if track.confirmed or track.score >= self._threshold > 0]
        waiting = [track for track in sorted(held, key=lambda one: -one.frames_waited) if track not in due]
        return tuple(
            Revisit(
                one.id, one.label, one.box, one.salience, one.score if one.confirmed else 0.0, one in due, one.depth
            )
            for one in due + waiting
        )


def _same(track: _Track, label: str, box: Box) -> bool:
    return track.label == label and same_object(track.box, box)
