"""What grounding says of taught objects: where they may be, and whether a check is right."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box, centre, overlaps
from attention_nodes.core.labels import phrase_of
from attention_nodes.core.messages import (
    Candidate,
    Term,
)
from attention_nodes.core.model import SecondOpinion
from attention_nodes.core.scores import log_odds_of, score_of
from attention_nodes.core.survey import Survey
from attention_nodes.core.task import Task
from attention_nodes.grounding.examples import Examples, RegionModel
from attention_nodes.questions.matching import NEVER, colour_log_odds, fit_of

# Tuned with the constants of examples.py. All are log odds.
_LEAST_PROPOSED, _LEAST_CHECKED, _MOST_DOUBT = -0.6, -2.5, -1.0
_BORNE_OUT, _POSSIBLE = -1.5, -5.0  # of a taught name's words on its own pictures; and of both together elsewhere
_MOST_PROPOSALS, _MOST_OF_AN_OBJECT, _ON_THE_BOX = 24, 5, 0.35


class Opinions:
    def __init__(self, examples: Examples, terms_of: Callable[[Sequence[str]], Sequence[Term]]) -> None:
        self._examples, self._terms_of = examples, terms_of

    def proposals(self, survey: Survey, task: Task) -> list[Candidate]:
        """Where the task's taught objects may be, the likeliest first."""
        found, models = [], self._models(task)
        for name, model in models.items():
            if survey.frame.still and model.has_kin(models.values()) and not model.trust(models.values()):
                continue  # it would propose the others of its kind, and a still's own search has been thorough
            log_odds = model.log_odds(survey)
            for row in survey.best(log_odds, _LEAST_PROPOSED, _MOST_OF_AN_OBJECT):
                if task.wants(name, box := survey.box(row), survey.frame):
                    score, depth = score_of(log_odds[row]), survey.depth(row)
                    found.append(Candidate(*centre(box), box, score, name, check_due=True, depth=depth))
        return sorted(found, key=lambda one: -one.salience)[:_MOST_PROPOSALS]

    def second_opinion(self, survey: Survey, task: Task) -> SecondOpinion:
        """It can overrule a check that refuses a thing of the right kind, but only cast doubt on one that passes."""
        models = self._models(task)
        odds = {name: model.log_odds(survey) for name, model in models.items()}
        trusts = {name: model.trust(models.values()) for name, model in models.items()}

        def revised(box: Box, scores: dict[str, float]) -> dict[str, float]:
            there = overlaps(survey.boxes, box)[:, 0] > _ON_THE_BOX
            own = {name: float(values[there].max(initial=NEVER)) for name, values in odds.items()}
            best = max(own.values(), default=0.0)
            return {
                name: score_of(
                    max(log_odds_of(scores[name]), _LEAST_CHECKED if evidence > 0 else NEVER) + trust * evidence
                )
                for name, trust in trusts.items()
                if name in scores and trust and (evidence := max(2 * own[name] - best, _MOST_DOUBT))
            }

        return revised

    def described(self, task: Task) -> dict[str, Sequence[Term]]:
        """The objects whose pictures bear their names out, as a kept find's do."""
        described = {}
        for name, model in self._models(task).items():
            with contextlib.suppress(AttentionError):  # the name is too long to read
                terms = self._terms_of([str(one) for one in phrase_of(name).descriptions])
                own = np.concatenate([fit_of(one, terms).log_odds for one in model.shown if len(one.boxes)])
                if model.trust(()) and np.median(own) > _BORNE_OUT:
                    described[name] = terms
        return described

    def possible(self, survey: Survey, task: Task, name: str, terms: Sequence[Term]) -> list[tuple[Box, float]]:
        """Where a described object's words and pictures together allow it. No likeness makes up for a wrong colour."""
        evidence = fit_of(survey, terms).log_odds + self._models(task)[name].log_odds(survey)
        evidence += np.max([colour_log_odds(survey, term) for term in terms], axis=0)
        return [(survey.box(row), float(evidence[row])) for row in survey.best(evidence, _POSSIBLE, _MOST_PROPOSALS)]

    def _models(self, task: Task) -> dict[str, RegionModel]:
        return {one.name: model for one in task.targets if not one.words and (model := self._examples.model(one.name))}
