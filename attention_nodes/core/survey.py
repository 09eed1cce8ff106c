"""One look of grounding at a picture: all that is needed to answer any phrase about it later."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, shares_inside
from attention_nodes.core.images import Array

RIVAL_SHARE = 0.5  # how far the detector's preference for an everyday word counts against a phrase, also in the check
_DUPLICATE, _PART = 0.3, 0.8  # the overlap of two boxes, and the share of one that is in the other
_LEAST_PART = 0.15  # of the outer box; anything smaller is a thing of its own
_BY_ROW = ("boxes", "embeddings", "scales", "biases", "objectness", "colours", "depths", "checked")


@dataclass(frozen=True, eq=False)
class Survey:
    """Each array from `boxes` to `checked` has a row for each region."""

    frame: Frame
    offset: Array  # of the whole picture; see `logits`
    boxes: Array
    embeddings: Array
    scales: Array
    biases: Array
    objectness: Array  # the best logit among the everyday things
    colours: Array
    depths: Array  # of the near side, the middle and the far side, in metres; zeros if not known
    checked: Array = field(default_factory=lambda: np.zeros(0, int))  # its row in `checks`, or -1; empty for all -1
    # The checker's embedding of a box, and then the log of the summed odds of its rivals, the everyday things.
    checks: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    def __post_init__(self) -> None:
        if not len(self.checked):
            object.__setattr__(self, "checked", np.full(len(self.boxes), -1))

    def __getitem__(self, rows: Any) -> Survey:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    def compact(self) -> Survey:
        used, checked = np.unique([-1, *self.checked], return_inverse=True)
        embeddings, checks = self.embeddings.astype(np.float16), self.checks[used[1:]].astype(np.float16)
        return replace(self, embeddings=embeddings, checked=checked[1:] - 1, checks=checks)

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, name).nbytes for name in ("offset", "checks", *_BY_ROW))

    def box(self, row: int) -> Box:
        return Box(*self.boxes[row].tolist())

    def depth(self, row: int) -> float:
        return float(self.depths[row, 1])

    def logits(self, queries: Array) -> Array:
        """Of each query (rows) for each region (columns); of one query, just its row."""
        return np.asarray(queries @ self.embeddings.T * self.scales + self.biases - (queries @ self.offset)[..., None])

    def log_odds(self, queries: Array) -> Array:
        own = self.logits(queries)
        return np.asarray(own - self._lost_to_rivals(own))

    def check_odds(self, query: Array, check: Array) -> Array:
        """For each region, the checker's log odds of a phrase against the everyday things; NaN if unchecked.

        `query` and `check` are the phrase's embeddings for the two models. The detector gives each word its prior.
        """
        log_odds = self.checks[:, :-1] @ check - self.checks[:, -1] if len(self.checks) else np.zeros(0)
        return np.asarray(np.append(log_odds, np.nan)[self.checked] - self._lost_to_rivals(self.logits(query)))

    def leaders(self, log_odds: Array) -> Array:
        """For each region, the best row that shows the same thing."""
        leaders, same_thing = np.full(len(log_odds), -1), self._same_thing
        for row in np.argsort(-log_odds, kind="stable"):
            if leaders[row] < 0:
                leaders[same_thing[row] & (leaders < 0)] = row
        return leaders

    def best(self, log_odds: Array, least: float, most: int) -> list[int]:
        """One row for each thing of one kind, the best first."""
        rows = np.unique(self.leaders(log_odds))
        return [int(row) for row in rows[np.argsort(-log_odds[rows], kind="stable")][:most] if log_odds[row] >= least]

    def covers(self, rows: Array) -> Array:
        """For each region, whether it shows the same thing as one of these."""
        return np.asarray(self._same_thing[rows].any(axis=0))

    def _lost_to_rivals(self, logits: Array) -> Array:
        return np.asarray(RIVAL_SHARE * np.maximum(self.objectness - logits, 0))

    @property
    def _same_thing(self) -> Array:
        return _same_thing(self.boxes.astype(np.float32).tobytes())


@lru_cache(maxsize=2)  # it is asked for several times for each phrase, also of a copy of the survey
def _same_thing(box_bytes: bytes) -> Array:
    """For every pair of regions, whether they would be one thing if they were of one kind."""
    inside = shares_inside(boxes := np.frombuffer(box_bytes, np.float32), boxes)
    both, either = inside * inside.T, inside + inside.T
    nested = (np.maximum(inside, inside.T) > _PART) & (np.minimum(inside, inside.T) > _LEAST_PART)
    return np.asarray(nested | (both > _DUPLICATE * (either - both)))
