"""Learning the model that takes the second look at an object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.biasing.lessons import Lesson
from attention_nodes.images import Array

_PENALTY = 0.15
_MOST_RIVAL_CROPS = 150
_MOST_CROPS = 600  # of each kind, which bounds the time that a fit takes


def _sample(rows: Array) -> Array:
    return rows[:: len(rows) // (_MOST_CROPS + 1) + 1]


def fit_crop_model(lessons: Sequence[Lesson], clutter: Array, rivals: Array) -> Array:
    """A (descriptor + 1, 5) matrix from a crop, and a constant, to 1 for the object or 0, and to its box code.

    `rivals` are crops of other taught objects. Their pictures' backgrounds are not used: they may show this object.
    """
    targets = _sample(np.vstack([lesson.target_crops for lesson in lessons]))
    codes = _sample(np.vstack([lesson.target_boxes for lesson in lessons]))
    nearest = np.argsort(-(rivals @ targets.mean(axis=0)), kind="stable")[:_MOST_RIVAL_CROPS]
    others = np.vstack([_sample(np.vstack([lesson.other_crops for lesson in lessons])), clutter, rivals[nearest]])
    crops = np.vstack([targets, others])
    # Measured from the typical non-object, so that a crop unlike anything taught gets about 0.
    naming = _ridge(crops, others.mean(axis=0), (np.arange(len(crops)) < len(targets))[:, None])
    return np.hstack([naming, _ridge(targets, targets.mean(axis=0), codes)])


def _ridge(rows: Array, origin: Array, values: Array) -> Array:
    """Ridge regression through the origin, in its dual form, as there are fewer crops than features."""
    rows = rows - origin
    slopes = rows.T @ np.linalg.solve(rows @ rows.T + _PENALTY * np.eye(len(rows)), values).astype(np.float32)
    return np.vstack([slopes, -origin @ slopes])
