"""Whether things stand in a relation: by their boxes, and in 3-D where both have depth."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.geometry import shares_inside
from attention_nodes.core.images import Array
from attention_nodes.core.optics import rays
from attention_nodes.core.phrases import Relation
from attention_nodes.core.survey import Survey

_NEAR_M = 0.5  # between the two things' surfaces
_TOUCHING_M, _ERROR_PER_M = 0.1, 0.05  # in depth
_NEAR_SIDES = 1.0  # of the smaller box, with no depth


def related(survey: Survey, relation: Relation, anchor: int) -> Array:
    """For each region, whether it stands so to the anchor's region. No thing does to itself."""
    boxes, (left, top, width, height) = survey.boxes, survey.boxes[anchor]
    x, bottom = boxes[:, 0] + boxes[:, 2] / 2, boxes[:, 1] + boxes[:, 3]
    inside, smaller = shares_inside(boxes, boxes[anchor])[:, 0], boxes[:, 2:].prod(axis=1) < 2 * width * height
    itself = (inside > 0.7) & (shares_inside(boxes[anchor], boxes)[0] > 0.7)
    (near, depth, far), depths = survey.depths[anchor], survey.depths[:, 1]
    in_3d = (depths > 0) & (depth > 0) & bool(survey.frame.calibration.fx)
    # The middle of a thing's box is its own. The anchor may be as deep as a table.
    depth_gap = np.maximum(np.maximum(near - depths, depths - far), 0)
    touches = ~in_3d | (depth_gap < _TOUCHING_M + _ERROR_PER_M * depth)
    if relation is Relation.ON:  # it rests on the top, or hangs on the face
        rests = (bottom > top - 0.15 * boxes[:, 3]) & (bottom < top + 0.9 * height)
        fits = (x > left) & (x < left + width) & (rests | (inside > 0.9)) & smaller & touches
    elif relation is Relation.IN:  # it may stick out of the top
        between = (boxes[:, 0] > left - 0.3 * boxes[:, 2]) & (x + 0.2 * boxes[:, 2] < left + width)
        fits = between & (inside > 0.25) & (bottom < top + 1.05 * height) & smaller & touches
    elif relation is Relation.NEAR:
        gaps = np.maximum(boxes[:, :2] - (left + width, top + height), (left, top) - boxes[:, :2] - boxes[:, 2:])
        gap = np.linalg.norm(np.maximum(gaps, 0), axis=1)
        metres = np.hypot(gap * np.minimum(depths, depth) / (survey.frame.calibration.fx or 1), depth_gap)
        sides = np.sqrt(boxes[:, 2:].prod(axis=1))
        fits = np.where(in_3d, metres < _NEAR_M, gap < _NEAR_SIDES * np.minimum(sides, sides[anchor]))
    else:
        offsets = (x - left - width / 2) / width
        if in_3d.any():  # as seen along the camera's axis, where a far thing's side does not depend on perspective
            across = rays(survey.frame.calibration, boxes[:, :2] + boxes[:, 2:] / 2)[:, 0] * depths
            offsets = np.where(
                in_3d, (across - across[anchor]) * survey.frame.calibration.fx / (width * depth), offsets
            )
        fits = offsets * (1 if relation is Relation.RIGHT else -1) > 0.25
    return np.asarray(fits & ~itself)


def on_side(survey: Survey, relation: Relation) -> Array:
    """Of the picture."""
    is_right = survey.boxes[:, 0] + survey.boxes[:, 2] / 2 > survey.frame.width / 2
    return np.asarray(is_right == (relation is Relation.RIGHT))
