"""What an open-vocabulary detector sees in a picture, whatever the words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_nodes.core.images import Array


@dataclass(frozen=True)
class Regions:
    boxes: Array  # in pixels
    embeddings: Array  # a row of unit length for each
    shifts: Array
    scales: Array

    def __getitem__(self, rows: Any) -> Regions:
        return Regions(self.boxes[rows], self.embeddings[rows], self.shifts[rows], self.scales[rows])

    @staticmethod
    def joined(each: Sequence[Regions]) -> Regions:
        return Regions(*map(np.concatenate, zip(*(vars(one).values() for one in each), strict=True)))

    def logits(self, queries: Array) -> Array:
        """Of each region (rows) for each text's embedding (columns)."""
        return np.asarray((self.embeddings @ queries.T + self.shifts[:, None]) * self.scales[:, None])
