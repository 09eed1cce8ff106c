"""Whether things stand in a relation: by their boxes, and in 3-D where both have depth."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.geometry import Box, grown, shares_inside
from attention_nodes.core.images import Array
from attention_nodes.core.phrases import Relation
from attention_nodes.questions.layout import Layout

_NEAR_M = 0.5  # between the two things' surfaces
_TOUCHING_M, _ERROR_PER_M = 0.1, 0.05  # in depth
_LEVEL_M = 0.05  # a difference in height
_NEAR_SIDES = 1.0  # of the smaller box, with no depth
_ASTRIDE = 0.35  # how far off the line between two things, as a share of its length


def related(layout: Layout, relation: Relation, anchor: int) -> Array:
    """For each thing, whether it stands so to the anchor. None does to itself."""
    boxes, (left, top, width, height), (x, y), bottom = (
        layout.boxes,
        layout.boxes[anchor],
        layout.centres.T,
        layout.feet,
    )
    inside, holds = shares_inside(boxes, boxes[anchor])[:, 0], shares_inside(boxes[anchor], boxes)[0]
    smaller, sides = boxes[:, 2:].prod(axis=1) < 2 * width * height, np.sqrt(boxes[:, 2:].prod(axis=1))
    gaps = np.maximum(boxes[:, :2] - (left + width, top + height), (left, top) - boxes[:, :2] - boxes[:, 2:])
    (near, depth, far), depths = layout.depths[anchor], layout.depths[:, 1]
    in_3d = ~np.isnan(depths + depth)
    # The middle of a thing's box is its own. The anchor may be as deep as a table.
    depth_gap = np.where(in_3d, np.maximum(np.maximum(near - depths, depths - far), 0), 0)
    touches = ~(depth_gap >= _TOUCHING_M + _ERROR_PER_M * depth)
    if relation is Relation.ON:  # it rests on the top, or hangs on the face
        rests = (bottom > top - 0.15 * boxes[:, 3]) & (bottom < top + 0.9 * height)
        fits = (x > left) & (x < left + width) & (rests | (inside > 0.9)) & smaller & touches
    elif relation is Relation.IN:  # it may stick out of the top
        within = (boxes[:, 0] > left - 0.3 * boxes[:, 2]) & (x + 0.2 * boxes[:, 2] < left + width)
        fits = within & (inside > 0.25) & (bottom < top + 1.05 * height) & smaller & touches
    elif relation is Relation.WITH:
        around = np.array([grown(Box(*box), 1.2) for box in boxes.tolist()])
        fits = (shares_inside(boxes[anchor], around)[0] > 0.5) & (sides > sides[anchor]) & (depth_gap < _NEAR_M)
    elif relation is Relation.NEAR:
        gap = np.linalg.norm(np.maximum(gaps, 0), axis=1)
        metres = np.hypot(gap * np.minimum(depths, depth) / (layout.frame.calibration.fx or 1), depth_gap)
        fits = np.where(in_3d, metres < _NEAR_M, gap < _NEAR_SIDES * np.minimum(sides, sides[anchor]))
    elif relation in (Relation.ABOVE, Relation.UNDER):
        way, rise = 1 if relation is Relation.ABOVE else -1, layout.heights - layout.heights[anchor]
        in_picture = way * (y[anchor] - y) > 0.25 * np.minimum(boxes[:, 3], height)
        fits = np.where(np.isnan(rise), in_picture, way * rise > _LEVEL_M) & (gaps[:, 0] < 0) & (depth_gap < _NEAR_M)
    elif relation in (Relation.BEHIND, Relation.FRONT):
        way, least = 1 if relation is Relation.BEHIND else -1, np.minimum(sides, sides[anchor])
        by_feet = (way * (bottom[anchor] - bottom) > 0.05 * least) & (gaps[:, 1] < least)
        fits = np.where(in_3d, way * (depths - depth) > _ERROR_PER_M * depth, by_feet) & (gaps[:, 0] < least / 2)
    else:
        # In 3-D it is as seen along the camera's axis, where a far thing's side does not depend on perspective.
        across = (layout.points[:, 0] - layout.points[anchor, 0]) / layout.sizes[anchor, 0]
        fits = np.where(in_3d, across, (x - x[anchor]) / width) * (1 if relation is Relation.RIGHT else -1) > 0.25
    return np.asarray(fits & ~((inside > 0.7) & (holds > 0.7)))


def between(layout: Layout, first: int, second: int) -> Array:
    def astride(points: Array) -> Array:
        line, offsets = points[second] - points[first], points - points[first]
        along = offsets @ line / (line @ line + 1e-9)
        aside = np.linalg.norm(offsets - along[:, None] * line, axis=1)
        return np.asarray((np.abs(along - 0.5) < 0.4) & (aside < _ASTRIDE * np.linalg.norm(line)))

    in_3d = ~np.isnan(layout.points + layout.points[first] + layout.points[second]).any(axis=1)
    return np.where(in_3d, astride(layout.points), astride(layout.centres))


def in_half(layout: Layout, side: Relation) -> Array:
    """Of the picture."""
    axis = int(side in (Relation.ABOVE, Relation.UNDER))
    offsets = layout.centres[:, axis] - layout.frame.view[2 + axis] / 2
    return np.asarray(offsets > 0 if side in (Relation.RIGHT, Relation.UNDER) else offsets <= 0)
