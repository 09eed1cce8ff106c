"""The learner of the `deep` and `lite` profiles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.models.learned.crop_model import fit_crop_models
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.gains import fit_gains
from attention_nodes.models.learned.training_samples import Clutter, TrainingSample, generic_clutter, training_sample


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

    def gains(self, samples: Sequence[TrainingSample]) -> Array:
        return fit_gains([sample.cells for sample in samples], self._clutter.cells)

    def object_model(self, samples: Sequence[TrainingSample], rivals: Sequence[TrainingSample]) -> tuple[Array, ...]:
        return fit_crop_models(samples, self._clutter.crops, rivals)
