"""The grounding stage: occasional pictures in, sightings of the task's phrases out, and a record of all the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, centre, contains, grown, overlaps
from attention_nodes.core.images import Array, Pyramid, is_flat
from attention_nodes.core.messages import Candidate, Picture, Sighting, Sightings
from attention_nodes.core.model import LEAD_SCORE, Detector, SecondOpinion
from attention_nodes.core.optics import CameraState, bearing
from attention_nodes.core.regions import Regions
from attention_nodes.core.results import Fixation, Outcome, Recollection
from attention_nodes.core.scores import log_odds_of, score_of
from attention_nodes.core.task import UNKNOWN, Target, Task
from attention_nodes.grounding.examples import Examples, GetExample, ObjectModel
from attention_nodes.grounding.look import Look, among_instances
from attention_nodes.grounding.phrase_matcher import NEVER, PhraseMatcher
from attention_nodes.grounding.record import Record

_MOST_INSTANCES, _LEAST_FIXATIONS = 16, 3  # of a phrase in a picture
_NEAR_A_CUE = 1.25  # times a fixation's priority
# Tuned with the constants of examples.py. All are log odds.
_LEAST_PROPOSED, _LEAST_CHECKED, _MOST_DOUBT = -0.6, -2.5, -1.0
_MOST_PROPOSALS, _MOST_OF_AN_OBJECT, _ON_THE_BOX = 24, 5, 0.35


class Grounding:
    """One thread may `prepare` and `recall` while another does the rest, but not during its `remember`."""

    def __init__(self, detector: Detector, get_example: GetExample, record_megabytes: float) -> None:
        self._detector, self._everyday = detector, np.array(list(detector.everyday_things.values()))
        self.examples = Examples(self._look_at_example, get_example, self._everyday)
        self.record = Record(record_megabytes)
        self._matcher = PhraseMatcher(detector, self.examples.log_odds)
        self._last: tuple[Array, Regions] | None = None

    def prepare(self, words: Sequence[str]) -> None:
        """The slow part of answering these phrases."""
        self._matcher.prepare(words)
        self.examples.learn_corrections(words)

    def learn(self, targets: Sequence[Target]) -> bool:
        """Reads at most one taught picture, beside corrections. Returns whether there may be more."""
        self.prepare([text for target in targets for text in target.words])
        return self.examples.step(targets)

    def look(self, picture: Picture) -> Look:
        """The last picture's regions are kept, so further questions about it are cheap."""
        if self._last is None or not np.array_equal(self._last[0], picture.image):
            regions = self._detector.regions(picture.image)
            self._last = picture.image, regions[:0] if is_flat(picture.image) else regions
        return Look.at(picture, self._last[1], self._everyday)

    def remember(self, picture: Picture, look: Look, task: Task, threshold: float) -> tuple[Sighting, ...]:
        """Returns the places from which things have gone."""
        instances = (pair for target in task.targets if target.words for pair in self._instances(look, target, task)[0])
        gone = self.record.observe(picture, look, [row for row, score in instances if score >= threshold])
        return tuple(Sighting(UNKNOWN, box, 0.0, 0.0, 0, True) for box in gone)

    def sightings(self, look: Look, task: Task, threshold: float) -> Sightings:
        """Those of phrases are checked. Those of taught objects are only proposals, for the search to check."""
        sightings, fixations, claimed = [], [], list[tuple[Target, Box]]()
        each = [(target, *self._instances(look, target, task)) for target in task.targets if target.words]
        ranked = [(score, rank, row, one) for one, found, _ in each for rank, (row, score) in enumerate(found)]
        for score, rank, row, target in sorted(ranked, key=lambda one: -one[0]):
            box = look.box(row)
            # The words that an action leads to compete: a cup is not a glass too.
            if any(one.answers == target.answers != () and overlaps(box, taken)[0, 0] > 0.6 for one, taken in claimed):
                continue
            claimed.append((target, box))
            if score >= min(LEAD_SCORE, threshold):
                sightings.append(Sighting(target.name, box, score, score, 0, True, look.depth(row)))
            if score >= threshold or (rank < _LEAST_FIXATIONS and not target.cue):
                fixations.append((target, box, score))
        for target, _, refuted in each:
            sightings += [Sighting(target.name, look.box(row), 0.0, 0.0, 0, True, rival=1.0) for row in refuted]
        sightings += [
            Sighting(one.target, one.box, one.salience, one.salience, 0, False, one.depth)
            for one in self.proposals(look, task)
        ]
        cues = [grown(box, 2) for target, box, _ in fixations if target.cue]
        named = [_fixation(*one, threshold, cues, look.frame) for one in fixations]
        return Sightings(look.frame, task.id, tuple(named), tuple(sightings), (), threshold)

    def proposals(self, look: Look, task: Task) -> list[Candidate]:
        """Where the task's taught objects may be, the likeliest first."""
        found, models = [], self._models(task)
        for name, model in models.items():
            if look.frame.still and model.has_kin(models.values()) and not model.trust(models.values()):
                continue  # it would propose the others of its kind, and a still's own search has been thorough
            log_odds = model.log_odds(look)
            for row in look.best(log_odds, _LEAST_PROPOSED, _MOST_OF_AN_OBJECT):
                if task.wants(name, box := look.box(row), look.frame):
                    score, depth = score_of(log_odds[row]), look.depth(row)
                    found.append(Candidate(*centre(box), box, score, name, -1, check_due=True, depth=depth))
        return sorted(found, key=lambda one: -one.salience)[:_MOST_PROPOSALS]

    def second_opinion(self, look: Look, task: Task) -> SecondOpinion:
        """It can overrule a check that refuses a thing of the right kind, but only cast doubt on one that passes."""
        models = self._models(task)
        odds = {name: model.log_odds(look) for name, model in models.items()}
        trusts = {name: model.trust(models.values()) for name, model in models.items()}

        def revised(box: Box, scores: dict[str, float]) -> dict[str, float]:
            there = overlaps(look.boxes, box)[:, 0] > _ON_THE_BOX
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

    def recall(self, label: str, words: Sequence[str], threshold: float, clear: bool = False) -> list[Recollection]:
        """From the record. With no words, everything, each under the everyday word that fits it best."""
        names, refused = list(self._detector.everyday_things), self.examples.refused(words, self._everyday.shape[1])

        def log_odds(look: Look) -> Array:
            return self._matcher.match(look, words, refused).log_odds if words else look.objectness

        def name(look: Look, row: int) -> str:
            return label or names[int((self._everyday @ look.weights[row]).argmax())]

        told = self.record.recall(log_odds, log_odds_of(threshold), name)
        if clear:
            self.record.drop(log_odds, log_odds_of(threshold) if words else -math.inf)
        return told

    def _models(self, task: Task) -> dict[str, ObjectModel]:
        return {one.name: model for one in task.targets if not one.words and (model := self.examples.model(one.name))}

    def _instances(self, look: Look, target: Target, task: Task) -> tuple[list[tuple[int, float]], list[int]]:
        """Rows with their scores, the best first; and rows that are ruled out."""
        match = self._matcher.match(look, target.words, self.examples.refused(target.words, self._everyday.shape[1]))
        rows = look.best(match.log_odds, NEVER / 2, len(look.boxes))
        rows = [row for row in rows if target.cue or task.wants(target.name, look.box(row), look.frame)]
        scores = map(score_of, among_instances(match.log_odds[rows[:_MOST_INSTANCES]]))
        refuted = look.best(match.refuted, log_odds_of(LEAD_SCORE), _MOST_INSTANCES)
        return list(zip(rows, scores, strict=False)), refuted

    def _look_at_example(self, image: Array) -> Look:
        picture = Picture.of(Frame(0, "", image.shape[1], image.shape[0], still=True), Pyramid(image), CameraState())
        return Look.at(picture, self._detector.regions(picture.image), self._everyday)


def _fixation(target: Target, box: Box, score: float, threshold: float, cues: list[Box], frame: Frame) -> Fixation:
    """A cue has no priority of its own. It raises that of the targets around it."""
    outcome = Outcome.UNKNOWN if score < threshold else Outcome.CUE if target.cue else Outcome.FOUND
    near = any(contains(cue, *centre(box)) for cue in cues)
    priority = 0.0 if target.cue else target.relevance * score * (_NEAR_A_CUE if near else 1)
    label, direction = UNKNOWN if score < threshold else target.name, bearing(frame.calibration, *centre(box))
    return Fixation(*centre(box), box, label, outcome, target.name, score, "", 0.0, score, priority, direction)
