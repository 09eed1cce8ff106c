"""What has been seen of a fixed frame, as a plan for people."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.places import FloorPlan, Ground, Viewpoint
from attention_nodes.relevance.cells import CELL_M, Kind, cubes_of
from attention_nodes.relevance.open_space import OpenSpace
from attention_nodes.relevance.surfaces import FIRST_RAISED, ON_THE_FLOOR, Surfaces


def floor_plan(
    space: OpenSpace, surfaces: Surfaces, is_searched: Array, frame_id: str, frames: Iterable[Frame]
) -> FloorPlan:
    """`is_searched` is for the cells of the surfaces. `frames` are the cameras' latest."""
    ground, corner = space.seen_part()
    is_raised = (surfaces.numbers >= FIRST_RAISED) & (surfaces.cells.kinds[surfaces.rows] == Kind.LEVEL)
    plan = ground.copy()
    for is_its, value in (
        (is_searched & (is_raised | (surfaces.numbers == ON_THE_FLOOR)), Ground.SEARCHED),
        (~is_searched & is_raised, Ground.UNSEARCHED),
    ):
        at = cubes_of(surfaces.cells.points[surfaces.rows[is_its], :2]) - corner
        is_shown = ((at >= 0) & (at < plan.shape[::-1])).all(axis=1)
        plan[at[is_shown, 1], at[is_shown, 0]] = value
    # Most surfaces end in the cell of a wall, which stays whole unless there is something left to search.
    plan[(ground == Ground.WALL) & (plan == Ground.SEARCHED)] = Ground.WALL
    x, y = (corner * CELL_M).tolist()
    return FloorPlan(frame_id, (x, y), CELL_M, plan, tuple(map(_viewpoint, frames)))


def _viewpoint(frame: Frame) -> Viewpoint:
    (x, y), axis = frame.to_fixed[:2, 3].tolist(), frame.to_fixed[:2, 2]
    field_of_view = 2 * math.atan(frame.width / 2 / frame.calibration.fx)
    return Viewpoint(frame.frame_id, x, y, float(np.arctan2(axis[1], axis[0])), field_of_view)
