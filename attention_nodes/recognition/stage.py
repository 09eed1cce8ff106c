"""The recognition stage: says what is at each candidate, or that it is unknown."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from attention_nodes.geometry import Box, centre, clipped
from attention_nodes.images import Array
from attention_nodes.messages import Candidate, Candidates, Frame, ObjectModels, Sightings
from attention_nodes.profiles import Profile
from attention_nodes.results import Fixation, Outcome
from attention_nodes.task import UNKNOWN

_SURE_SCORE = 0.95  # needs no second frame


class Recognition:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._matcher = profile, profile.matcher
        self._names: list[str] = []

    def set_models(self, models: ObjectModels) -> None:
        self._profile.check_version(models.feature_version, "biasing")
        self._names = [model.name for model in models.models]
        if self._names:
            self._matcher.set_models(models.models)

    def recognise(self, batch: Candidates, threshold: float) -> Sightings:
        self._profile.check_version(batch.feature_version, "salience")
        fixations = [_unrecognised(candidate, batch.frame) for candidate in batch.candidates]
        if self._names and fixations:
            relevances = np.array([batch.task.relevance(name) for name in self._names])
            for n, (scores, box) in enumerate(zip(*self._matcher.match(batch), strict=True)):
                fixations[n] = self._scored(fixations[n], scores, relevances)
                box = clipped(Box(*box.tolist()), batch.frame.width, batch.frame.height)
                if fixations[n].best_label and fixations[n].score >= threshold and min(box.width, box.height) >= 1:
                    fixations[n] = self._named(fixations[n], box, batch.candidates[n], batch)
        return Sightings(batch.frame, batch.task.id, in_order(fixations), batch.examined)

    def _scored(self, fixation: Fixation, scores: Array, relevances: Array) -> Fixation:
        ranked = [(self._names[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:2] if scores[n] > 0]
        (best, score), (second, second_score) = [*ranked, ("", 0.0), ("", 0.0)][:2]
        priority = float((scores * relevances).max()) if self._matcher.reorders else 0.0
        return replace(
            fixation, best_label=best, score=score, runner_up=second, runner_up_score=second_score, priority=priority
        )

    def _named(self, fixation: Fixation, box: Box, candidate: Candidate, batch: Candidates) -> Fixation:
        name, target = fixation.best_label, batch.task.target(fixation.best_label)
        if not batch.task.wants(name, box, batch.frame):
            outcome = Outcome.CUE if target and target.cue else Outcome.IRRELEVANT
        elif batch.frame.still or fixation.score >= _SURE_SCORE or (candidate.track_id and candidate.target == name):
            outcome = Outcome.FOUND
        else:
            outcome = Outcome.UNCONFIRMED
        x, y = centre(box) if self._matcher.reorders else (fixation.x, fixation.y)
        return replace(fixation, x=x, y=y, box=box, label=name, outcome=outcome)


def _unrecognised(candidate: Candidate, frame: Frame) -> Fixation:
    box = clipped(candidate.box, frame.width, frame.height)
    return Fixation(candidate.x, candidate.y, box, UNKNOWN, Outcome.UNKNOWN, "", 0.0, "", 0.0, candidate.salience, 0.0)


def in_order(fixations: Iterable[Fixation]) -> tuple[Fixation, ...]:
    """The most promising first. Among equals, the order of attention stands."""
    return tuple(sorted(fixations, key=lambda fixation: -fixation.priority))
