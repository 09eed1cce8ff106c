"""Naming a fixation from its 42 feature values (section 6)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.messages import Candidates, ObjectModel
from attention_nodes.core.model import Cut, GatheredView, Matches
from attention_nodes.models.paper.hierarchy import Node, best_match, merged
from attention_nodes.models.paper.learner import BACKGROUND, REFUSED

# The paper gives a single view no variance. We take a share of each value, and a floor.
_VIEW_SHARE, _VIEW_FLOOR = 0.25, 2.0
_TEMPERATURE = 8.0  # the features are far from independent, so their joint likelihood overstates the evidence
_MOST_SURPRISE = 1.5  # mean squared standard score


def _views(model: ObjectModel, number: float, name: str = "") -> list[Node]:
    rows = model.matrices[0][model.matrices[0][:, 0] == number, 1:].astype(float)
    return [Node(view, (_VIEW_SHARE * view + _VIEW_FLOOR) ** 2, name=name) for view in rows]


def _object(model: ObjectModel) -> Node:
    instances = [number for number in np.unique(model.matrices[0][:, 0]) if number >= 0]
    return merged([merged(_views(model, number, model.name), model.name) for number in instances], model.name)


class HierarchyMatcher:
    """The paper always names something. To say "unknown", a match must also be close, and beat the background."""

    reorders = doubts_repeats = False

    def set_models(self, models: Sequence[ObjectModel]) -> None:
        self._objects = [_object(model) for model in models]
        classes = defaultdict(list)
        for model, node in zip(models, self._objects, strict=True):
            classes[model.parent].append(node)
        self._root = merged(classes.pop("", []) + [merged(members) for members in classes.values()])
        background = [view for model in models for view in _views(model, BACKGROUND)]
        self._refused = {model.name: _views(model, REFUSED) for model in models}
        self._background = merged(background) if background else None

    def gathered(self) -> Sequence[GatheredView]:
        return ()

    def match(self, batch: Candidates, cut: Cut | None = None) -> Matches:
        scores = np.zeros((len(batch.candidates), len(self._objects)))
        for row, features in zip(scores, batch.samples.astype(float), strict=True):
            node, likelihood = best_match(self._root, features)
            # A class alone names no object.
            if node.name and all(view.log_likelihood(features) < likelihood for view in self._refused[node.name]):
                log_odds = 2 * (_MOST_SURPRISE - node.surprise(features) / len(features))
                if self._background:
                    log_odds = min(log_odds, (likelihood - self._background.log_likelihood(features)) / _TEMPERATURE)
                row[[one.name for one in self._objects].index(node.name)] = 0.5 + 0.5 * np.tanh(log_odds / 2)
        boxes = np.array([candidate.box for candidate in batch.candidates])
        return Matches(scores, boxes, np.ones(len(scores), bool), np.zeros_like(scores), [{}] * len(scores))
