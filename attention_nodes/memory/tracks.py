"""Following found objects from frame to frame."""

from __future__ import annotations

from dataclasses import dataclass

from attention_nodes.geometry import Box, box_around, centre, clipped, contains, overlaps, same_place, shifted, side
from attention_nodes.messages import Frame, Revisit, Sightings
from attention_nodes.results import Detection, Fixation, Outcome
from attention_nodes.task import Task

_MISSES_TO_HIDE = 2
_MISSES_TO_END = 6  # longer than hiding, so that an object keeps its id through a brief occlusion
_FRAMES_UNEXAMINED = 60  # ends a track whose revisits never come back
_MOST_TRACKS = 64
_IN_VIEW = 0.97


@dataclass
class _Track:
    id: int
    label: str
    box: Box
    score: float
    confirmed: bool
    seen_ns: int
    misses: int = 0
    frames_waited: int = 0

    def see(self, fixation: Fixation, frame: Frame) -> None:
        # A box fitted to the visible part of an object that the camera is turning from would slide onto its neighbour.
        if side(clipped(self.box, frame.width, frame.height)) > _IN_VIEW * side(self.box):
            width, height = (self.box.width + fixation.box.width) / 2, (self.box.height + fixation.box.height) / 2
            self.box = clipped(box_around(fixation.x, fixation.y, width, height), frame.width, frame.height)
        self.score = (self.score + fixation.score) / 2
        self.confirmed, self.seen_ns, self.misses, self.frames_waited = True, frame.stamp_ns, 0, 0


class Tracks:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._last_id = 0

    def clear(self) -> None:
        self._tracks = []

    def move(self, dx: float, dy: float) -> None:
        for track in self._tracks:
            track.box = shifted(track.box, dx, dy)

    def update(self, sightings: Sightings, task: Task) -> None:
        frame = sightings.frame
        unseen = list(self._tracks)
        examined = overlaps([track.box for track in unseen], sightings.examined).max(axis=1, initial=0) > 0.4
        for track, was_examined in zip(unseen, examined.tolist(), strict=True):
            # A miss counts only where salience looked. A sighting below undoes it.
            track.misses += was_examined
            track.frames_waited = 0 if was_examined else track.frames_waited + 1
        for fixation in sightings.fixations:
            if task.wants(fixation.label, fixation.box, frame):
                self._assign(fixation, unseen, frame)
        view = Box(0, 0, frame.width, frame.height)
        self._tracks = [
            track
            for n, track in enumerate(self._tracks)
            if task.wants(track.label, track.box, frame)
            and contains(view, *centre(track.box))
            and (frame.still or track.misses < (_MISSES_TO_END if track.confirmed else 1))
            and (frame.still or track.frames_waited < _FRAMES_UNEXAMINED)
            and not any(_same(older, track.label, track.box) for older in self._tracks[:n])
        ]

    def _assign(self, fixation: Fixation, unseen: list[_Track], frame: Frame) -> None:
        matches = [track for track in self._tracks if _same(track, fixation.label, fixation.box)]
        if not matches and (frame.still or len(self._tracks) < _MOST_TRACKS):
            self._last_id += 1
            found = fixation.outcome is Outcome.FOUND
            self._tracks.append(
                _Track(self._last_id, fixation.label, fixation.box, fixation.score, found, frame.stamp_ns)
            )
        elif matches and matches[0] in unseen:
            unseen.remove(track := matches[0])
            if not frame.still:
                track.see(fixation, frame)
            elif fixation.score > track.score:
                track.box, track.score = fixation.box, fixation.score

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
            )
            for track in self._tracks
            if track.confirmed and (frame.still or track.misses < _MISSES_TO_HIDE)
        ]
        return tuple(sorted(detections, key=lambda detection: (-detection.relevance, -detection.score)))

    def revisits(self) -> tuple[Revisit, ...]:
        overdue = sorted(self._tracks, key=lambda track: (-track.frames_waited, track.confirmed))
        return tuple(Revisit(track.id, track.label, track.box) for track in overdue)


def _same(track: _Track, label: str, box: Box) -> bool:
    return track.label == label and same_place(track.box, box)
