"""The task-relevance map (Navalpakkam and Itti 2005, section 3), kept as boxes so that it is small and can be moved.

Working memory writes it and salience reads it. A mark is a row of x, y, width, height and relevance.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import NO_BOX, Box, covered, overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Feedback

NO_MARKS: Array = np.zeros((0, 5))
NEUTRAL_MAP: Array = np.ones((1, 1), np.float32)
MAP_STRIDE = 8  # pixels to a cell, or a multiple of it in a large frame
_FADE_S = 1.0  # time constant of the return to neutral
_ON_A_THING = 0.3  # an overlap
_MOST_MARKS = 64  # bounds the size of feedback


def map_shape(frame: Frame) -> tuple[int, int]:
    """Rows and columns of the salience and relevance maps."""
    stride = MAP_STRIDE * math.ceil(max(frame.width, frame.height) / (128 * MAP_STRIDE))
    return math.ceil(frame.height / stride), math.ceil(frame.width / stride)


def propagated_marks(marks: Array, earlier: Frame, frame: Frame) -> Array:
    """Marks moved with the picture and faded towards neutral, so that a thing put there later is found."""
    fade = math.exp(-max(frame.age_s - earlier.age_s, 0) / _FADE_S)
    marks = np.column_stack([frame.propagated(marks[:, :4], earlier), marks[:, 4] ** fade])
    return np.asarray(marks[np.abs(np.log(marks[:, 4])) > 0.03])


def marks_in(frame: Frame, feedback: Feedback | None, task_id: int) -> Array:
    """Those of working memory's feedback, which may be frames old."""
    if not feedback or (feedback.frame.epoch, feedback.task_id) != (frame.epoch, task_id):
        return NO_MARKS
    return propagated_marks(feedback.marks, feedback.frame, frame)


def places_among(marks: Array, frame: Frame, known: Sequence[Box]) -> Array:
    """The marks of likely places in the world. Those on `known` things are of fixations, which have had their look."""
    is_place = (marks[:, 4] > 1) & (overlaps(marks[:, :4], known) < _ON_A_THING).all(axis=1)
    return np.asarray(marks[is_place]) if frame.typical_depth else NO_MARKS


def marked(marks: Array, new: Array) -> Array:
    """New marks replace the old ones that they cover, but a fruitless look does not undo a relevant one."""
    replaced = ((overlaps(marks[:, :4], new[:, :4]) > 0.5) & ((marks[:, 4:] <= 1) | (new[:, 4] > 1))).any(axis=1)
    return np.vstack([marks[~replaced], new])[-_MOST_MARKS:]


def relevance_at(points: Array, marks: Array, region: Box) -> Array:
    """A relevant mark outweighs an irrelevant one that overlaps it. Outside the task's region nothing is relevant."""
    values = np.where(covered(points, marks[:, :4]), marks[:, 4], 1.0)
    highest = values.max(axis=1, initial=1.0)
    relevance = np.where(highest > 1, highest, values.min(axis=1, initial=1.0))
    return np.asarray(relevance if region == NO_BOX else relevance * covered(points, region)[:, 0])


def sampled(grid: Array, points: Array, frame: Frame) -> Array:
    """The values at points of a map that covers the frame."""
    cells = np.clip(points * grid.shape[::-1] / (frame.width, frame.height), 0, np.subtract(grid.shape[::-1], 1))
    return np.asarray(grid[cells[:, 1].astype(int), cells[:, 0].astype(int)])


def rendered(marks: Array, frame: Frame, background: float = 1.0) -> Array:
    """The marks on a map, as `relevance_at` reads them."""
    grid = np.full(map_shape(frame), background, np.float32)
    per_pixel = np.array([grid.shape[1] / frame.width, grid.shape[0] / frame.height])
    marks = marks[np.argsort(np.where(marks[:, 4] > 1, marks[:, 4], -marks[:, 4]), kind="stable")]
    corners = np.hstack([np.floor(marks[:, :2] * per_pixel), np.ceil((marks[:, :2] + marks[:, 2:4]) * per_pixel)])
    for (left, top, right, bottom), relevance in zip(
        corners.clip(0, 1e6).astype(int).tolist(), marks[:, 4], strict=True
    ):
        grid[top:bottom, left:right] = relevance
    return grid


def region_mask(region: Box, frame: Frame) -> Array:
    return NEUTRAL_MAP if region == NO_BOX else rendered(np.array([[*region, 1.0]]), frame, background=0.0)
