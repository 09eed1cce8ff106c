"""The grounding stage: occasional pictures in; observations of the task's phrases, and of all the rest, out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, centre, contains, grown, overlaps, shares_inside
from attention_nodes.core.images import Array, Pyramid, is_flat
from attention_nodes.core.messages import (
    GROUNDING_PIXELS,
    Candidate,
    Inventory,
    Observation,
    Observations,
    Picture,
    Question,
    Term,
    Verdict,
)
from attention_nodes.core.model import LEAD_SCORE, Detector, SecondOpinion
from attention_nodes.core.optics import CameraState, bearing
from attention_nodes.core.phrases import parsed
from attention_nodes.core.portraits import portrayed
from attention_nodes.core.regions import Regions
from attention_nodes.core.results import Fixation, Outcome
from attention_nodes.core.scores import doubted, log_odds_of, score_of
from attention_nodes.core.sources import Source
from attention_nodes.core.survey import Survey
from attention_nodes.core.task import UNKNOWN, Target, Task
from attention_nodes.grounding.examples import Examples, GetExample, RegionModel
from attention_nodes.grounding.surveying import surveyed
from attention_nodes.questions.matching import NEVER, fit_of, term_log_odds

_MOST_INSTANCES, _LEAST_FIXATIONS = 16, 3  # of a phrase in a picture
_NEAR_A_CUE = 1.25  # times a fixation's priority
# Tuned with the constants of examples.py. All are log odds.
_LEAST_PROPOSED, _LEAST_CHECKED, _MOST_DOUBT = -0.6, -2.5, -1.0
_MOST_PROPOSALS, _MOST_OF_AN_OBJECT, _ON_THE_BOX = 24, 5, 0.35
_LEAST_OBJECTNESS, _MOST_THINGS, _ONE_BOX = -1.0, 32, 0.5  # of an inventory: log odds, a count and an overlap


class Grounding:
    """One thread may ask for a `question` while another does the rest."""

    def __init__(self, detector: Detector, get_example: GetExample, recording: bool) -> None:
        self._detector, self._everyday = detector, np.array(list(detector.everyday_things.values()))
        self.examples, self._recording = Examples(self._survey_of_example, get_example, self._everyday), recording
        self._query = lru_cache(maxsize=2000)(detector.query)
        self._last: dict[tuple[int, bool], tuple[Array, Regions]] = {}  # of each camera, and of stills

    def question(self, words: Sequence[str], threshold: float) -> Question:
        """It is slow for words that are new."""
        self.examples.learn_corrections(words)
        things = dict.fromkeys(thing for text in words for thing in parsed(text).things)
        terms = tuple(self.examples.term(one) or Term(one, self._query(one), np.zeros(0)) for one in things)
        return Question(tuple(words), terms, self.examples.refused(words, self._everyday.shape[1]), threshold)

    def learn(self, targets: Sequence[Target]) -> bool:
        """Reads at most one taught picture, beside corrections. Returns whether there may be more."""
        self.question([text for target in targets for text in target.words], 0.0)
        return self.examples.step(targets)

    def survey(self, picture: Picture) -> Survey:
        """The last picture's regions are kept, so further questions about it are cheap."""
        last = self._last.get(key := (picture.frame.camera, picture.frame.still))
        if last is None or not (picture.as_before or np.array_equal(last[0], picture.image)):
            regions = self._detector.regions(picture.image)
            self._last[key] = last = picture.image, regions[:0] if is_flat(picture.image) else regions
        return surveyed(picture, last[1], self._everyday)

    def observe(self, picture: Picture, survey: Survey, task: Task, threshold: float) -> Observations:
        """Those of phrases are checked. Those of taught objects are only proposals, for the search to check."""
        seen, fixations, claimed, found_rows = [], [], list[tuple[Target, Box]](), []
        each = [(target, *self._instances(survey, target, task)) for target in task.targets if target.words]
        ranked = [(odds, rank, row, one) for one, found, _ in each for rank, (row, odds) in enumerate(found)]
        for log_odds, rank, row, target in sorted(ranked, key=lambda one: -one[0]):
            box, score = survey.box(row), score_of(log_odds)
            # The words that an action leads to compete: a cup is not a glass too.
            if any(one.answers == target.answers != () and overlaps(box, taken)[0, 0] > 0.6 for one, taken in claimed):
                continue
            claimed.append((target, box))
            found_rows += [row] * (score >= threshold)
            if score >= min(LEAD_SCORE, threshold):
                seen.append(Observation(target.name, box, log_odds, depth=survey.depth(row)))
            if score >= threshold or (rank < _LEAST_FIXATIONS and not target.cue):
                fixations.append((target, box, score))
        for target, _, ruled_out in each:
            seen += [Observation(target.name, survey.box(row), NEVER, Verdict.RULED_OUT) for row in ruled_out]
        seen += [
            Observation(one.target, one.box, log_odds_of(one.salience), Verdict.GLIMPSED, one.depth, one.salience)
            for one in self.proposals(survey, task)
        ]
        cues, frame = [grown(box, 2) for target, box, _ in fixations if target.cue], survey.frame
        named = tuple(_fixation(*one, threshold, cues, frame) for one in fixations)
        inventory = self._inventory(picture, survey, found_rows) if self._recording and not frame.still else None
        return Observations(Source.GROUNDING, frame, task.id, threshold, tuple(seen), named, inventory=inventory)

    def proposals(self, survey: Survey, task: Task) -> list[Candidate]:
        """Where the task's taught objects may be, the likeliest first."""
        found, models = [], self._models(task)
        for name, model in models.items():
            if survey.frame.still and model.has_kin(models.values()) and not model.trust(models.values()):
                continue  # it would propose the others of its kind, and a still's own search has been thorough
            log_odds = term_log_odds(survey, model.term)
            for row in survey.best(log_odds, _LEAST_PROPOSED, _MOST_OF_AN_OBJECT):
                if task.wants(name, box := survey.box(row), survey.frame):
                    score, depth = score_of(log_odds[row]), survey.depth(row)
                    found.append(Candidate(*centre(box), box, score, name, check_due=True, depth=depth))
        return sorted(found, key=lambda one: -one.salience)[:_MOST_PROPOSALS]

    def second_opinion(self, survey: Survey, task: Task) -> SecondOpinion:
        """It can overrule a check that refuses a thing of the right kind, but only cast doubt on one that passes."""
        models = self._models(task)
        odds = {name: term_log_odds(survey, model.term) for name, model in models.items()}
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

    def _models(self, task: Task) -> dict[str, RegionModel]:
        return {one.name: model for one in task.targets if not one.words and (model := self.examples.model(one.name))}

    def _instances(self, survey: Survey, target: Target, task: Task) -> tuple[list[tuple[int, float]], list[int]]:
        """Rows with their log odds, the best first; and rows that are ruled out."""
        log_odds, ruled_out = fit_of(survey, self.question(target.words, 0.0))
        rows = survey.best(log_odds, NEVER / 2, len(log_odds))
        rows = [row for row in rows if target.cue or task.wants(target.name, survey.box(row), survey.frame)]
        found = [(row, doubted(float(log_odds[row]), float(log_odds[rows[0]]))) for row in rows[:_MOST_INSTANCES]]
        return found, survey.best(ruled_out, log_odds_of(LEAD_SCORE), _MOST_INSTANCES)

    def _inventory(self, picture: Picture, survey: Survey, found: list[int]) -> Inventory:
        """One region for each thing. What the task has found is among them, however unusual it is."""
        rows, overlap = list[int](), overlaps(survey.boxes, survey.boxes)
        likely = (int(row) for row in np.argsort(-survey.objectness, kind="stable"))
        for row in [*(row for row in likely if survey.objectness[row] >= _LEAST_OBJECTNESS), *found]:
            if (len(rows) < _MOST_THINGS or row in found) and overlap[row, rows].max(initial=0) < _ONE_BOX:
                rows.append(row)
        things, names = survey[rows], list(self._detector.everyday_things)
        kinds = tuple(names[n] for n in things.logits(self._everyday).argmax(axis=0))
        camera = CameraState(things.frame.calibration, picture.depth if picture.depth.size else None)
        portraits = [portrayed(survey.box(row), survey.frame, picture.image, camera) for row in rows]
        # The map keeps no lasting picture of a person or an animal, so nor must that of a hat show one.
        is_animate = np.array([parsed(kind).is_animate() for kind in kinds], bool)
        inside = shares_inside(things.boxes, things.boxes)
        shows_one = (np.maximum(inside, inside.T)[:, is_animate & (things.objectness > 0)] > _ON_THE_BOX).any(axis=1)
        for row in np.flatnonzero(shows_one & ~is_animate).tolist():
            portraits[row] = replace(portraits[row], thumbnail_jpeg=b"")
        return Inventory(things.compact(), kinds, tuple(portraits))

    def _survey_of_example(self, image: Array) -> Survey:
        frame = Frame(0, "", image.shape[1], image.shape[0], still=True)
        picture = Picture.of(Shot(frame, Pyramid(image), CameraState()), GROUNDING_PIXELS)
        return surveyed(picture, self._detector.regions(picture.image), self._everyday)


def _fixation(target: Target, box: Box, score: float, threshold: float, cues: list[Box], frame: Frame) -> Fixation:
    """A cue has no priority of its own. It raises that of the targets around it."""
    outcome = Outcome.UNKNOWN if score < threshold else Outcome.CUE if target.cue else Outcome.FOUND
    near = any(contains(cue, *centre(box)) for cue in cues)
    priority = 0.0 if target.cue else target.relevance * score * (_NEAR_A_CUE if near else 1)
    label, direction = UNKNOWN if score < threshold else target.name, bearing(frame.calibration, *centre(box))
    return Fixation(*centre(box), box, label, outcome, target.name, score, "", 0.0, score, priority, direction)
