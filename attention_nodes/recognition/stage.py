"""The recognition stage: a second look at each candidate names it and refits its box."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from attention_nodes.features import Features, check_version
from attention_nodes.geometry import Box, centre, clipped, decoded_boxes
from attention_nodes.images import Array
from attention_nodes.messages import Candidate, Candidates, Frame, ObjectModels, Sightings
from attention_nodes.results import Fixation, Outcome
from attention_nodes.salience.top_down import log_odds
from attention_nodes.task import UNKNOWN

# A model answers 1 for its taught crops and 0 for the rest. What led attention there is a second, weaker opinion.
_EVEN_RESPONSE = 0.65
_STEEPNESS = 8.0
_PER_LOG_ODDS = 0.1
_MOST_SUPPORT = 0.4
_TRACK_SUPPORT = 0.18
_SURE_SCORE = 0.95  # needs no second frame


class Recognition:
    def __init__(self, features: Features) -> None:
        self._features = features
        self._names: list[str] = []
        self._matrix: Array = np.zeros((1, 0))

    def set_models(self, models: ObjectModels) -> None:
        check_version(self._features, models.feature_version, "biasing")
        self._names = [model.name for model in models.models]
        if self._names:
            self._matrix = np.hstack([model.matrix for model in models.models])

    def recognise(self, batch: Candidates, threshold: float) -> Sightings:
        check_version(self._features, batch.feature_version, "salience")
        fixations = [_unrecognised(candidate, batch.frame) for candidate in batch.candidates]
        if self._names and fixations:
            answers = self._features.describe(batch.crops) @ self._matrix[:-1] + self._matrix[-1]
            for n, answer in enumerate(answers.reshape(len(answers), -1, 5)):
                fixations[n] = self._second_look(fixations[n], batch.candidates[n], answer, batch, threshold)
        return Sightings(batch.frame, batch.task.id, in_order(fixations), batch.examined)

    def _second_look(
        self, fixation: Fixation, candidate: Candidate, answers: Array, batch: Candidates, threshold: float
    ) -> Fixation:
        scores = _scores(answers[:, 0].astype(float) + _support(candidate))
        best, *others = np.argsort(-answers[:, 0], kind="stable").tolist()
        name, score = self._names[best], float(scores[best])
        priority = float((scores * [batch.task.relevance(name) for name in self._names]).max())
        fixation = replace(fixation, best_label=name, score=score, priority=priority)
        if others:
            fixation = replace(fixation, runner_up=self._names[others[0]], runner_up_score=float(scores[others[0]]))

        refitted = decoded_boxes(answers[[best], 1:], centre(candidate.box), np.array(candidate.box[2:]))[0]
        box = clipped(Box(*refitted.tolist()), batch.frame.width, batch.frame.height)
        if score < threshold or min(box.width, box.height) < 1:
            return fixation
        confirmed = batch.frame.still or score >= _SURE_SCORE or (candidate.track_id and candidate.target == name)
        outcome = Outcome.FOUND if confirmed else Outcome.UNCONFIRMED
        x, y = centre(box)
        return replace(
            fixation,
            x=x,
            y=y,
            box=box,
            label=name,
            outcome=outcome if batch.task.wants(name, box) else Outcome.IRRELEVANT,
        )


def _support(candidate: Candidate) -> float:
    if candidate.track_id:
        return _TRACK_SUPPORT
    return min(_PER_LOG_ODDS * log_odds(candidate.salience), _MOST_SUPPORT) if candidate.target else 0.0


def _scores(responses: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(_STEEPNESS * (_EVEN_RESPONSE - responses))))


def _unrecognised(candidate: Candidate, frame: Frame) -> Fixation:
    box = clipped(candidate.box, frame.width, frame.height)
    return Fixation(candidate.x, candidate.y, box, UNKNOWN, Outcome.UNKNOWN, "", 0.0, "", 0.0, candidate.salience, 0.0)


def in_order(fixations: Iterable[Fixation]) -> tuple[Fixation, ...]:
    """The most promising first. Without a task, the order of salience stands."""
    return tuple(sorted(fixations, key=lambda fixation: -fixation.priority))
