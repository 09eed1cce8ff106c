"""The learner of the `deep` and `lite` profiles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.model import Arrays, TrainingSample
from attention_nodes.models.learned.cells import LabelledCells
from attention_nodes.models.learned.crop_model import Rival, fit_crop_models, inexperience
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

_STAGED_DOUBT = 0.15  # real clutter is more like an object than any that is generated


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
        return unit_rows(target.mean(axis=0) - other.mean(axis=0))

    def as_rival(self, samples: Sequence[Arrays]) -> Arrays:
        rival = Rival.of(list(map(LabelledCrops.from_flat, samples)))
        return *rival.target, *rival.other

    def object_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Arrays:
        """The crop models; the gain on their responses, with the `inexperience`; and two typical non-objects."""
        own = list(map(LabelledCrops.from_flat, samples))
        others = [Rival(Descriptors(*one[:3]), Descriptors(*one[3:])) for one in rivals]
        scoring, few = self._features.scoring, inexperience(own)
        penalty, gain = (float(np.interp(few, (0, 1), ends)) for ends in (scoring.target_penalties, scoring.gains))
        gain *= 1 - _STAGED_DOUBT * float(np.mean([one.staged for one in own if len(one.target.looks)]))
        origins = [np.vstack([self._clutter.crops[n], *(one.other[n] for one in own)]).mean(axis=0) for n in (0, 1)]
        return *fit_crop_models(own, self._clutter.crops, others, penalty), np.array([gain, few], np.float32), *origins

    def instance_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Array:
        screening, looks, _, (gain, _), *_ = self.object_model(samples, rivals)
        # With no other to choose, the allowance for few views would let any of its kind pass for it.
        return np.asarray((gain if rivals else 1) * np.concatenate([screening[:, 0], looks[:, 0]]))
