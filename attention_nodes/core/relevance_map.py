"""The task-relevance map (Navalpakkam and Itti 2005, section 3), kept as boxes so that it is small and can be moved.

Working memory writes it and salience reads it. A place is a row of x, y, width, height and relevance.
"""

from __future__ import annotations

import math

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import NO_BOX, Box, covered, overlaps
from attention_nodes.core.images import Array

NO_PLACES: Array = np.zeros((0, 5))
NEUTRAL_MAP: Array = np.ones((1, 1), np.float32)
MAP_STRIDE = 8
_FADE_S = 1.0
_MOST_PLACES = 64


def map_shape(frame: Frame) -> tuple[int, int]:
    """Rows and columns of the salience and relevance maps."""
    stride = MAP_STRIDE * math.ceil(max(frame.width, frame.height) / (128 * MAP_STRIDE))
    return math.ceil(frame.height / stride), math.ceil(frame.width / stride)


def carried(places: Array, earlier: Frame, frame: Frame) -> Array:
    """Places moved with the picture and faded towards neutral, so that a thing put there later is found."""
    fade = math.exp(-max(frame.age_s - earlier.age_s, 0) / _FADE_S)
    places = np.column_stack([frame.carried(places[:, :4], earlier), places[:, 4] ** fade])
    return np.asarray(places[np.abs(np.log(places[:, 4])) > 0.03])


def marked(places: Array, new: Array) -> Array:
    """New places replace the old ones that they cover, but a fruitless look does not undo a relevant one."""
    replaced = ((overlaps(places[:, :4], new[:, :4]) > 0.5) & ((places[:, 4:] <= 1) | (new[:, 4] > 1))).any(axis=1)
    return np.vstack([places[~replaced], new])[-_MOST_PLACES:]


def relevance_at(points: Array, places: Array, region: Box) -> Array:
    """A relevant place outweighs an irrelevant one that overlaps it. Outside the task's region nothing is relevant."""
    values = np.where(covered(points, places[:, :4]), places[:, 4], 1.0)
    highest = values.max(axis=1, initial=1.0)
    relevance = np.where(highest > 1, highest, values.min(axis=1, initial=1.0))
    return np.asarray(relevance if region == NO_BOX else relevance * covered(points, region)[:, 0])


def sampled(grid: Array, points: Array, frame: Frame) -> Array:
    """The values at points of a map that covers the frame."""
    cells = np.clip(points * grid.shape[::-1] / (frame.width, frame.height), 0, np.subtract(grid.shape[::-1], 1))
    return np.asarray(grid[cells[:, 1].astype(int), cells[:, 0].astype(int)])


def rendered(places: Array, frame: Frame, background: float = 1.0) -> Array:
    """The places on a map, as `relevance_at` reads them."""
    grid = np.full(map_shape(frame), background, np.float32)
    per_pixel = np.array([grid.shape[1] / frame.width, grid.shape[0] / frame.height])
    places = places[np.argsort(np.where(places[:, 4] > 1, places[:, 4], -places[:, 4]), kind="stable")]
    corners = np.hstack([np.floor(places[:, :2] * per_pixel), np.ceil((places[:, :2] + places[:, 2:4]) * per_pixel)])
    for (left, top, right, bottom), relevance in zip(
        corners.clip(0, 1e6).astype(int).tolist(), places[:, 4], strict=True
    ):
        grid[top:bottom, left:right] = relevance
    return grid


def region_mask(region: Box, frame: Frame) -> Array:
    return NEUTRAL_MAP if region == NO_BOX else rendered(np.array([[*region, 1.0]]), frame, background=0.0)
