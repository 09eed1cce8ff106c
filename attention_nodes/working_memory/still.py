"""What a still's fixations have come to: its scanpath, its marks and its finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import centre, overlaps, same_object
from attention_nodes.core.messages import Candidate, Feedback, Observation, Observations, Verdict
from attention_nodes.core.optics import bearing
from attention_nodes.core.portraits import portrayed
from attention_nodes.core.results import Detection, Fixation, Outcome
from attention_nodes.core.scores import doubted
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN, Task
from attention_nodes.working_memory.answering import Finds, PartFind, PhraseOf
from attention_nodes.working_memory.marks import Marks
from attention_nodes.working_memory.scene import held_fixation

_ONE_THING = 0.5  # the overlap of two sources' boxes


class Still:
    def __init__(self, shot: Shot, task: Task) -> None:
        self._shot, self._frame, self._task = shot, shot.frame, task
        self.marks, self.scanpath, self._answers = Marks(), list[Fixation](), list[Detection]()
        self._finds: dict[int, Observation] = {}  # by id
        self._last_id = 0
        self._detected: list[Observation] = []
        self._grounded: Observations | None = None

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
        self._grounded = batch if batch.source is Source.GROUNDING else self._grounded
        for new in sorted(batch.observations, key=lambda one: -one.score):
            is_needed = task.admits(new.label, new.instance) or ((target := task.target(new.label)) and target.parts)
            if self._grounded and not self._grounded.allows(new.label, new.box):
                self.scanpath = [_unnamed(other, new) for other in self.scanpath]
            elif new.verdict is Verdict.CHECKED and new.score >= batch.threshold and is_needed:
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

    def add_detected(self, batch: Observations) -> list[Candidate]:
        """A detector's boxes. Returns those that are of taught objects, for a check to say which instance each is."""
        (frame, _, camera), task = self._shot, self._task
        wanted = (one for one in batch.observations if one.score >= batch.threshold)
        wanted = (
            one for one in wanted if task.shows(one.label, one.box, frame) or task.wants(one.label, one.box, frame)
        )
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

    def answer_phrases(self, phrase_of: PhraseOf) -> None:
        """Once all has been found."""
        (frame, pyramid, camera), task = self._shot, self._task
        own = sorted((self._finds | self._numbered_detected()).items(), key=lambda pair: -pair[1].score)
        parts = [
            PartFind(self._detection(key, one), one.depth, portrayed(one.box, frame, pyramid[0], camera))
            for key, one in own
            if (target := task.target(one.label)) and target.parts
        ]
        finds = Finds(parts, task, frame)
        for target in task.phrases:
            phrase = phrase_of(target.name)
            rows = finds.chosen(target.name, phrase, finds.meeting(target.name, phrase))
            self._answers += [replace(parts[row].found, label=target.name, relevance=target.relevance) for row in rows]
        if self._answers:
            fixations = tuple(map(held_fixation, self._answers))
            self.marks.observe(Observations(Source.SEARCH, frame, task.id, 0.0, fixations=fixations), task)
            is_part = (any(one.box == found.box for found in self._answers) for one in self.scanpath)
            rest = (
                one
                for one, repeats in zip(self.scanpath, is_part, strict=True)
                if not (repeats and one.outcome is Outcome.CUE)
            )
            self.scanpath = [
                *fixations,
                *(replace(one, priority=0.0) if one.outcome is Outcome.CUE else one for one in rest),
            ]

    def detections(self) -> list[Detection]:
        """The most relevant first, and among equals the surest."""
        task, frame = self._task, self._frame

        def is_shown(one: Observation) -> bool:
            return task.shows(one.label, one.box, frame) and task.admits(one.label, one.instance)

        finds = {key: one for key, one in self._finds.items() if is_shown(one)}
        named = [one.box for one in finds.values()]
        for key, one in self._numbered_detected().items():
            # A detector's box gives way to a taught name or a phrase for the same thing.
            if is_shown(one) and not (overlaps(one.box, named) > _ONE_THING).any():
                finds[key] = one
        found = [self._detection(key, one) for key, one in finds.items()] + self._answers
        return sorted(found, key=lambda one: (-one.relevance, -one.score))

    def _numbered_detected(self) -> dict[int, Observation]:
        return dict(enumerate(self._detected, start=self._last_id + 1))

    def _detection(self, key: int, one: Observation) -> Detection:
        frame = self._frame
        where = bearing(frame.calibration, *centre(one.box)), frame.position(one.box, one.depth)
        own = key, one.label, one.score, one.box, self._task.relevance(one.label), frame.stamp_ns
        return Detection(*own, *where, one.instance or None, camera=frame.frame_id)


def _unnamed(fixation: Fixation, dropped: Observation) -> Fixation:
    on_it = fixation.label == dropped.label and same_object(fixation.box, dropped.box)
    return replace(fixation, label=UNKNOWN, outcome=Outcome.UNKNOWN, score=dropped.score) if on_it else fixation


def _same(a: Observation, b: Observation) -> bool:
    return a.label == b.label and same_object(a.box, b.box)
