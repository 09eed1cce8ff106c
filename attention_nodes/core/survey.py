"""One look of grounding at a picture: all that is needed to answer any phrase about it later."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, overlaps, shares_inside
from attention_nodes.core.images import Array

_RIVAL_SHARE = 0.5  # a region that an everyday word fits better loses this share of the difference
_DUPLICATE, _PART = 0.3, 0.8  # the overlap of two boxes, and the share of one that is in the other
_LEAST_PART = 0.15  # of the outer box; anything smaller is a thing of its own
_BY_ROW = ("boxes", "embeddings", "scales", "biases", "objectness", "colours", "depths")


@dataclass(frozen=True, eq=False)
class Survey:
    """Each array but `offset` has a row for each region."""

    frame: Frame
    offset: Array  # of the whole picture; see `logits`
    boxes: Array
    embeddings: Array
    scales: Array
    biases: Array
    objectness: Array  # the best logit among the everyday things
    colours: Array
    depths: Array  # of the near side, the middle and the far side, in metres; zeros if not known

    def __getitem__(self, rows: Any) -> Survey:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    def compact(self) -> Survey:
        return replace(self, embeddings=self.embeddings.astype(np.float16))

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, name).nbytes for name in ("offset", *_BY_ROW))

    def box(self, row: int) -> Box:
        return Box(*self.boxes[row].tolist())

    def depth(self, row: int) -> float:
        return float(self.depths[row, 1])

    def logits(self, queries: Array) -> Array:
        """Of each query (rows) for each region (columns); of one query, just its row."""
        return np.asarray(queries @ self.embeddings.T * self.scales + self.biases - (queries @ self.offset)[..., None])

    def log_odds(self, queries: Array) -> Array:
        own = self.logits(queries)
        return np.asarray(own - _RIVAL_SHARE * np.maximum(self.objectness - own, 0))

    @cached_property
    def same_thing(self) -> Array:
        """For every pair of regions, whether they would be one thing if they were of one kind."""
        inside = shares_inside(self.boxes, self.boxes)
        nested = (np.maximum(inside, inside.T) > _PART) & (np.minimum(inside, inside.T) > _LEAST_PART)
        return np.asarray((overlaps(self.boxes, self.boxes) >= _DUPLICATE) | nested)

    def leaders(self, log_odds: Array) -> Array:
        """For each region, the best row that shows the same thing."""
        leaders = np.full(len(log_odds), -1)
        for row in np.argsort(-log_odds, kind="stable"):
            if leaders[row] < 0:
                leaders[self.same_thing[row] & (leaders < 0)] = row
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
