"""The working-memory stage (Navalpakkam and Itti 2005, sections 3 and 4): sightings in, detections and feedback out."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from attention_nodes.errors import AttentionError
from attention_nodes.geometry import NO_BOX, Box
from attention_nodes.images import Array
from attention_nodes.memory.tracks import Tracks
from attention_nodes.messages import Feedback, Frame, Report, Sightings, Targets
from attention_nodes.relevance_map import NO_PLACES, carried, marked, rendered
from attention_nodes.results import Fixation, Outcome
from attention_nodes.task import Keyword, Task, checked_box, checked_keywords

_IRRELEVANT = 0.5
_UNRECOGNISED = 0.7  # it may yet be the target, badly framed


class WorkingMemory:
    def __init__(self, standing: Task | None = None) -> None:
        self._standing = self._current = standing or Task()
        self._last_task_id = self._standing.id
        self._tracks = Tracks()
        self._frame: Frame | None = None
        self._places = NO_PLACES

    @property
    def targets(self) -> Targets:
        return Targets(self._current, self._standing)

    def set_task(self, keywords: Iterable[Keyword], region: Box | None, known: Collection[str]) -> Task:
        """The standing order. During an errand it waits its turn."""
        self.restore(self._new_task(keywords, region, known))
        return self._standing

    def restore(self, standing: Task) -> None:
        self._standing, self._last_task_id = standing, max(self._last_task_id, standing.id)
        if not self._current.errand:
            self._switch_to(standing)

    def start_errand(self, keywords: Iterable[Keyword], region: Box | None, known: Collection[str]) -> Task:
        task = self._new_task(keywords, region, known)
        if not task.keywords:
            raise AttentionError("there is nothing to find; give at least one keyword")
        self._switch_to(replace(task, errand=True))
        return self._current

    def end_errand(self) -> None:
        self._switch_to(self._standing)

    def observe(self, sightings: Sightings) -> tuple[Report, Feedback]:
        frame, task = sightings.frame, self._current
        if self._frame and self._frame.epoch == frame.epoch:
            self._tracks.move(*frame.motion_since(self._frame))
            self._places = carried(self._places, self._frame, frame)
        else:
            self._tracks.clear()
            self._places = NO_PLACES
        self._frame = frame
        self._tracks.update(sightings, task)
        if task.keywords:
            new = [(*fixation.box, self._relevance(fixation)) for fixation in reversed(sightings.fixations)]
            self._places = marked(self._places, np.reshape(new, (-1, 5)))
        report = Report(frame, sightings.task_id, self._tracks.detections(frame, task))
        return report, Feedback(frame, task.id, self._places, self._tracks.revisits())

    def relevance_map(self, frame: Frame) -> Array:
        return rendered(self._places, self._current.region, frame)

    def _new_task(self, keywords: Iterable[Keyword], region: Box | None, known: Collection[str]) -> Task:
        checked = checked_keywords(keywords, known), NO_BOX if region is None else checked_box(region, "region")
        self._last_task_id += 1
        return Task(self._last_task_id, *checked)

    def _switch_to(self, task: Task) -> None:
        self._current, self._places = task, NO_PLACES

    def _relevance(self, fixation: Fixation) -> float:
        if fixation.outcome is Outcome.UNKNOWN:
            return _UNRECOGNISED
        return self._current.relevance(fixation.label) or _IRRELEVANT
