"""Learning the models that screen crops for an object, and verify a find."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.learned.training_samples import Descriptors, LabelledCrops

# Tuned together for F1 on the search sets (docs/benchmarks.md).
_PENALTY = 0.15  # of the ridge, on descriptors of unit length
_MOST_RIVAL_CROPS = 150  # of other objects, the likest first
_MOST_CROPS = 600  # of each kind, which bounds the time that a fit takes


def rival_crops(samples: Sequence[LabelledCrops]) -> Descriptors:
    """The object's crops that other objects learn to refuse. Many more were screened than verified."""
    thinned = (one.target._replace(screening=one.target.screening[::6]) for one in samples)
    return Descriptors(*map(np.vstack, zip(*thinned, strict=True)))


def fit_crop_models(
    samples: Sequence[LabelledCrops], clutter: Descriptors, rivals: Sequence[Descriptors]
) -> tuple[Array, ...]:
    """For each kind of descriptor, a matrix from a crop, and a constant, to 1 for the object or 0.

    The first has four more columns, for the box's code. The backgrounds of the rivals' pictures are not used: they may
    show this object.
    """
    own = [_thinned([sample.target[kind] for sample in samples]) for kind in range(len(clutter))]
    models = []
    for kind, targets in enumerate(own):
        others = np.vstack([targets[:0], *(rival[kind] for rival in rivals)])
        nearest = others[np.argsort(-(others @ targets.mean(axis=0)), kind="stable")[:_MOST_RIVAL_CROPS]]
        refused = [sample.refused[kind] for sample in samples]
        others = np.vstack([_thinned([sample.other[kind] for sample in samples]), *refused, clutter[kind], nearest])
        crops = np.vstack([targets, others])
        # Measured from the typical non-object, so that a crop unlike anything taught gets about 0.
        models.append(_ridge(crops, others.mean(axis=0), (np.arange(len(crops)) < len(targets))[:, None]))
    boxes = _ridge(own[0], own[0].mean(axis=0), _thinned([sample.target_boxes for sample in samples]))
    return np.hstack([models[0], boxes]), *models[1:]


def _thinned(parts: Sequence[Array]) -> Array:
    rows = np.vstack(parts)
    return rows[:: len(rows) // (_MOST_CROPS + 1) + 1]


def _ridge(rows: Array, origin: Array, values: Array) -> Array:
    """Ridge regression through the origin, in its dual form, as there are fewer crops than features."""
    rows = rows - origin
    slopes = rows.T @ np.linalg.solve(rows @ rows.T + _PENALTY * np.eye(len(rows)), values).astype(np.float32)
    return np.vstack([slopes, -origin @ slopes])
