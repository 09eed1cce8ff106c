"""The grounding stage: occasional pictures in; observations of the task's phrases, and of all the rest, out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import NO_BOX, Box, centre, contains, grown, overlaps
from attention_nodes.core.images import Array, Pyramid, is_flat
from attention_nodes.core.labels import phrase_of
from attention_nodes.core.messages import (
    GROUNDING_PIXELS,
    Feedback,
    Observation,
    Observations,
    Picture,
    Question,
    Term,
    Verdict,
)
from attention_nodes.core.model import LEAD_SCORE, Detector
from attention_nodes.core.optics import CameraState, bearing
from attention_nodes.core.phrases import Description
from attention_nodes.core.regions import Regions
from attention_nodes.core.results import Fixation, Outcome
from attention_nodes.core.scores import doubted, log_odds_of, score_of
from attention_nodes.core.sources import Source
from attention_nodes.core.survey import Survey
from attention_nodes.core.task import UNKNOWN, Target, Task
from attention_nodes.grounding.checking import Checking
from attention_nodes.grounding.examples import Examples, GetExample
from attention_nodes.grounding.inventories import inventory_of
from attention_nodes.grounding.opinions import Opinions
from attention_nodes.grounding.surveying import surveyed
from attention_nodes.grounding.zooming import Hopes, quartered, zoomed
from attention_nodes.questions.matching import NEVER, fit_of, worth_checking

_MOST_INSTANCES, _LEAST_FIXATIONS = 16, 3  # of a phrase in a picture
_REPEAT_DOUBT = 0.7  # more than the search's; chosen on COCO's scenes and the crowds (docs/benchmarks.md)
_NEAR_A_CUE = 1.25  # times a fixation's priority


class _Looked(NamedTuple):
    image: Array
    whole: Regions
    parts: list[Regions]
    next_look: tuple[int, int] = (-1, 0)  # the epoch and the round of the look that follows it


class Grounding:
    """One thread may ask for a `question` while another does the rest."""

    def __init__(self, detector: Detector, get_example: GetExample, recording: bool) -> None:
        self._detector, self._everyday = detector, np.array(list(detector.everyday_things.values()))
        self.examples, self._recording = Examples(self._survey_of_example, get_example, self._everyday), recording
        self._checking = Checking(detector.checker, self._everyday)
        self._queries = lru_cache(maxsize=2000)(self._new_queries)
        self._last: dict[tuple[int, bool], _Looked] = {}  # of each camera, and of stills
        self._hopes: dict[int, Hopes] = {}  # by camera
        self.feedback: dict[int, Feedback] = {}  # working memory's latest, by camera
        self.opinions = Opinions(self.examples, self._terms)

    def question(self, words: Sequence[str], threshold: float) -> Question:
        """It is slow for words that are new."""
        self.examples.learn_corrections(words)
        queries = (self._queries(phrase_of(text).descriptions[0]) for text in words)
        terms = (
            Term(text, *own, self.examples.refused([text], len(own[0])))
            for text, own in zip(words, queries, strict=True)
        )
        return Question(tuple(terms), threshold)

    def learn(self, targets: Sequence[Target]) -> bool:
        """Reads at most one taught picture, beside corrections. Returns whether there may be more."""
        self._terms([text for target in targets for text in target.words])
        return self.examples.step(targets)

    def survey(self, picture: Picture, task: Task) -> Survey:
        """A still in which phrases are sought is also looked at closely, in four parts.

        The last picture's regions are kept, so further questions about it are cheap.
        """
        image, last = picture.image, self._last.get(key := (picture.frame.camera, picture.frame.still))
        epoch, number = picture.frame.epoch, picture.frame.search_round
        # The picture before may have been lost on its way, or have been looked at only in part.
        if last is None or not (
            (picture.as_before and last.next_look == (epoch, number)) or np.array_equal(last.image, image)
        ):
            regions = self._detector.regions(image)
            if picture.frame.still:
                self._checking.forget_still()
            last = _Looked(image, regions[:0] if is_flat(image) else regions, [])
        self._last[key] = last._replace(next_look=(epoch, number + 1))
        is_sought = picture.frame.still and task.needs(Source.GROUNDING) and len(last.whole.boxes)
        if is_sought and not last.parts:
            last.parts.extend(quartered(self._detector, image))
        regions = Regions.joined([last.whole, *last.parts]) if is_sought else last.whole
        return surveyed(picture, last.whole, regions, self._everyday)

    def look(self, picture: Picture, task_now: Callable[[], Task], threshold: float) -> Observations:
        """At a stream's frame. After a look that was unsure of something small, the next is a close one at that."""
        frame, task = picture.frame, task_now()
        hopes = self._hopes.pop(frame.camera, None)
        part = hopes.part_of(frame) if hopes and hopes.task_id == task.id and not picture.as_before else NO_BOX
        if part == NO_BOX:
            survey = self.survey(picture, task)
            batch = self.observe(picture, survey, task_now(), threshold)  # a survey suits any task
            self._hopes[frame.camera] = Hopes.of(batch, task, self.feedback.get(frame.camera))
            return batch
        last = self._last[frame.camera, False]
        survey = surveyed(picture, last.whole, zoomed(self._detector, picture.image, part), self._everyday)
        return self.observe(
            picture, survey, task_now(), threshold, Box(*np.multiply(part, frame.view[2:] * 2).tolist())
        )

    def observe(
        self, picture: Picture, survey: Survey, task: Task, threshold: float, zoom: Box = NO_BOX
    ) -> Observations:
        """Those of phrases are checked. Those of taught objects are only proposals, for the search to check."""
        described = self.opinions.described(task)
        phrases = {one.name: self._terms(one.words) for one in task.targets if one.words and not one.cue}
        survey = self._checked(picture, survey, task, {**phrases, **described})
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
            for one in self.opinions.proposals(survey, task)
            if one.target not in described
        ]
        for name, terms in described.items():
            boxes = self.opinions.possible(survey, task, name, terms)
            seen += [Observation(name, box, log_odds, Verdict.GLIMPSED) for box, log_odds in boxes]
        cues, frame = [grown(box, 2) for target, box, _ in fixations if target.cue], survey.frame
        named = tuple(_fixation(*one, threshold, cues, frame) for one in fixations)
        is_recorded = self._recording and not frame.still and zoom == NO_BOX
        inventory = inventory_of(picture, survey, found_rows, self._detector.everyday_things) if is_recorded else None
        own = tuple(seen), named, (), inventory, zoom, tuple(described)
        return Observations(Source.GROUNDING, frame, task.id, threshold, *own)

    def _terms(self, words: Sequence[str]) -> tuple[Term, ...]:
        return self.question(words, 0.0).terms

    def _new_queries(self, description: Description) -> tuple[Array, Array]:
        """The check is of the noun alone, since its rivals have no colours."""
        return self._detector.query(description.words), self._detector.checker.query(description.noun)

    def _checked(self, picture: Picture, survey: Survey, task: Task, sought: Mapping[str, Sequence[Term]]) -> Survey:
        """The best box for each phrase comes before the second best for any."""
        ranked = []
        for name, terms in sought.items():
            promises = {row: own for term in terms for row, own in worth_checking(survey, term).items()}
            rows = [row for row in promises if task.wants(name, survey.box(row), survey.frame)]
            best = sorted(rows, key=lambda row: -promises[row])[:_MOST_INSTANCES]
            ranked += [(n, -promises[row], row) for n, row in enumerate(best)]
        return self._checking.checked(survey, picture.image, [row for *_, row in sorted(ranked)])

    def _instances(self, survey: Survey, target: Target, task: Task) -> tuple[list[tuple[int, float]], list[int]]:
        """Rows with their log odds, the best first; and rows that are ruled out."""
        log_odds, ruled_out, terms = fit_of(survey, self._terms(target.words))
        rows = survey.best(log_odds, NEVER / 2, len(log_odds))
        rows = [row for row in rows if target.cue or task.wants(target.name, survey.box(row), survey.frame)]
        best = {terms[row]: float(log_odds[row]) for row in reversed(rows)}  # a clear cup casts no doubt on a mug
        found = [
            (row, doubted(float(log_odds[row]), best[terms[row]], _REPEAT_DOUBT)) for row in rows[:_MOST_INSTANCES]
        ]
        return found, survey.best(ruled_out, log_odds_of(LEAD_SCORE), _MOST_INSTANCES)

    def _survey_of_example(self, image: Array) -> Survey:
        frame = Frame(0, "", image.shape[1], image.shape[0], still=True)
        picture = Picture.of(Shot(frame, Pyramid(image), CameraState()), GROUNDING_PIXELS)
        return surveyed(picture, regions := self._detector.regions(picture.image), regions, self._everyday)


def _fixation(target: Target, box: Box, score: float, threshold: float, cues: list[Box], frame: Frame) -> Fixation:
    """A cue has no priority of its own. It raises that of the targets around it."""
    outcome = Outcome.UNKNOWN if score < threshold else Outcome.FOUND if target.answers else Outcome.CUE
    near = any(contains(cue, *centre(box)) for cue in cues)
    priority = 0.0 if target.cue else target.relevance * score * (_NEAR_A_CUE if near else 1)
    label, direction = UNKNOWN if score < threshold else target.name, bearing(frame.calibration, *centre(box))
    return Fixation(*centre(box), box, label, outcome, target.name, score, "", 0.0, score, priority, direction)
