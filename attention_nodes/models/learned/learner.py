"""The learner of the `deep` and `lite` profiles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.model import Arrays, TrainingSample
from attention_nodes.models.learned.cells import LabelledCells
from attention_nodes.models.learned.crop_model import fit_crop_models, rival_crops
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.gains import fit_gains
from attention_nodes.models.learned.pooling import unit_rows
from attention_nodes.models.learned.training_samples import (
    Clutter,
    Descriptors,
    LabelledCrops,
    generic_clutter,
    training_sample,
)


class RegressionLearner:
    def __init__(self, features: Features) -> None:
        self._features = features

    @cached_property
    def _clutter(self) -> Clutter:
        return generic_clutter(self._features)

    def warm_up(self) -> None:
        _ = self._clutter

    def sample(self, image: Array, boxes: Sequence[Box], mask: Array | None, refused: Sequence[Box]) -> TrainingSample:
        return training_sample(self._features, image, boxes, mask, refused, self._clutter)

    def gains(self, samples: Sequence[Arrays]) -> Array:
        return fit_gains([LabelledCells(*one) for one in samples], self._clutter.cells)

    def signature(self, samples: Sequence[Arrays]) -> Array:
        """How the object differs from its surroundings. Plain descriptors would put a dull object near every other."""
        crops = list(map(LabelledCrops.from_flat, samples))
        target = np.vstack([one.target.screening for one in crops])
        other = np.vstack([self._clutter.crops.screening, *(one.other.screening for one in crops)])
        return np.asarray(unit_rows((target.mean(axis=0) - other.mean(axis=0))[None])[0])

    def as_rival(self, samples: Sequence[Arrays]) -> Arrays:
        return rival_crops(list(map(LabelledCrops.from_flat, samples)))

    def object_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Arrays:
        own = list(map(LabelledCrops.from_flat, samples))
        return fit_crop_models(own, self._clutter.crops, [Descriptors(*one) for one in rivals])

    def instance_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Array:
        return np.concatenate([matrix[:, 0] for matrix in self.object_model(samples, rivals)[:2]])
