"""The matcher of the `deep` and `lite` profiles: a second look at a crop of each candidate."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.features import Features
from attention_nodes.geometry import decoded_boxes
from attention_nodes.images import Array
from attention_nodes.messages import Candidate, Candidates, Model
from attention_nodes.salience.top_down import log_odds

# A model answers 1 for its taught crops and 0 for the rest. What led attention there is a second, weaker opinion.
_EVEN_RESPONSE = 0.65
_STEEPNESS = 8.0
_PER_LOG_ODDS = 0.1
_MOST_SUPPORT = 0.4
_TRACK_SUPPORT = 0.18


class CropMatcher:
    reorders = True

    def __init__(self, features: Features) -> None:
        self._features = features

    def set_models(self, models: Sequence[Model]) -> None:
        self._matrix = np.hstack([model.matrix for model in models])

    def match(self, batch: Candidates) -> tuple[Array, Array]:
        answers = self._features.describe(batch.samples) @ self._matrix[:-1] + self._matrix[-1]
        answers = answers.reshape(len(answers), -1, 5).astype(float)
        responses = answers[..., 0] + np.array(list(map(_support, batch.candidates)))[:, None]
        boxes = np.array([candidate.box for candidate in batch.candidates])
        codes = answers[np.arange(len(answers)), responses.argmax(axis=1), 1:]
        scores = 1 / (1 + np.exp(_STEEPNESS * (_EVEN_RESPONSE - responses)))
        return scores, decoded_boxes(codes, boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:])


def _support(candidate: Candidate) -> float:
    support = min(_PER_LOG_ODDS * log_odds(candidate.salience), _MOST_SUPPORT) if candidate.target else 0.0
    # A small tracked object raises no peak in the frames whose tiles are elsewhere.
    return max(support, _TRACK_SUPPORT) if candidate.track_id else support
