"""The task-relevance map (Navalpakkam and Itti 2005, section 3), kept as boxes so that it is small and can be moved.

Working memory writes it and salience reads it. A place is a row of x, y, width, height and relevance.
"""

from __future__ import annotations

import math

import numpy as np

from attention_nodes.geometry import NO_BOX, Box, covered, overlaps
from attention_nodes.images import Array
from attention_nodes.messages import Frame

NO_PLACES: Array = np.zeros((0, 5))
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
    places = np.column_stack([places[:, :2] + frame.motion_since(earlier), places[:, 2:4], places[:, 4] ** fade])
    return np.asarray(places[np.abs(np.log(places[:, 4])) > 0.03])


def marked(places: Array, new: Array) -> Array:
    """New places replace the old ones that they cover."""
    replaced = (overlaps(places[:, :4], new[:, :4]) > 0.5).any(axis=1)
    return np.vstack([places[~replaced], new])[-_MOST_PLACES:]


def relevance_at(points: Array, places: Array, region: Box) -> Array:
    """A relevant place outweighs an irrelevant one that overlaps it. Outside the task's region nothing is relevant."""
    values = np.where(covered(points, places[:, :4]), places[:, 4], 1.0)
    highest = values.max(axis=1, initial=1.0)
    relevance = np.where(highest > 1, highest, values.min(axis=1, initial=1.0))
    return relevance if region == NO_BOX else relevance * covered(points, region)[:, 0]


def rendered(places: Array, region: Box, frame: Frame) -> Array:
    """`relevance_at` for every cell of the map, painted, which is far cheaper."""
    rows, columns = map_shape(frame)
    per_pixel = np.array([columns / frame.width, rows / frame.height] * 2)

    def cells(box: Array) -> tuple[slice, slice]:
        x, y, width, height = (box * per_pixel).tolist()
        return np.s_[max(int(y), 0) : max(math.ceil(y + height), 0), max(int(x), 0) : max(math.ceil(x + width), 0)]

    grid = np.ones((rows, columns), np.float32)
    for place in sorted(places, key=lambda place: place[4] if place[4] > 1 else -place[4]):
        grid[cells(place[:4])] = place[4]
    if region == NO_BOX:
        return grid
    inside = np.zeros_like(grid)
    inside[cells(np.array(region))] = 1
    return grid * inside
