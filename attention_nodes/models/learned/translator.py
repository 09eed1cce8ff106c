"""Carbonetto and de Freitas's model on hundreds of features, so that the Gaussians have to share one covariance."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Recipe
from attention_nodes.core.model import Parameters, Progress
from attention_nodes.core.patches import IMPOSSIBLE, Patches, grid_layout, softmax
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.pooling import over_neighbours

# Tuned together for the errors on robomedia and MSRC (docs/paper.md).
_ROWS, _COLUMNS = 15, 20  # of patches
_STEPS = 12  # of EM
_SHARPNESS = 2.0  # the shared covariance is that of all patches, so it is wider than any word's
_SHRINKAGE = 10.0  # the prior on a word's mean, in patches
_RIDGE = 0.7  # added to the variances of standardised features
_BALANCE, _BALANCE_ROUNDS = 0.5, 3
_PLAIN_FEATURES, _PLAIN_WEIGHT = 5, 3.0  # colour and height, which would be lost among the rest
_PICTURES_AT_ONCE = 64


def _smoothed(grid: Array) -> Array:
    return over_neighbours(np.add, grid) / 9


class FeatureTranslator:
    has_variants = False

    def __init__(self, features: Features) -> None:
        self._features = features

    def patches(self, image: Array, recipe: Recipe, for_training: bool) -> Patches:
        def resized(columns: int, rows: int) -> Array:
            method = cv2.INTER_AREA if image.shape[1] > columns else cv2.INTER_CUBIC
            return cv2.resize(image, (columns, rows), interpolation=method)

        stride = self._features.stride
        picture = resized(_COLUMNS * stride, _ROWS * stride)
        wide = self._features.cells(resized(_COLUMNS // 2 * stride, (_ROWS + 1) // 2 * stride))
        maps = np.dstack([self._features.cells(picture), wide.repeat(2, axis=0).repeat(2, axis=1)[:_ROWS]])
        lab = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_BGR2LAB), (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        height = np.tile(np.linspace(-1, 1, _ROWS)[:, None], _COLUMNS)
        cells = np.dstack([_smoothed(maps), lab, height, height**2])
        cells = cells[::2, ::2] if for_training else cells  # neighbours overlap, so a quarter of them teach as much
        return Patches(cells.reshape(-1, cells.shape[2]).astype(np.float16), grid_layout(*cells.shape[:2]))

    def fit(self, pictures: Sequence[Patches], captions: Array, recipe: Recipe, progress: Progress) -> Parameters:
        centre, whitening = _whitening(pictures)
        parts = [np.s_[start : start + _PICTURES_AT_ONCE] for start in range(0, len(pictures), _PICTURES_AT_ONCE)]
        batches = [
            ((np.stack([one.features for one in pictures[part]]) - centre) @ whitening).astype(np.float16)
            for part in parts
        ]
        shares = (captions / captions.sum(axis=1, keepdims=True)).astype(np.float32)
        beliefs = [np.repeat(shares[part][:, None], batches[0].shape[1], axis=1) for part in parts]
        for step in range(_STEPS + 1):
            counts = np.zeros(captions.shape[1], np.float32)
            sums = np.zeros((len(counts), len(centre)), np.float32)
            for own, batch in zip(beliefs, batches, strict=True):
                counts += own.sum(axis=(0, 1))
                sums += np.tensordot(own, batch.astype(np.float32), ([0, 1], [0, 1]))
            if step < _STEPS:
                for n, part in enumerate(parts):
                    beliefs[n] = _expected(batches[n].astype(np.float32), beliefs[n], shares[part], sums, counts)
            progress(step / _STEPS)
        means = sums / (counts + _SHRINKAGE)[:, None]
        slopes = whitening @ means.T
        return {"slopes": slopes, "offsets": np.log(counts + 1) - 0.5 * (means**2).sum(axis=1) - centre @ slopes}

    def evidence(self, picture: Patches, parameters: Parameters) -> Array:
        return np.asarray(picture.features.astype(np.float32) @ parameters["slopes"] + parameters["offsets"])

    def beliefs(self, picture: Patches, evidence: Array, parameters: Parameters, recipe: Recipe) -> Array:
        """Context is a mean over neighbours: on these features the paper's potentials do no better."""
        beliefs = softmax(evidence)
        return _smoothed(beliefs[picture.layout]).reshape(beliefs.shape) if recipe.context else beliefs


def _whitening(pictures: Sequence[Patches]) -> tuple[Array, Array]:
    """The mean, and a matrix after which the shared covariance is the identity."""
    sample = np.vstack([one.features for one in pictures[:: len(pictures) // 300 + 1]]).astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    spread += 0.1 * np.median(spread) + 1e-6
    spread[-_PLAIN_FEATURES:] /= _PLAIN_WEIGHT
    sample = (sample - centre) / spread
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    return centre, (axes / np.sqrt(variances + _RIDGE) / spread[:, None]).astype(np.float32)


def _expected(patches: Array, beliefs: Array, shares: Array, sums: Array, counts: Array) -> Array:
    """The E step for (pictures, patches, features), with two departures from the paper that lower the error."""
    # A picture is judged by the other pictures' means. With its own included, its first guess would confirm itself.
    own_sums, own_counts = beliefs.transpose(0, 2, 1) @ patches, beliefs.sum(axis=1)
    means = (sums - own_sums) / (counts - own_counts + _SHRINKAGE)[..., None]
    evidence = _SHARPNESS * (patches @ means.transpose(0, 2, 1) - 0.5 * (means**2).sum(axis=2)[:, None])
    evidence += np.where(shares > 0, 0, IMPOSSIBLE).astype(np.float32)[:, None]
    # Every word of a caption is somewhere in its picture, so one that wins too few patches is helped.
    for _ in range(_BALANCE_ROUNDS):
        evidence += _BALANCE * np.log((shares + 1e-3) / (softmax(evidence).mean(axis=1) + 1e-3))[:, None]
    return softmax(evidence)
