"""The recognition stage: says what is at each candidate, or that it is unknown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, centre, clipped, same_object
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Candidates, ObjectModels, Sighting, Sightings
from attention_nodes.core.model import LEAD_SCORE, Cut, Profile, SecondOpinion
from attention_nodes.core.optics import bearing
from attention_nodes.core.results import Fixation, Outcome
from attention_nodes.core.task import UNKNOWN, Task

_UNCLEAR = 0.9  # of the threshold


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
    ) -> Sightings:
        self._profile.check_version(batch.feature_version, "salience")
        fixations = [_unrecognised(candidate, batch.frame) for candidate in batch.candidates]
        sightings, width, height = [], batch.frame.width, batch.frame.height
        if self._names and fixations:
            relevances = np.array([batch.task.relevance(name) for name in self._names])
            for n, (candidate, scores, fitted, checked, promise, instances) in enumerate(
                zip(batch.candidates, *self._matcher.match(batch, cut), strict=True)
            ):
                proposed = batch.frame.still and candidate.track_id  # by grounding, whose box is the better one
                box = clipped(candidate.box if proposed else Box(*fitted.tolist()), width, height)
                if min(box.width, box.height) < 1:
                    continue
                if second_opinion and checked:
                    own = dict(zip(self._names, scores.tolist(), strict=True))
                    revised = np.array(list((own | second_opinion(box, own)).values()))
                    scores, promise = revised, np.where(revised > scores, np.maximum(promise, revised), promise)
                if checked:
                    scores = self._insisted(scores, instances, candidate, batch.task, threshold)
                held = False
                if sighting := self._sighting(candidate, scores, box, bool(checked), batch, threshold):
                    sure = checked and sighting.score >= threshold
                    sightings.append(replace(sighting, instance=instances.get(sighting.label, "") if sure else ""))
                    if held := bool(candidate.track_score and not checked):  # its checks know better than screening
                        scores = np.minimum(scores, candidate.track_score * 0.99)
                        scores[self._names.index(sighting.label)] = candidate.track_score
                        promise = np.maximum(promise, scores * (scores == candidate.track_score))
                fixations[n] = self._scored(fixations[n], scores, float((promise * relevances).max()))
                if held or (fixations[n].best_label and fixations[n].score >= threshold):
                    settled = batch.frame.still or bool(candidate.track_id > 0 and (checked or candidate.track_score))
                    # Revisits come first, so a second fixation on a find is known for one.
                    found = (one for one in fixations[:n] if one.outcome is Outcome.FOUND)
                    settled |= any(one.label == fixations[n].best_label and same_object(one.box, box) for one in found)
                    fixations[n] = self._named(fixations[n], box, settled, batch)
        for n, candidate in enumerate(batch.candidates):
            if candidate.track_score and batch.task.is_phrase(candidate.target):  # only grounding can judge it
                priority = candidate.track_score * batch.task.relevance(candidate.target)
                known = replace(
                    fixations[n], best_label=candidate.target, score=candidate.track_score, priority=priority
                )
                fixations[n] = self._named(known, clipped(candidate.box, width, height), True, batch)
        if (lens := batch.frame.calibration).fx:
            fixations = [replace(one, bearing=bearing(lens, one.x, one.y)) for one in fixations]
        return Sightings(batch.frame, batch.task.id, in_order(fixations), tuple(sightings), batch.examined, threshold)

    def _insisted(
        self, scores: Array, instances: Mapping[str, str], candidate: Candidate, task: Task, threshold: float
    ) -> Array:
        """Another instance than the task insists on scores nothing. An unclear one is no find, but may stay held."""
        scores = scores.copy()
        for name in (one.name for one in task.targets if one.only and one.name in self._names):
            n, instance = self._names.index(name), instances.get(name, "")
            if not task.admits(name, instance) and (instance or not candidate.track_score):
                scores[n] = 0.0 if instance else min(scores[n], _UNCLEAR * threshold)
        return scores

    def _sighting(
        self, candidate: Candidate, scores: Array, box: Box, checked: bool, batch: Candidates, threshold: float
    ) -> Sighting | None:
        """What tracking should hear: a verdict on a target, or a screened crop that may be one."""
        best = int(scores.argmax())
        if checked and scores[best] >= threshold and batch.task.wants(self._names[best], box, batch.frame):
            label = self._names[best]
        elif candidate.track_id:
            label = candidate.target
        else:
            by_score = (self._names[n] for n in np.argsort(-scores, kind="stable") if scores[n] >= LEAD_SCORE)
            label = next((name for name in by_score if batch.task.wants(name, box, batch.frame)), "")
        if label not in self._names:
            return None
        score = float(scores[self._names.index(label)])
        rival = float(scores[best]) if checked and label != self._names[best] else 0.0
        score *= 1 - rival
        if score < min(LEAD_SCORE, threshold) and not (checked and candidate.track_id):
            return None
        return Sighting(label, box, score, candidate.salience, candidate.track_id, checked, candidate.depth, rival)

    def _scored(self, fixation: Fixation, scores: Array, priority: float) -> Fixation:
        ranked = [(self._names[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:2] if scores[n] > 0]
        (best, score), (second, second_score) = [*ranked, ("", 0.0), ("", 0.0)][:2]
        return replace(
            fixation, best_label=best, score=score, runner_up=second, runner_up_score=second_score, priority=priority
        )

    def _named(self, fixation: Fixation, box: Box, settled: bool, batch: Candidates) -> Fixation:
        name, target = fixation.best_label, batch.task.target(fixation.best_label)
        if not batch.task.wants(name, box, batch.frame):
            outcome = Outcome.CUE if target and target.cue else Outcome.IRRELEVANT
        else:
            outcome = Outcome.FOUND if settled else Outcome.UNCONFIRMED
        x, y = centre(box) if self._matcher.reorders else (fixation.x, fixation.y)
        return replace(fixation, x=x, y=y, box=box, label=name, outcome=outcome)


def _unrecognised(candidate: Candidate, frame: Frame) -> Fixation:
    box = clipped(candidate.box, frame.width, frame.height)
    return Fixation(candidate.x, candidate.y, box, UNKNOWN, Outcome.UNKNOWN, "", 0.0, "", 0.0, candidate.salience, 0.0)


def in_order(fixations: Iterable[Fixation]) -> tuple[Fixation, ...]:
    """The most promising first. Among equals, the order of attention stands."""
    return tuple(sorted(fixations, key=lambda fixation: -fixation.priority))
