"""What grounding makes of taught pictures: a model for each object that is sought, and the corrections of phrases."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.labels import is_about
from attention_nodes.core.results import TaughtObject
from attention_nodes.core.survey import Survey
from attention_nodes.core.task import Target

GetExample = Callable[[str, int], tuple[Array, Sequence[Box]]]
_MOST_EXAMPLES, _MOST_CORRECTIONS, _KEPT_PICTURES = 8, 16, 64
_ON_THE_BOX, _OFF_THE_BOX = 0.3, 0.15  # overlaps
# Tuned together on the search sets (docs/benchmarks.md). A model answers 1 for its own regions and 0 for the rest.
_SHRINKAGE, _EVEN_RESPONSE, _STEEPNESS = 0.3, 0.47, 8.0
_KIND_SHARE, _KIND_MARGIN = 0.8, 0.5
# Of the picture's side; a patch is 0.058. The detector can say what kind a smaller thing is, but not which of its kind.
_TRUSTED_SIZE, _TRUSTED_SIZE_AMONG_ITS_KIND = (0.04, 0.06), (0.06, 0.08)


@dataclass(frozen=True)
class RegionModel:
    """A linear discriminant of the object's regions against all the others in its pictures, and its kind.

    Its kind is the everyday word that fits it best, which tells a can from an extinguisher that its pictures lack.
    """

    kind: Array  # that word's embedding
    weights: Array  # on a region's embedding
    bias: float
    size: float  # as a share of the picture's side
    shown: tuple[Survey, ...]  # its own regions in each picture

    def log_odds(self, survey: Survey) -> Array:
        return np.asarray(_KIND_SHARE * survey.log_odds(self.kind) + survey.embeddings @ self.weights + self.bias)

    def has_kin(self, others: Iterable[RegionModel]) -> bool:
        return any(one is not self and np.array_equal(one.kind, self.kind) for one in others)

    def trust(self, others: Iterable[RegionModel]) -> float:
        """From 0 to 1."""
        return float(
            np.interp(self.size, _TRUSTED_SIZE_AMONG_ITS_KIND if self.has_kin(others) else _TRUSTED_SIZE, (0, 1))
        )


@dataclass(frozen=True)
class _Example:
    own: Survey
    others: Array  # embeddings
    sizes: Array
    kinds: Array  # the log odds of each of its own regions for each everyday word


class Examples:
    def __init__(self, look_at: Callable[[Array], Survey], get_example: GetExample, everyday: Array) -> None:
        self._look_at, self._get_example, self._everyday = look_at, get_example, everyday
        self._objects: dict[str, TaughtObject] = {}
        self._pictures: dict[bytes, Survey] = {}  # several objects may be taught from one
        self._read: dict[int, _Example | None] = {}  # of the object that is being learned; None if it has gone
        self._models: dict[TaughtObject, RegionModel | None] = {}
        self._refused: dict[int, Array] = {}

    def set_objects(self, objects: Sequence[TaughtObject]) -> None:
        self._objects, current = {one.name: one for one in objects}, set(objects)
        self._models = {one: model for one, model in self._models.items() if one in current}

    def model(self, name: str) -> RegionModel | None:
        return self._models.get(self._objects[name]) if name in self._objects else None

    def refused(self, words: Sequence[str], width: int) -> Array:
        known = [self._refused[number] for _, number in self._corrections(words) if number in self._refused]
        return np.vstack([np.zeros((0, width)), *known])

    def learn_corrections(self, words: Sequence[str]) -> None:
        for name, number in self._corrections(words):
            if number not in self._refused and (example := self._example(name, number)):
                self._refused[number] = example.own.embeddings

    def step(self, targets: Sequence[Target]) -> bool:
        """Reads at most one picture of the targets' objects. Returns whether there was anything to do."""
        sought = (self._objects[one.name] for one in targets if not one.words and one.name in self._objects)
        if (own := next((one for one in sought if one.example_ids and one not in self._models), None)) is None:
            return False
        shown, refused = own.example_ids[-_MOST_EXAMPLES:], own.negative_example_ids[-_MOST_CORRECTIONS:]
        if (unread := next((one for one in shown + refused if one not in self._read), None)) is not None:
            self._read[unread] = self._example(own.name, unread)
        else:
            read, self._read = self._read, {}
            own_examples, corrections = ([one for n in ids if (one := read[n])] for ids in (shown, refused))
            self._models[own] = _fitted(own_examples, corrections, self._everyday)
        return True

    def _corrections(self, words: Sequence[str]) -> list[tuple[str, int]]:
        names = [name for name in self._objects if any(is_about(name, text) for text in words)]
        return [(name, one) for name in names for one in self._objects[name].negative_example_ids[-_MOST_CORRECTIONS:]]

    def _example(self, name: str, number: int) -> _Example | None:
        try:
            image, boxes = self._get_example(name, number)
        except AttentionError as error:
            if error.code is Code.UNAVAILABLE:
                raise
            return None  # it has been forgotten, or is damaged, which the memory folder's owner reports
        key = hashlib.sha256(image.tobytes()).digest()
        survey = self._pictures.pop(key, None) or self._look_at(image).compact()
        self._pictures = dict([*self._pictures.items(), (key, survey)][-_KEPT_PICTURES:])
        overlap = overlaps(survey.boxes, boxes)
        # Of the regions that fit a box about as well, only one is the detector's own choice for that thing.
        close = overlap > np.maximum(0.75 * overlap.max(axis=0, initial=0), _ON_THE_BOX)
        rows = [np.where(one, survey.objectness, -np.inf).argmax() for one in close.T if one.any()]
        sizes = np.exp(survey.frame.log_size(np.array(boxes)))
        own, others = survey[np.array(rows, int)], survey.embeddings[overlap.max(axis=1) < _OFF_THE_BOX]
        return _Example(own, others, sizes, own.log_odds(self._everyday).T)


def _fitted(shown: Sequence[_Example], refused: Sequence[_Example], everyday: Array) -> RegionModel | None:
    if not sum(len(one.own.boxes) for one in shown) or sum(len(one.others) for one in shown) < 2:
        return None
    own, others = (
        np.vstack(rows).astype(float) for rows in zip(*((one.own.embeddings, one.others) for one in shown), strict=True)
    )
    mean, spread = others.mean(axis=0), np.cov(others.T)
    for rows in (one.own.embeddings - mean for one in refused):  # so heavy that they end up near 0
        spread += rows.T @ rows
    difference = own.mean(axis=0) - mean
    weights = np.linalg.solve(spread + (_SHRINKAGE * others.var(axis=0).mean() + 1e-9) * np.eye(len(mean)), difference)
    weights /= difference @ weights
    size = float(np.median(np.concatenate([one.sizes for one in shown])))
    kinds = np.vstack([one.kinds for one in shown]).mean(axis=0)
    even_for_kind = min(float(kinds.max()), 0.0) - _KIND_MARGIN
    bias = -_STEEPNESS * (float(mean @ weights) + _EVEN_RESPONSE) - _KIND_SHARE * even_for_kind
    return RegionModel(everyday[kinds.argmax()], _STEEPNESS * weights, bias, size, tuple(one.own for one in shown))
