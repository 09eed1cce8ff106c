"""OWL-ViT on pictures of any shape."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.model import Checker
from attention_nodes.core.regions import Regions
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones.network import checked_session
from attention_nodes.models.backbones.owl import MOST_TOKENS, PATCH
from attention_nodes.models.backbones.runtime import INPUT
from attention_nodes.models.backbones.transformer import as_patches
from attention_nodes.models.backbones.weights import OWL_TEXT, OWL_VISION, load_network
from attention_nodes.models.learned.pooling import unit_rows
from attention_nodes.models.open_vocabulary.checker import SiglipChecker
from attention_nodes.models.open_vocabulary.queries import cached_queries, everyday_words
from attention_nodes.models.open_vocabulary.tokenizer import Tokenizer

_PATCHES = 300  # as of 640x480. The 576 that it was trained on cost twice as much.
_FEWEST_ACROSS, _MOST_ACROSS = 10, 30
_TRAINED_ACROSS, _OVERSIZE = 24, 1.1  # patches; and its boxes' sides over the true ones, with these fewer patches
_AT_THE_EDGE = 0.01  # of the picture's side
_PROMPTS = ("{}", "a photo of a {}", "a photo of the {}")


class OwlDetector:
    def __init__(self, settings: Settings, download: bool = True) -> None:
        self.tokenizer = Tokenizer(settings, download)
        self._vision, self._text = (
            checked_session(load_network(source, settings, download), settings.threads, settings.provider)
            for source in (OWL_VISION, OWL_TEXT)
        )
        names = everyday_words()
        self.everyday_things = dict(zip(names, cached_queries(OWL_TEXT, names, _PROMPTS, self.query), strict=True))
        self.checker: Checker = SiglipChecker(settings, download)

    def regions(self, image: Array) -> Regions:
        height, width = image.shape[:2]
        columns = min(max(round(math.sqrt(_PATCHES * width / height)), _FEWEST_ACROSS), _MOST_ACROSS)
        rows = round(_PATCHES / columns)
        method = cv2.INTER_AREA if width > columns * PATCH else cv2.INTER_CUBIC
        found = self.regions_as_given(cv2.resize(image, (columns * PATCH, rows * PATCH), interpolation=method))
        return replace(found, boxes=_refitted(found.boxes, np.array([columns, rows])) * (width, height, width, height))

    def regions_as_given(self, image: Array) -> Regions:
        """Its sides are multiples of PATCH. Boxes are in shares of them, and may stick out."""
        patches = as_patches(image, PATCH)
        numbers, embeddings = (one[0, 0] for one in self._vision.run(None, {INPUT: patches}))
        rows, columns = patches.shape[1:3]
        # Each box is predicted relative to its patch's far corner and size (Minderer et al. 2022, section 3.2).
        y, x = np.divmod(np.arange(rows * columns), columns)
        priors = np.column_stack([x + 1, y + 1, np.ones((len(x), 2))]) / (columns, rows, columns, rows)
        boxes = 1 / (1 + np.exp(-numbers[:, :4]) * (1 - priors + 1e-4) / (priors + 1e-4))
        boxes[:, :2] -= boxes[:, 2:] / 2
        scales = np.exp(np.minimum(numbers[:, 5], 0)) + np.maximum(numbers[:, 5], 0)
        return Regions(boxes, unit_rows(embeddings), numbers[:, 4], scales)

    def query(self, text: str) -> Array:
        """The mean over the prompts that it fits in."""
        self.tokenizer.check(text)
        prompts = (self.tokenizer.ids(prompt.format(text)) for prompt in _PROMPTS)
        return unit_rows(np.mean([self.embedding(ids) for ids in prompts if len(ids) <= MOST_TOKENS], axis=0))

    def embedding(self, ids: list[int]) -> Array:
        return unit_rows(self._text.run(None, {INPUT: np.array([[[ids]]], np.int64)})[0][0, 0, -1])


def _refitted(boxes: Array, grid: Array) -> Array:
    """In shares of the picture. A side on the picture's edge stays there, to show that the thing is cut off."""
    # It was trained to step half of one of its own patches back from a patch's far corner, and these are larger.
    middles = boxes[:, :2] + boxes[:, 2:] / 2 - (1 / grid - 1 / _TRAINED_ACROSS) / 2
    halves = boxes[:, 2:] / _OVERSIZE / 2
    first = np.where(boxes[:, :2] < _AT_THE_EDGE, 0, middles - halves).clip(0, 1)
    last = np.where(boxes[:, :2] + boxes[:, 2:] > 1 - _AT_THE_EDGE, 1, middles + halves).clip(0, 1)
    return np.hstack([first, last - first])
