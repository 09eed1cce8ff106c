"""Carbonetto and de Freitas's tInd and tMRF: a Gaussian for each word, with priors that weight the features, by EM.

The paper leaves the updates to Carbonetto et al. (2003). The constants are the thesis's.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Recipe
from attention_nodes.core.model import Parameters, Progress
from attention_nodes.core.patches import IMPOSSIBLE, Patches, softmax
from attention_nodes.models.paper.context import Neighbourhoods
from attention_nodes.models.paper.patches import colour_patches

_STEPS = 40  # of EM
_STEPS_BEFORE_CONTEXT = 5  # from the even start, the potentials would give every patch to the commonest word
_SHAPE, _SCALE = 0.8, 0.5  # of the inverse gamma prior on each feature's weight
_EXTRA_FREEDOM = 3  # the inverse Wishart prior on a covariance has this many more degrees than there are features


def _log_densities(features: Array, means: Array, covariances: Array) -> Array:
    precisions = np.linalg.inv(covariances)
    pulls = np.einsum("wfg,wg->wf", precisions, means)
    distances = _squares(features) @ precisions.reshape(len(means), -1).T - 2 * features @ pulls.T
    return np.asarray(-0.5 * (distances + (pulls * means).sum(axis=1) + np.linalg.slogdet(covariances)[1]))


def _squares(rows: Array) -> Array:
    return np.asarray(rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)


def _maximised(features: Array, beliefs: Array, means: Array, covariances: Array, weights: Array) -> list[Array]:
    """The M step. A small weight pulls every word's mean to 0 on that feature, which switches it off."""
    words, size = means.shape
    counts, sums, freedom = beliefs.sum(axis=0)[:, None, None], beliefs.T @ features, size + _EXTRA_FREEDOM
    new_means = weights * np.linalg.solve(covariances + counts * np.diag(weights), sums[..., None])[..., 0]
    cross = sums[:, :, None] * new_means[:, None]
    scatter = (beliefs.T @ _squares(features)).reshape(cross.shape) - cross - cross.transpose(0, 2, 1)
    scatter += counts * _squares(new_means).reshape(cross.shape)
    new_covariances = (freedom * np.eye(size) / words + scatter) / (counts + freedom + size + 1)
    return [new_means, new_covariances, (2 * _SCALE + (new_means**2).sum(axis=0)) / (2 * _SHAPE + words + 2)]


def _drawn(words: int, size: int, random: np.random.Generator) -> list[Array]:
    """Means, covariances and weights from their priors."""
    weights, freedom = _SCALE / random.gamma(_SHAPE, size=size), size + _EXTRA_FREEDOM
    draws = random.normal(0, np.sqrt(words / freedom), (words, freedom, size))
    covariances = np.linalg.inv(draws.transpose(0, 2, 1) @ draws)
    return [random.normal(0, np.sqrt(weights), (words, size)), covariances, weights]


class PaperTranslator:
    has_variants = True

    def patches(self, image: Array, recipe: Recipe, for_training: bool) -> Patches:
        return colour_patches(image, recipe.segments)

    def fit(self, pictures: Sequence[Patches], captions: Array, recipe: Recipe, progress: Progress) -> Parameters:
        raw, graph = np.vstack([picture.features for picture in pictures]), Neighbourhoods(pictures)
        centre, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-6
        features, excluded = (raw - centre) / spread, np.where(captions, 0, IMPOSSIBLE).repeat(graph.counts, axis=0)
        words, size = captions.shape[1], len(centre)
        if recipe.seed:
            random = np.random.default_rng(recipe.seed)
            gaussians, potentials = _drawn(words, size, random), random.uniform(0.01, 1, (words, words))
        else:  # every word alike, so that the first step shares each patch equally among its caption
            gaussians = [np.zeros((words, size)), np.tile(np.eye(size), (words, 1, 1)), np.ones(size)]
            potentials = np.ones((words, words))
        for step in range(_STEPS):
            evidence = _log_densities(features, *gaussians[:2]) + excluded
            context = recipe.context and (recipe.seed or step >= _STEPS_BEFORE_CONTEXT)
            beliefs = graph.beliefs(evidence, potentials) if context else softmax(evidence)
            gaussians, potentials = _maximised(features, beliefs, *gaussians), graph.potentials(beliefs)
            progress((step + 1) / _STEPS)
        named = dict(zip(("means", "covariances", "weights"), gaussians, strict=True))
        return {"centre": centre, "spread": spread, "potentials": potentials, **named}

    def evidence(self, picture: Patches, parameters: Parameters) -> Array:
        features = (picture.features - parameters["centre"]) / parameters["spread"]
        return _log_densities(features, parameters["means"], parameters["covariances"])

    def beliefs(self, picture: Patches, evidence: Array, parameters: Parameters, recipe: Recipe) -> Array:
        if not recipe.context:
            return softmax(evidence)
        return Neighbourhoods([picture]).beliefs(evidence, parameters["potentials"])
