"""The learner of the `deep` and `lite` profiles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.models.learned.crop_model import fit_crop_models
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.gains import fit_gains
from attention_nodes.models.learned.training_samples import Clutter, Lesson, generic_clutter, learn_lesson


class RegressionLearner:
    def __init__(self, features: Features) -> None:
        self._features = features

    @cached_property
    def _clutter(self) -> Clutter:
        return generic_clutter(self._features)

    def warm_up(self) -> None:
        _ = self._clutter

    def lesson(self, image: Array, boxes: Sequence[Box], mask: Array | None, refused: Sequence[Box]) -> Lesson:
        return learn_lesson(self._features, image, boxes, mask, refused, self._clutter)

    def gains(self, lessons: Sequence[Lesson]) -> Array:
        return fit_gains([lesson.cells for lesson in lessons], self._clutter.cells)

    def object_model(self, lessons: Sequence[Lesson], rivals: Sequence[Lesson]) -> tuple[Array, ...]:
        return fit_crop_models(lessons, self._clutter.crops, rivals)
