"""What is known of the scene: the tracks, the task-relevance map, and the objects that were seen in it."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Feedback, Report, Sightings
from attention_nodes.core.relevance_map import NEUTRAL_MAP, NO_MARKS, marked, propagated_marks, region_mask, rendered
from attention_nodes.core.results import Fixation, Outcome
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import Task
from attention_nodes.long_term.experience import neighbourhood
from attention_nodes.working_memory.gaze import Gaze
from attention_nodes.working_memory.remembered import Remembered
from attention_nodes.working_memory.tracks import Tracks

# Marks on the task-relevance map, where 1 is neutral. What is known to be something else is suppressed more.
_IRRELEVANT = 0.5
_UNRECOGNISED = 0.7


class Scene:
    def __init__(self, settings: Settings) -> None:
        self._tracks, self._gaze = Tracks(), Gaze(settings.gaze_range)
        self.remembered = Remembered(settings.remember_for)
        self._frame: Frame | None = None
        self._marks = NO_MARKS
        self._rendered: Array | None = None

    @property
    def relevance(self) -> Array:
        """The task-relevance map, apart from the task's region."""
        if self._rendered is None:
            self._rendered = rendered(self._marks, self._frame) if self._frame else NEUTRAL_MAP
        return self._rendered

    def relevance_map(self, task: Task, frame: Frame) -> Array:
        return np.asarray(self.relevance * region_mask(task.area(frame), frame))

    def recall(self, snapshot: str) -> None:
        self.remembered.restore(snapshot)
        self._tracks.clear()
        self._tracks.last_id = max([self._tracks.last_id, *(one.id for one in self.remembered.where_is())])

    def clear_marks(self) -> None:
        self._marks = NO_MARKS

    def observe(self, sightings: Sightings, task: Task) -> tuple[Report, Feedback]:
        frame = sightings.frame
        if self._frame and self._frame.epoch == frame.epoch:
            self._tracks.move(self._frame, frame)
            self._marks = propagated_marks(self._marks, self._frame, frame)
        else:
            self._tracks.clear()
            self._marks = NO_MARKS
        self._frame = frame
        self._rendered = None
        self._tracks.update(sightings, task)
        if task.keywords:
            new = [_mark(fixation, task) for fixation in reversed(sightings.fixations)]
            self._marks = marked(self._marks, np.reshape(new, (-1, 5)))
        detections = self._tracks.detections(frame, task)
        found = tuple(dict.fromkeys(detection.label for detection in detections))
        revisits, gaze_target = self._tracks.revisits(), None
        if not frame.still:
            detections = tuple(self.remembered.observe(sightings, detections, self._tracks.ids))
            # Behind the checks that tracks need, since salience takes them in order.
            revisits = tuple(
                sorted([*revisits, *self.remembered.probes(frame, detections)], key=lambda one: not one.check_due)
            )
            wanted = [
                one for one in self.remembered.placed(frame) if (target := task.target(one.label)) and not target.cue
            ]
            distraction = None if task.keywords else next(iter(sightings.fixations), None)
            gaze_target = self._gaze.target(frame, task.id, detections, wanted, distraction)
        feedback = Feedback(frame, task.id, self._marks, revisits, found)
        return Report(frame, sightings.task_id, detections, gaze_target), feedback


def _mark(fixation: Fixation, task: Task) -> tuple[float, ...]:
    if fixation.outcome in (Outcome.UNKNOWN, Outcome.UNCONFIRMED):
        # Its expected relevance: it may yet be a target, badly framed.
        chance = fixation.score if task.target(fixation.best_label) else 0.0
        return (*fixation.box, (1 - chance) * _UNRECOGNISED + chance * task.relevance(fixation.best_label))
    target = task.target(fixation.label)
    if target is None:
        return (*fixation.box, _IRRELEVANT)
    return (*(neighbourhood(fixation.box) if target.cue else fixation.box), target.relevance)
