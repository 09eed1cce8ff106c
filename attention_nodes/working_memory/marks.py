"""Writing the task-relevance map from what the fixations came to (Navalpakkam and Itti 2005, section 3)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import covered
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Observations
from attention_nodes.core.optics import pixels, transformed
from attention_nodes.core.relevance_map import NO_MARKS, marked, propagated_marks, region_mask, rendered
from attention_nodes.core.results import Detection, Fixation, Outcome
from attention_nodes.core.task import Task
from attention_nodes.long_term.experience import neighbourhood
from attention_nodes.relevance.spots import Spot

# 1 is neutral. What is known to be something else is suppressed more.
_IRRELEVANT = 0.5
_UNRECOGNISED = 0.7
_MOST_PLACES, _MARGIN_M = 8, 0.15


class Marks:
    def __init__(self) -> None:
        self.rows, self.frame = NO_MARKS, Frame(0, "", 0, 0, epoch=-1)
        self._rendered: Array | None = None

    def observe(self, batch: Observations, task: Task) -> None:
        self._add([_mark(one, task) for one in reversed(batch.fixations) if task.keywords], batch.frame)

    def show(self, spots: Sequence[Spot], frame: Frame, task: Task) -> None:
        """Places of the world, as this camera sees them. The likeliest gets half of the task's relevance above 1."""
        points = transformed(np.linalg.inv(frame.to_fixed), np.array([one.position for one in spots]))
        middles, chances = pixels(frame.calibration, points), np.array([one.chance for one in spots])
        sides = (
            2
            * frame.calibration.fx
            * np.array([one.radius + _MARGIN_M for one in spots])
            / np.maximum(points[:, 2], _MARGIN_M)
        )
        gain = max(max(one.relevance for one in task.keywords) - 1, 0) / 2
        rows = np.column_stack([middles - sides[:, None] / 2, sides, sides, 1 + gain * chances / chances.max()])
        if len(rows := rows[covered(middles, frame.view)[:, 0]][:_MOST_PLACES]):
            self._add(rows, frame)

    def _add(self, marks: Any, frame: Frame) -> None:
        new, self._rendered = np.reshape(marks, (-1, 5)), None
        if frame.epoch == self.frame.epoch and frame.number < self.frame.number:  # grounding's results come late
            new[:, :4] = self.frame.propagated(new[:, :4], frame)
        else:
            self.rows, self.frame = self._rows_in(frame), frame
        self.rows = marked(self.rows, new)

    @property
    def relevance(self) -> Array:
        """In the frame that was last searched, and apart from the task's region."""
        if self._rendered is None:
            self._rendered = rendered(self.rows, self.frame)
        return self._rendered

    def relevance_map(self, task: Task, frame: Frame, held: Sequence[Detection] = ()) -> Array:
        """Between rounds, what is held keeps its mark."""
        if frame.key == self.frame.key:
            relevance = self.relevance
        else:
            own = np.reshape([(*one.box, one.relevance) for one in held if one.relevance], (-1, 5))
            relevance = rendered(marked(self._rows_in(frame), own), frame)
        return np.asarray(relevance * region_mask(task.area(frame), frame))

    def _rows_in(self, frame: Frame) -> Array:
        return propagated_marks(self.rows, self.frame, frame) if self.frame.epoch == frame.epoch else NO_MARKS


def _mark(fixation: Fixation, task: Task) -> tuple[float, ...]:
    if fixation.outcome in (Outcome.UNKNOWN, Outcome.UNCONFIRMED):
        # Its expected relevance: it may yet be a target, badly framed.
        chance = fixation.score if task.target(fixation.best_label) else 0.0
        return (*fixation.box, (1 - chance) * _UNRECOGNISED + chance * task.relevance(fixation.best_label))
    target = task.target(fixation.label)
    if target is None or fixation.outcome is Outcome.IRRELEVANT:
        return (*fixation.box, _IRRELEVANT)
    return (*(neighbourhood(fixation.box) if target.cue else fixation.box), target.relevance)
