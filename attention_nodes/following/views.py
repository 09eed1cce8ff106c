"""What a track has learned of its object: a bounded set of varied views, against what has been around it."""

from __future__ import annotations

from collections import deque

import numpy as np

from attention_nodes.core.images import SCREENING_SIDE, Array, Pyramid
from attention_nodes.core.model import Describe
from attention_nodes.following.oriented_box import OrientedBox

_MOST_VIEWS, _MOST_ANCHORS, _MOST_OTHERS = 16, 4, 32
_CONTEXT = 1.1  # less than a check's, since the background will change
_PENALTY = 0.1  # of the ridge, on descriptors of unit length
_AROUND = [(1, 0), (-1, 0), (0, 1), (0, -1), (1.1, 1.1), (-1.1, -1.1), (1.1, -1.1), (-1.1, 1.1)]  # in the box's sides
_ALIKE, _STRANGE = 0.6, 0.5


class Views:
    """Anchors are the first view and those that the taught pictures have confirmed. They are never pushed out."""

    def __init__(self, describe: Describe, pyramid: Pyramid, box: OrientedBox) -> None:
        self._describe = describe
        first, *others = self._described(pyramid, [box, *(box.moved(*step) for step in _AROUND)])
        self._anchors, self._views = [first], list[Array]()
        self._others, self._turn = deque(others, maxlen=_MOST_OTHERS), 0
        self._fit()

    def descriptor(self, pyramid: Pyramid, box: OrientedBox) -> Array:
        return np.asarray(self._described(pyramid, [box])[0])

    def likeness(self, descriptor: Array) -> float:
        """About 1 for a view that it has learned, and 0 for the surroundings."""
        return float((descriptor - self._origin) @ self._weights)

    def familiarity(self, descriptor: Array) -> float:
        """The correlation with the nearest anchor."""
        return float(self._correlations(self._anchors, descriptor).max())

    def novelty(self, descriptor: Array) -> float:
        return 1 - float(self._correlations(self._anchors + self._views, descriptor).max())

    def recognise(self, descriptor: Array) -> bool:
        """With no help from the place."""
        return self.likeness(descriptor) >= _ALIKE and self.novelty(descriptor) <= _STRANGE

    def add(self, descriptor: Array) -> None:
        """With no room, it takes the place of the view that adds least."""
        self._views.append(descriptor)
        if len(self._views) > _MOST_VIEWS:
            nearest = np.sort(self._correlations(self._anchors + self._views, np.array(self._views[:-1])), axis=0)[-2]
            del self._views[int(np.argmax(nearest))]
        self._fit()

    def look_around(self, pyramid: Pyramid, box: OrientedBox) -> None:
        """At two sides in turn, so that a hand is known for something else before it covers the object."""
        self._turn = 2 - self._turn
        self._others.extend(self._described(pyramid, [box.moved(*step) for step in _AROUND[self._turn :][:2]]))
        self._fit()

    def anchor(self, descriptor: Array) -> None:
        self._anchors = [self._anchors[0], *[*self._anchors[1:], descriptor][1 - _MOST_ANCHORS :]]
        self._fit()

    def _described(self, pyramid: Pyramid, boxes: list[OrientedBox]) -> Array:
        return self._describe(np.stack([box.cut(pyramid, _CONTEXT, SCREENING_SIDE) for box in boxes]))

    def _correlations(self, views: list[Array], descriptors: Array) -> Array:
        """Of each view (rows) with one descriptor, or with several (columns)."""
        rows, own = np.array(views) - self._origin, descriptors - self._origin
        lengths = np.multiply.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(own, axis=-1))
        return np.asarray(rows @ own.T / (lengths + 1e-6))

    def _fit(self) -> None:
        own, others = np.array(self._anchors + self._views), np.array(self._others)
        self._origin = others.mean(axis=0)
        # An identical neighbour is not background.
        others = others[self._correlations(self._anchors, others).max(axis=0) < 0.6]
        rows = np.vstack([own, others]) - self._origin
        wanted = np.arange(len(rows)) < len(own)
        gram = rows @ rows.T
        ridge = _PENALTY * (float(gram.diagonal().mean()) + 1e-6) * np.eye(len(rows))
        self._weights = rows.T @ np.linalg.solve(gram + ridge, wanted).astype(np.float32)
