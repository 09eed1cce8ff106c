"""Learning the models that screen crops for an object, and verify a find."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.learned.pooling import unit_rows
from attention_nodes.models.learned.training_samples import Descriptors, LabelledCrops

# Tuned together for F1 on the search sets (docs/benchmarks.md).
_PENALTY, _REFUSED_PENALTY = 0.15, 0.01  # of the ridge: the less, the closer a crop is fitted
_MOST_RIVAL_CROPS = 150  # of other objects, the likest first
_RIVAL_BACKGROUNDS = np.s_[10:200]  # the likest first. The very likest may be this object, which nobody marked there.
_MOST_CROPS = 600  # of each kind, which bounds the time that a fit takes
_MOST_SHARED = 120  # of an object's backgrounds, for its rivals
_OTHER_VIEW, _SAME_VIEW = 0.6, 0.95  # cosines
_ENOUGH_VIEWS = 5


class Rival(NamedTuple):
    """The crops of an object's pictures that other objects learn to refuse."""

    target: Descriptors
    other: Descriptors

    @staticmethod
    def of(samples: Sequence[LabelledCrops]) -> Rival:
        """Many more of its own were screened than verified."""
        targets = (one.target._replace(screening=one.target.screening[::6]) for one in samples)
        others = (_thinned(kind, _MOST_SHARED) for kind in zip(*(one.other for one in samples), strict=True))
        return Rival(
            Descriptors(*map(np.vstack, zip(*targets, strict=True))),
            Descriptors(*(rows.astype(np.float16) for rows in others)),
        )


def fit_crop_models(
    samples: Sequence[LabelledCrops], clutter: Descriptors, rivals: Sequence[Rival], target_penalty: float
) -> tuple[Array, ...]:
    """For each kind of descriptor, a matrix from a crop, and a constant, to 1 for the object or 0.

    The first has four more columns, for the box's code.
    """
    own = [_thinned([sample.target[kind] for sample in samples]) for kind in range(len(clutter))]
    models = []
    for kind, targets in enumerate(own):
        others = np.vstack(
            [
                refused := np.vstack([sample.refused[kind] for sample in samples]),
                _thinned([sample.other[kind] for sample in samples]),
                clutter[kind],
                _likest_first([rival.target[kind] for rival in rivals], targets)[:_MOST_RIVAL_CROPS],
                _likest_first([rival.other[kind] for rival in rivals], targets)[_RIVAL_BACKGROUNDS],
            ]
        )
        is_target = np.arange(len(targets) + len(others)) < len(targets)
        penalties = np.where(is_target, target_penalty, _PENALTY)
        penalties[len(targets) :][: len(refused)] = _REFUSED_PENALTY
        # Measured from the typical non-object, so that a crop unlike anything taught gets about 0.
        models.append(_ridge(np.vstack([targets, others]), others.mean(axis=0), is_target[:, None], penalties))
    codes = _thinned([sample.target_boxes for sample in samples])
    boxes = _ridge(own[0], own[0].mean(axis=0), codes, np.full(len(codes), _PENALTY))
    return np.hstack([models[0], boxes]), *models[1:]


def inexperience(samples: Sequence[LabelledCrops]) -> float:
    """1 for one view, falling to 0 for enough. A new view is far from one taught view, and near to one of many."""
    shown = [one for one in samples if len(one.target.looks)][-4 * _ENOUGH_VIEWS :]
    surroundings = np.vstack([one.other.looks for one in shown])
    origin = surroundings.sum(axis=0) / max(len(surroundings), 1)
    views = unit_rows(np.array([one.target.looks.mean(axis=0) for one in shown]) - origin)
    count = (1 / np.interp(views @ views.T, (_OTHER_VIEW, _SAME_VIEW), (0, 1)).sum(axis=1).clip(1)).sum()
    return max(float((_ENOUGH_VIEWS / count - 1) / (_ENOUGH_VIEWS - 1)), 0.0)


def _likest_first(parts: Sequence[Array], targets: Array) -> Array:
    rows = np.vstack([targets[:0], *parts])
    return np.asarray(rows[np.argsort(-(rows @ targets.mean(axis=0)), kind="stable")])


def _thinned(parts: Sequence[Array], most: int = _MOST_CROPS) -> Array:
    rows = np.vstack(parts)
    return rows[:: len(rows) // (most + 1) + 1]


def _ridge(rows: Array, origin: Array, values: Array, penalties: Array) -> Array:
    """Ridge regression through the origin, in its dual form, as there are fewer crops than features."""
    rows = rows - origin
    slopes = rows.T @ np.linalg.solve(rows @ rows.T + np.diag(penalties), values).astype(np.float32)
    return np.vstack([slopes, -origin @ slopes])
