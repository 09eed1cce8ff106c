"""Closer looks at parts of a picture, since the detector sees little that is smaller than one of its patches."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import NO_BOX, Box, side
from attention_nodes.core.images import Array
from attention_nodes.core.messages import GROUNDING_PIXELS, Feedback, Observations
from attention_nodes.core.model import LEAD_SCORE, Detector
from attention_nodes.core.regions import Regions
from attention_nodes.core.relevance_map import marks_in, places_among
from attention_nodes.core.results import Outcome
from attention_nodes.core.task import Task

_SHARE = 0.58  # of each side, so that four such parts cover the picture and overlap
STILL_PIXELS = round(GROUNDING_PIXELS / _SHARE**2)
_QUARTERS = [Box(x, y, _SHARE, _SHARE) for x in (0, 1 - _SHARE) for y in (0, 1 - _SHARE)]  # in shares of the picture
_AT_THE_EDGE = 0.02  # of a part's side, which is a third of a patch
_SMALL = 0.2  # of the picture's side; a larger thing gains nothing
_KEPT = 100  # of a part's regions, since all pairs of a survey's are compared


def zoomed(detector: Detector, image: Array, part: Box) -> Regions:
    left, top, width, height = np.multiply(part, np.tile(image.shape[1::-1], 2)).round().astype(int).tolist()
    regions = detector.regions(image[top : top + height, left : left + width])
    objectness = regions.logits(np.array(list(detector.everyday_things.values()))).max(axis=1)
    return replace(regions, boxes=regions.boxes + np.array([left, top, 0, 0]))[np.argsort(-objectness)[:_KEPT]]


def quartered(detector: Detector, image: Array) -> list[Regions]:
    """Close looks at all of a picture. What a part's edge cuts off is left to the looks that show it whole."""
    each = []
    for part in _QUARTERS:
        regions = zoomed(detector, image, part)
        x, y, width, height = (regions.boxes / np.tile(image.shape[1::-1], 2)).T
        # Two of a quarter's edges are the picture's own.
        gaps = x - part.x if part.x else _SHARE - x - width, y - part.y if part.y else _SHARE - y - height
        each.append(regions[np.minimum(*gaps) > _AT_THE_EDGE * _SHARE])
    return each


class Hopes(NamedTuple):
    """For phrases that a look did not find: the small things that it was unsure of, and then their likely places."""

    frame: Frame
    task_id: int
    boxes: list[Box]

    @staticmethod
    def of(batch: Observations, task: Task, feedback: Feedback | None) -> Hopes:
        """Promise is as on the task-relevance map: the chance times the relevance, and more near a cue."""
        frame, found = batch.frame, {one.label for one in batch.fixations if one.outcome is not Outcome.UNKNOWN}
        weak = (
            one
            for one in sorted(batch.fixations, key=lambda one: -one.priority)
            if one.priority and one.best_label not in found
        )
        small = (one for one in weak if one.score >= LEAD_SCORE and side(one.box) < _SMALL * side(frame.view))
        boxes = [one.box for one in small]
        if any(one.words and not one.cue and one.name not in found for one in task.targets):
            marks = places_among(marks_in(frame, feedback, task.id), frame, [one.box for one in batch.fixations])
            places = (Box(*one[:4]) for one in sorted(marks.tolist(), key=lambda one: -one[4]))
            boxes += [one for one in places if side(one) < _SHARE * side(frame.view)]
        return Hopes(frame, batch.task_id, boxes)

    def part_of(self, frame: Frame) -> Box:
        """Around the first that is still in view; NO_BOX if none is."""
        boxes = frame.propagated(self.boxes if frame.epoch == self.frame.epoch else [], self.frame)
        middles = (boxes[:, :2] + boxes[:, 2:] / 2) / frame.view[2:]
        if not len(in_view := middles[(np.abs(middles - 0.5) < 0.5).all(axis=1)]):
            return NO_BOX
        x, y = np.clip(in_view[0] - _SHARE / 2, 0, 1 - _SHARE).tolist()
        return Box(x, y, _SHARE, _SHARE)
