"""One look at a picture: all that is needed to answer any phrase about it later."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, overlaps, shares_inside
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Picture
from attention_nodes.core.regions import Regions
from attention_nodes.grounding.colours import colour_shares

# Tuned together on the text sets (docs/benchmarks.md). Some words score high on everything, so a part of a word's mean
# over the picture is taken off; and a region that some everyday word fits better loses a part of the difference.
_MEAN_SHARE, _RIVAL_SHARE = 0.45, 0.5
_EVEN_LOGIT = 1.2  # after the first of those; it scores 0.5
_SHORTFALL_SHARE = 0.25
_DUPLICATE, _PART = 0.3, 0.8  # the overlap of two boxes, and the share of one that is in the other
_LEAST_PART = 0.15  # of the outer box; anything smaller is a thing of its own
_LEAST_SIDE = 4  # pixels
_SAMPLES = (np.arange(12) + 0.5) / 12  # of the depth, across a box


@dataclass(frozen=True)
class Look:
    """Each array has a row for each region."""

    frame: Frame
    boxes: Array
    embeddings: Array
    weights: Array  # a region's log odds for a query are its weights times the query, plus its bias
    biases: Array
    objectness: Array  # the best log odds among the everyday things
    colours: Array
    depths: Array  # of the near side, the middle and the far side, in metres; zeros if not known

    @staticmethod
    def at(picture: Picture, regions: Regions, everyday: Array) -> Look:
        frame, (height, width) = picture.frame, picture.image.shape[:2]
        weights, biases = regions.embeddings * regions.scales[:, None], regions.shifts * regions.scales
        share = _MEAN_SHARE / max(len(biases), 1)
        weights, biases = weights - share * weights.sum(axis=0), biases - share * biases.sum() - _EVEN_LOGIT
        shares = regions.boxes / (width, height, width, height)
        boxes = shares * (frame.width, frame.height, frame.width, frame.height)
        objectness = (weights @ everyday.T).max(axis=1) + biases
        colours, depths = colour_shares(picture.image, regions.boxes), _depths(picture.depth, shares)
        look = Look(frame, boxes, regions.embeddings, weights, biases, objectness, colours, depths)
        return look[boxes[:, 2:].min(axis=1) >= _LEAST_SIDE]

    def __getitem__(self, rows: Any) -> Look:
        return Look(self.frame, *(getattr(self, one.name)[rows] for one in fields(self)[1:]))

    def compact(self) -> Look:
        return replace(self, embeddings=self.embeddings.astype(np.float16), weights=self.weights.astype(np.float16))

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, one.name).nbytes for one in fields(self)[1:])

    def box(self, row: int) -> Box:
        return Box(*self.boxes[row].tolist())

    def depth(self, row: int) -> float:
        return float(self.depths[row, 1])

    def log_odds(self, query: Array) -> Array:
        own = self.weights @ query + self.biases
        return np.asarray(own - _RIVAL_SHARE * np.maximum(self.objectness - own, 0))

    @cached_property
    def _same_thing(self) -> Array:
        """For every pair of regions, whether they would be one thing if they were of one kind."""
        inside = shares_inside(self.boxes, self.boxes)
        nested = (np.maximum(inside, inside.T) > _PART) & (np.minimum(inside, inside.T) > _LEAST_PART)
        return np.asarray((overlaps(self.boxes, self.boxes) >= _DUPLICATE) | nested)

    def leaders(self, log_odds: Array) -> Array:
        """For each region, the best row that shows the same thing."""
        leaders = np.full(len(log_odds), -1)
        for row in np.argsort(-log_odds, kind="stable"):
            if leaders[row] < 0:
                leaders[self._same_thing[row] & (leaders < 0)] = row
        return leaders

    def best(self, log_odds: Array, least: float, most: int) -> list[int]:
        """One row for each thing of one kind, the best first."""
        rows = np.unique(self.leaders(log_odds))
        return [int(row) for row in rows[np.argsort(-log_odds[rows], kind="stable")][:most] if log_odds[row] >= least]

    def covers(self, rows: Array) -> Array:
        """For each region, whether it is much the same box as one of these."""
        return np.asarray((overlaps(self.boxes, self.boxes[rows]) >= _DUPLICATE).any(axis=1))

    def holds(self, row: int) -> Array:
        return np.asarray(shares_inside(self.boxes[row], self.boxes)[0] > _PART)


def among_instances(log_odds: Array) -> Array:
    """Beside a far better one, a further instance is more likely a mistake."""
    return np.asarray(log_odds - _SHORTFALL_SHARE * (log_odds.max(initial=-np.inf) - log_odds))


def _depths(depth: Array, shares: Array) -> Array:
    if not depth.size or not len(shares):
        return np.zeros((len(shares), 3), np.float32)

    def quantile(part: float, share: float) -> Array:
        steps = 0.5 + (_SAMPLES - 0.5) * part
        x, y = (((shares[:, [n]] + shares[:, [n + 2]] * steps) * depth.shape[1 - n]).astype(int) for n in (0, 1))
        values = np.sort(depth[y[:, :, None], x[:, None, :]].reshape(len(shares), -1), axis=1)
        unknown, count = (values <= 0).sum(axis=1), values.shape[1]
        chosen = values[np.arange(len(values)), (unknown + share * (count - 1 - unknown)).astype(int)]
        return np.asarray(chosen * (unknown < 0.75 * count))

    middle = quantile(0.5, 0.5)
    return np.asarray(np.column_stack([quantile(1, 0.03), middle, quantile(1, 0.9)]) * (middle > 0)[:, None])
