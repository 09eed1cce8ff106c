"""All the things in a picture, for the map, whether or not a task asks for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Array, frame_jpeg
from attention_nodes.core.labels import is_animate
from attention_nodes.core.messages import Inventory, Picture
from attention_nodes.core.optics import CameraState
from attention_nodes.core.portraits import discreet, portrayed
from attention_nodes.core.survey import Survey

_LEAST_OBJECTNESS, _MOST_THINGS = -1.0, 32  # log odds, and a count
_ONE_BOX = 0.5  # an overlap


def things_in(survey: Survey, found: Sequence[int] = ()) -> list[int]:
    """One row for each. What the task has found is among them, however unusual it is."""
    likely = np.argsort(-survey.objectness, kind="stable")[: int((survey.objectness >= _LEAST_OBJECTNESS).sum())]
    rows: list[int] = []
    for row in [*likely.tolist(), *found]:
        is_new = overlaps(survey.boxes[row], survey.boxes[rows]).max(initial=0) < _ONE_BOX
        rows += [row] * bool(is_new and (len(rows) < _MOST_THINGS or row in found))
    return rows


def inventory_of(picture: Picture, survey: Survey, found: Sequence[int], everyday: Mapping[str, Array]) -> Inventory:
    things, names = survey[rows := things_in(survey, found)], list(everyday)
    kinds = tuple(names[n] for n in things.logits(np.array(list(everyday.values()))).argmax(axis=0))
    camera = CameraState(things.frame.calibration, picture.depth if picture.depth.size else None)
    portraits = [portrayed(survey.box(row), survey.frame, picture.image, camera) for row in rows]
    moves = list(map(is_animate, kinds))
    animate = [things.box(row) for row in range(len(rows)) if moves[row] and things.objectness[row] > 0]
    portraits = [one if moves[row] else discreet(one, things.box(row), animate) for row, one in enumerate(portraits)]
    return Inventory(things.compact(), kinds, tuple(portraits), frame_jpeg(picture.image))
