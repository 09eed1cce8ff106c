"""What kind of row a YOLO label file holds, which the format does not say.

After the class comes a box's middle and size, a box and keypoints, or a polygon's corners. A prediction may add a
confidence, and a tracker then an id. Several of these have the same length, so the whole data set is looked at.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array

_SLACK = 0.5  # by which a share may lie outside the picture
_AROUND_KEYPOINTS = 0.6  # of a box's size, from its middle
_FORM = "give a class's number, and then x, y, width and height as shares of the picture's sides"


class Row(NamedTuple):
    place: str
    kind: int
    values: tuple[float, ...]

    @staticmethod
    def of(line: str, place: str) -> Row:
        with suppress(ValueError):
            kind, *values = map(float, line.split())
            if kind.is_integer() and len(values) >= 4:
                return Row(place, int(kind), tuple(values))
        raise AttentionError(f"{place}: {_FORM}")


def shares_in(rows: Sequence[Row], has_keypoints: bool) -> dict[Row, Array]:
    """For each row, its box as two pairs, or its polygon as more."""
    longer = [row for row in rows if len(row.values) >= 6]
    has_keypoints = has_keypoints or (bool(longer) and all(map(_has_visibilities, longer)))
    has_ids = not has_keypoints and _end_in_ids([row for row in longer if len(row.values) % 2 == 0], rows)
    shares = {}
    for row in rows:
        count, last = len(row.values), row.values[-1]
        extras = count % 2 or 2 * (count > 4 and (has_ids or (last.is_integer() and last > 1)))
        shares[row] = np.reshape(row.values[: 4 if has_keypoints else count - extras], (-1, 2))
    if longer and all(len(shares[row]) > 2 and _seems_keypoints(row, shares[row]) for row in longer):
        raise AttentionError(
            f"{longer[0].place}: its {len(longer[0].values)} numbers are no outline, and seem to be a box and "
            "keypoints; give the data set a data.yaml that has `kpt_shape`"
        )
    if strays := [row for row in rows if not (np.abs(shares[row] - 0.5) <= 0.5 + _SLACK).all()]:
        raise AttentionError(f"{strays[0].place}: {_FORM}")
    return shares


def _has_visibilities(row: Row) -> bool:
    flags = {*row.values[6::3]}
    return (len(row.values) - 4) % 3 == 0 and flags <= {0, 1, 2} and (2 in flags or len(row.values) > 10)


def _end_in_ids(rows: Sequence[Row], all_rows: Sequence[Row]) -> bool:
    """Whether the last two numbers of these rows are a confidence and an id. A corner on an edge ends in 0 or 1 too."""
    if not rows or not all(row.values[-1].is_integer() for row in rows):
        return False
    if any(row.values[-1] > 1 for row in rows) or all(len(row.values) in (5, 6) for row in all_rows):
        return True
    if all(row.values[-1] in row.values[1:-1:2] for row in rows):  # each has a whole side on that edge
        return False
    raise AttentionError(
        f"{rows[0].place}: its last two numbers could be a corner, or a confidence and a track's id; "
        "save the labels without confidences, or start the outline at another corner"
    )


def _seems_keypoints(row: Row, corners: Array) -> bool:
    """As an outline it would cross itself, and its points lie in the box that its first numbers would be."""
    middle, size, rest = np.array(row.values[:2]), np.array(row.values[2:4]), row.values[4:]
    readings = (np.reshape(rest[: len(rest) // step * step], (-1, step))[:, :2] for step in (2, 3))
    seen = (points[points.any(axis=1)] for points in readings)  # a keypoint that was not seen is at 0, 0
    if not any(len(one) and (np.abs(one - middle) <= _AROUND_KEYPOINTS * size).mean() > 0.9 for one in seen):
        return False
    sides, offsets = np.roll(corners, -1, axis=0) - corners, corners[None] - corners[:, None]
    lefts = sides[:, None, 0] * offsets[..., 1] - sides[:, None, 1] * offsets[..., 0]  # of each corner from each side
    straddles = lefts * np.roll(lefts, -1, axis=1) < -1e-12
    return bool((straddles & straddles.T).any())
