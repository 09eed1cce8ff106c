"""What a still's fixations have come to: its scanpath, its marks and its finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import centre, overlaps, same_object
from attention_nodes.core.messages import Candidate, Feedback, Observation, Observations, Verdict
from attention_nodes.core.optics import CameraState, bearing
from attention_nodes.core.results import Detection, Fixation, Outcome
from attention_nodes.core.scores import doubted
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN, Task
from attention_nodes.working_memory.marks import Marks
from attention_nodes.working_memory.scene import held_fixation

_ONE_THING = 0.5  # the overlap of two sources' boxes


class Still:
    def __init__(self, frame: Frame, task: Task) -> None:
        self._frame, self._task, self.marks, self.scanpath = frame, task, Marks(), list[Fixation]()
        self._finds: dict[int, Observation] = {}  # by id
        self._last_id = 0
        self._detected: list[Observation] = []

    @property
    def feedback(self) -> Feedback:
        return Feedback(self._frame, self._task.id, self.marks.rows)

    def unexplained(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Those that are not on a find of their target."""
        finds = self._finds.values()
        return [
            one
            for one in candidates
            if not any(old.label == one.target and same_object(old.box, one.box) for old in finds)
        ]

    def add(self, batch: Observations) -> None:
        self.marks.observe(batch, task := self._task)
        self.scanpath += batch.fixations
        for new in sorted(batch.observations, key=lambda one: -one.score):
            if new.verdict is Verdict.CHECKED and new.score >= batch.threshold and task.admits(new.label, new.instance):
                key = next((key for key, old in self._finds.items() if _same(old, new)), self._last_id + 1)
                self._last_id = max(key, self._last_id)
                if new.score >= self._finds.get(key, new).score:
                    self._finds[key] = new
        # A better box may have come to cover an older find.
        self._finds = {
            key: one
            for key, one in self._finds.items()
            if task.wants(one.label, one.box, batch.frame)
            and not any(other < key and _same(old, one) for other, old in self._finds.items())
            and not any(
                task.stands_for(old.label, one.label) and same_object(old.box, one.box) for old in self._finds.values()
            )
        }

    def add_detected(self, batch: Observations, camera: CameraState) -> list[Candidate]:
        """A detector's boxes. Returns those that are of taught objects, for a check to say which instance each is."""
        frame, task = self._frame, self._task
        wanted = (one for one in batch.observations if one.score >= batch.threshold)
        wanted = (one for one in wanted if task.shows(one.label, one.box, frame))
        self._detected = [replace(one, depth=camera.depth_within(one.box, frame.width)) for one in wanted]
        self.add(replace(batch, observations=(), fixations=tuple(map(held_fixation, self.detections()))))
        return [
            Candidate(*centre(one.box), one.box, 0.5, one.label, check_due=True, depth=one.depth)
            for one in self._detected
            if (target := task.target(one.label)) and target.taught
        ]

    def doubt_repeats(self, threshold: float) -> None:
        """Among the search's finds, which were checked one by one."""
        best: dict[str, float] = {}
        for key, one in sorted(self._finds.items(), key=lambda item: -item[1].log_odds):
            if (target := self._task.target(one.label)) and target.source is Source.SEARCH:
                one = replace(one, log_odds=doubted(one.log_odds, best.setdefault(one.label, one.log_odds)))
                self._finds[key] = one
                if one.score < threshold:
                    del self._finds[key]
                    self.scanpath = [_unnamed(other, one) for other in self.scanpath]

    def detections(self) -> list[Detection]:
        """The most relevant first, and among equals the surest."""
        frame, task = self._frame, self._task
        found = [
            Detection(
                id=key,
                label=one.label,
                score=one.score,
                box=one.box,
                relevance=task.relevance(one.label),
                last_seen_ns=frame.stamp_ns,
                bearing=bearing(frame.calibration, *centre(one.box)),
                position=frame.position(one.box, one.depth),
                instance=one.instance or None,
                camera=frame.frame_id,
            )
            for key, one in self._with_detected().items()
        ]
        return sorted(found, key=lambda one: (-one.relevance, -one.score))

    def _with_detected(self) -> dict[int, Observation]:
        """A detector's box gives way to a taught name or a phrase for the same thing."""
        finds = dict(self._finds)
        for key, one in enumerate(self._detected, start=self._last_id + 1):
            is_named = (overlaps(one.box, [other.box for other in self._finds.values()]) > _ONE_THING).any()
            if not is_named and self._task.admits(one.label, ""):
                finds[key] = one
        return finds


def _unnamed(fixation: Fixation, dropped: Observation) -> Fixation:
    on_it = fixation.label == dropped.label and same_object(fixation.box, dropped.box)
    return replace(fixation, label=UNKNOWN, outcome=Outcome.UNKNOWN, score=dropped.score) if on_it else fixation


def _same(a: Observation, b: Observation) -> bool:
    return a.label == b.label and same_object(a.box, b.box)
