"""The matcher of `deep` and `lite`: it screens every candidate, and verifies the promising ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.core.geometry import Box, centre, decoded_boxes
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Candidates, ObjectModel
from attention_nodes.core.model import LEAD_SCORE, Matches
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.top_down import log_odds
from attention_nodes.models.learned.verification import WHOLE_BOX, describe_for_verification

# A model answers 1 for its taught crops and 0 for the rest. What led attention there is a second, weaker opinion.
# Tuned together for F1 on the search sets (docs/benchmarks.md).
_EVEN_SCREENING, _EVEN_CHECK = 0.65, 0.55  # the responses that score 0.5
_STEEPNESS = 8.0  # log odds of the score for each unit of response
_PER_LOG_ODDS = 0.1  # response for each unit of the peak's log odds
_MOST_SUPPORT = 0.4  # response that the peak can add
_CHECK_SHARE = 0.7  # verification's weight against screening's
_UNCHECKED_DOUBT = 0.1  # response that an unverified crop loses in the ordering
_LEAD_PRECEDENCE = 0.3  # of the screening score
_LOOK_ALIKE = 0.55  # an object that gets this share of the best response
_CLEAR_LEAD, _DOUBT = 0.5, 0.3  # a smaller lead over a look-alike costs this share of the shortfall


class CropMatcher:
    reorders = True

    def __init__(self, features: Features) -> None:
        self._features = features

    def set_models(self, models: Sequence[ObjectModel]) -> None:
        self._names = [model.name for model in models]
        self._box_fits = [model.matrices[0][:, 1:] for model in models]  # views: only one is needed for each crop
        self._screening, self._looks, self._details = (
            np.stack([matrix[:, 0] for matrix in kind]).T
            for kind in zip(*(one.matrices for one in models), strict=True)
        )

    def match(self, batch: Candidates) -> Matches:
        candidates = batch.candidates
        descriptors = self._features.describe(batch.samples)
        responses, support = _applied(self._screening, descriptors), np.array(list(map(_support, candidates)))[:, None]
        scores = _score(responses + np.minimum(support, _MOST_SUPPORT), _EVEN_SCREENING)
        wanted = np.array([batch.task.relevance(name) > 0 for name in self._names])
        leads = np.where(wanted, scores, 0) if wanted.any() else scores
        likeliest = leads.argmax(axis=1)
        for n, candidate in enumerate(candidates):
            if candidate.track_id and candidate.target in self._names:
                likeliest[n] = self._names.index(candidate.target)
        codes = np.array([_applied(self._box_fits[n], row) for n, row in zip(likeliest, descriptors, strict=True)])

        due = np.array(
            [
                one.check_due if one.track_id else own >= LEAD_SCORE
                for one, own in zip(candidates, leads.max(axis=1), strict=True)
            ]
        )
        order = np.argsort(-leads.max(axis=1) - list(map(_precedence, candidates)), kind="stable")
        checked = np.isin(np.arange(len(candidates)), order[due[order]][: batch.checks])
        merits = responses - _UNCHECKED_DOUBT
        if checked.any():
            in_crops = decoded_boxes(codes[checked], centre(WHOLE_BOX), WHOLE_BOX.width)
            seen = describe_for_verification(
                self._features, batch.samples[checked], [Box(*box) for box in in_crops.tolist()]
            )
            looks = _applied(self._looks, seen.looks)
            merits[checked] = (responses[checked] + looks) / 2
            both = (1 - _CHECK_SHARE) * responses[checked] + _CHECK_SHARE * looks
            settled = np.array(list(map(_told_apart, both, _applied(self._details, seen.details))))
            scores[checked] = _score(settled + np.minimum(support[checked], _MOST_SUPPORT) / 2, _EVEN_CHECK)
        boxes = np.array([candidate.box for candidate in candidates])
        fitted = decoded_boxes(codes, boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:])
        return Matches(scores, fitted, checked, _score(merits + support, _EVEN_SCREENING))


def _applied(matrix: Array, descriptors: Array) -> Array:
    return np.asarray(descriptors @ matrix[:-1] + matrix[-1], float)


def _score(responses: Array, even: float) -> Array:
    return np.asarray(1 / (1 + np.exp(_STEEPNESS * (even - responses))))


def _told_apart(responses: Array, details: Array) -> Array:
    """Among objects that respond alike, fine detail decides. The winner takes the best response, less any doubt."""
    alike = responses > _LOOK_ALIKE * responses.max()
    if alike.sum() < 2:
        return responses
    merits = responses + details
    second, first = np.sort(merits[alike])[-2:]
    best = responses.max() - _DOUBT * max(_CLEAR_LEAD - (first - second), 0)
    return np.asarray(np.where(alike, best - (first - merits), np.minimum(responses, best)))


def _precedence(candidate: Candidate) -> float:
    """For a check. A clearly better newcomer goes before a lead, whose object may have moved on by the next round."""
    if not candidate.track_id:
        return 0.0
    return 1.0 if candidate.track_score or candidate.track_id < 0 else _LEAD_PRECEDENCE


def _support(candidate: Candidate) -> float:
    return _PER_LOG_ODDS * log_odds(candidate.salience) if candidate.target else 0.0
