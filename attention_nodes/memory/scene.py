"""What is known of the scene in view: the tracks and the task-relevance map."""

from __future__ import annotations

import numpy as np

from attention_nodes.images import Array
from attention_nodes.memory.experience import neighbourhood
from attention_nodes.memory.tracks import Tracks
from attention_nodes.messages import Feedback, Frame, Report, Sightings
from attention_nodes.relevance_map import NEUTRAL_MAP, NO_PLACES, carried, marked, region_mask, rendered
from attention_nodes.results import Fixation, Outcome
from attention_nodes.task import Task

_IRRELEVANT = 0.5
_UNRECOGNISED = 0.7


class Scene:
    def __init__(self) -> None:
        self._tracks = Tracks()
        self._frame: Frame | None = None
        self._places = NO_PLACES
        self._rendered: Array | None = None

    @property
    def marks(self) -> Array:
        """The task-relevance map, apart from the task's region."""
        if self._rendered is None:
            self._rendered = rendered(self._places, self._frame) if self._frame else NEUTRAL_MAP
        return self._rendered

    def relevance_map(self, task: Task, frame: Frame) -> Array:
        return np.asarray(self.marks * region_mask(task.area(frame), frame))

    def clear_marks(self) -> None:
        self._places = NO_PLACES

    def observe(self, sightings: Sightings, task: Task) -> tuple[Report, Feedback]:
        frame = sightings.frame
        if self._frame and self._frame.epoch == frame.epoch:
            self._tracks.move(*frame.motion_since(self._frame))
            self._places = carried(self._places, self._frame, frame)
        else:
            self._tracks.clear()
            self._places = NO_PLACES
        self._frame = frame
        self._rendered = None
        self._tracks.update(sightings, task)
        if task.keywords:
            new = [_place(fixation, task) for fixation in reversed(sightings.fixations)]
            self._places = marked(self._places, np.reshape(new, (-1, 5)))
        detections = self._tracks.detections(frame, task)
        found = tuple(dict.fromkeys(detection.label for detection in detections))
        feedback = Feedback(frame, task.id, self._places, self._tracks.revisits(), found)
        return Report(frame, sightings.task_id, detections), feedback


def _place(fixation: Fixation, task: Task) -> tuple[float, ...]:
    if fixation.outcome in (Outcome.UNKNOWN, Outcome.UNCONFIRMED):
        # Its expected relevance: it may yet be a target, badly framed.
        chance = fixation.score if task.target(fixation.best_label) else 0.0
        return (*fixation.box, (1 - chance) * _UNRECOGNISED + chance * task.relevance(fixation.best_label))
    target = task.target(fixation.label)
    if target is None:
        return (*fixation.box, _IRRELEVANT)
    return (*(neighbourhood(fixation.box) if target.cue else fixation.box), target.relevance)
