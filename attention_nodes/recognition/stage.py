"""The recognition stage: says what is at each candidate, or that it is unknown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from attention_nodes.core.geometry import Box, centre, clipped, same_object
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Candidates, ObjectModels, Observation, Observations, Verdict
from attention_nodes.core.model import LEAD_SCORE, Cut, Profile, SecondOpinion
from attention_nodes.core.optics import bearing
from attention_nodes.core.results import Fixation, Outcome
from attention_nodes.core.scores import log_odds_of
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN


class Recognition:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._matcher = profile, profile.matcher
        self._names: list[str] = []

    def set_models(self, models: ObjectModels) -> None:
        self._profile.check_version(models.feature_version, "biasing")
        self._names = [model.name for model in models.models]
        if self._names:
            self._matcher.set_models(models.models)

    def recognise(
        self, batch: Candidates, threshold: float, second_opinion: SecondOpinion | None = None, cut: Cut | None = None
    ) -> Observations:
        self._profile.check_version(batch.feature_version, "salience")
        frame, task, observations = batch.frame, batch.task, list[Observation]()
        fixations = [self._as_known(candidate, batch) for candidate in batch.candidates]
        relevances = np.array([task.relevance(name) for name in self._names])
        matches = (
            zip(batch.candidates, *self._matcher.match(batch, cut), strict=True) if self._names and fixations else ()
        )
        for n, (candidate, scores, fitted, checked, promise, instances) in enumerate(matches):
            box = clipped(candidate.box if candidate.proposed else Box(*fitted.tolist()), frame.width, frame.height)
            if min(box.width, box.height) < 1:
                continue
            if second_opinion and checked:
                own = dict(zip(self._names, scores.tolist(), strict=True))
                revised = np.array(list((own | second_opinion(box, own)).values()))
                scores, promise = revised, np.where(revised > scores, np.maximum(promise, revised), promise)
            observations += [
                replace(one, instance=instances.get(one.label, "") if one.score >= threshold else "")
                for one in self._observations(candidate, scores, box, bool(checked), batch, threshold)
            ]
            if not candidate.track_score or checked:  # a track's checks know better than screening
                unknown = self._as_known(replace(candidate, track_score=0.0), batch)
                fixations[n] = one = self._scored(unknown, scores, float((promise * relevances).max()))
                if one.best_label and one.score >= threshold:
                    # Revisits come first, so a second fixation on a find is known for one.
                    found = (old for old in fixations[:n] if old.outcome is Outcome.FOUND)
                    settled = frame.still or bool(candidate.track_id and checked)
                    settled |= any(old.label == one.best_label and same_object(old.box, box) for old in found)
                    instance = instances.get(one.best_label) or candidate.instance
                    fixations[n] = self._named(one, box, settled, batch, instance)
        if frame.calibration.fx:
            fixations = [replace(one, bearing=bearing(frame.calibration, one.x, one.y)) for one in fixations]
        return Observations(
            Source.SEARCH, frame, task.id, threshold, tuple(observations), in_order(fixations), batch.examined
        )

    def _as_known(self, candidate: Candidate, batch: Candidates) -> Fixation:
        """Unknown, unless a track holds it."""
        box, score = clipped(candidate.box, batch.frame.width, batch.frame.height), candidate.track_score
        name, priority = candidate.target if score else "", score * batch.task.relevance(candidate.target)
        one = Fixation(
            candidate.x, candidate.y, box, UNKNOWN, Outcome.UNKNOWN, name, score, "", 0.0, candidate.salience, priority
        )
        return self._named(one, box, True, batch, candidate.instance) if score else one

    def _observations(
        self, candidate: Candidate, scores: Array, box: Box, checked: bool, batch: Candidates, threshold: float
    ) -> Iterator[Observation]:
        """What following should hear: a verdict on what was revisited, and any target that this is or may be."""
        best, least = int(scores.argmax()), min(LEAD_SCORE, threshold)

        def of(n: int, track_id: int = 0) -> Observation:
            rival = float(scores[best]) if checked and n != best else 0.0
            verdict = Verdict.RIVALLED if rival >= threshold > 0 else Verdict.CHECKED if checked else Verdict.GLIMPSED
            log_odds = log_odds_of(float(scores[n]) * (1 - rival))
            return Observation(self._names[n], box, log_odds, verdict, candidate.depth, candidate.salience, track_id)

        likely = (int(n) for n in np.argsort(-scores, kind="stable") if scores[n] >= least)
        wanted = next((n for n in likely if batch.task.wants(self._names[n], box, batch.frame)), None)
        if candidate.track_id and candidate.target in self._names:
            if (own := of(self._names.index(candidate.target), candidate.track_id)).checked or own.score >= least:
                yield own
            if own.verdict is Verdict.RIVALLED and wanted == best:
                yield of(best)
        elif not candidate.track_id and wanted is not None and (new := of(wanted)).score >= least:
            yield new

    def _scored(self, fixation: Fixation, scores: Array, priority: float) -> Fixation:
        ranked = [(self._names[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:2] if scores[n] > 0]
        (best, score), (second, second_score) = [*ranked, ("", 0.0), ("", 0.0)][:2]
        return replace(
            fixation, best_label=best, score=score, runner_up=second, runner_up_score=second_score, priority=priority
        )

    def _named(self, fixation: Fixation, box: Box, settled: bool, batch: Candidates, instance: str) -> Fixation:
        name, target = fixation.best_label, batch.task.target(fixation.best_label)
        if not (target and batch.task.admits(name, instance) and batch.task.shows(name, box, batch.frame)):
            outcome = Outcome.CUE if target and not target.answers else Outcome.IRRELEVANT
        else:
            outcome = Outcome.FOUND if settled else Outcome.UNCONFIRMED
        x, y = centre(box) if self._matcher.reorders else (fixation.x, fixation.y)
        return replace(fixation, x=x, y=y, box=box, label=name, outcome=outcome)


def in_order(fixations: Iterable[Fixation]) -> tuple[Fixation, ...]:
    """The most promising first. Among equals, the order of attention stands."""
    return tuple(sorted(fixations, key=lambda fixation: -fixation.priority))
