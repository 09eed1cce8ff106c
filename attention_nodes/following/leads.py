"""What may be a target, from round to round of the search, until a check confirms it or it has gone.

A confirmed lead becomes a track. A model with no follower, the paper's, holds its finds here, by revisits alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import (
    Box,
    box_around,
    centre,
    clipped,
    contains,
    same_object,
    same_object_pairs,
    side,
)
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Held, Observation, Observations, Verdict
from attention_nodes.core.model import LEAD_SCORE
from attention_nodes.core.relevance_map import sampled
from attention_nodes.core.results import TrackState
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Task
from attention_nodes.following.belief import Belief
from attention_nodes.following.schedule import CHANGED

# These count rounds and not seconds, since only a round can tell anything about a lead.
_MISSES_TO_HIDE, _MISSES_TO_END = 2, 6
_ROUNDS_UNEXAMINED = 60  # ends a lead whose revisits never come back
_RECHECK_ROUNDS, _DOUBTFUL_RECHECK_ROUNDS = 12, 4
_DOUBTFUL, _CLEAR = 0.5, 1.2  # of the threshold
_CHANGED = 0.3  # a screening score this much above the last shows something else
_SCREENING_FADE = 0.95
_SLOW_STREAM_S = 0.25  # between frames
_MOST_LEADS = 64
_IN_VIEW = 0.97


@dataclass
class Lead:
    id: int
    label: str
    box: Box
    first_s: float
    seen_ns: int
    screening_score: float = 0.0
    salience: float = 0.0
    belief: Belief | None = None  # until its first check
    sightings: int = 0
    confirmed: bool = False
    reported: bool = False  # it has been confirmed, so its id is worth keeping through a bad check
    misses: int = 0
    rounds_waited: int = 0
    rounds_unchecked: int = 0
    changed: bool = False
    refused: bool = False  # until its next check
    depth: float = 0.0  # at the last sighting
    velocity: tuple[float, float] = (0.0, 0.0)
    instance: str = ""  # at the last check

    @property
    def score(self) -> float:
        return self.belief.score if self.belief else 0.0

    def see(self, sighting: Observation, source: Source, frame: Frame, threshold: float) -> None:
        # Until it is confirmed it keeps its best framing, so that the check gets a fair view.
        better = sighting.checked or sighting.score >= self.screening_score
        if sighting.checked:
            # A check depends much on the framing, so earlier poor ones do not count against a clearly good one.
            afresh = self.changed or (not self.reported and sighting.score >= _CLEAR * threshold)
            if self.belief and not afresh and not source.sees_all:
                self.belief.count(sighting, 1.0, threshold, frame.age_s)
            else:
                self.belief = Belief(source, max(sighting.log_odds, source.least_log_odds), frame.age_s)
            self.rounds_unchecked, self.changed, self.refused, self.instance = 0, False, False, sighting.instance
        else:
            self.changed |= bool(self.belief) and sighting.score - self.screening_score > _CHANGED
            self.screening_score = max(sighting.score, _SCREENING_FADE * self.screening_score)
        if not sighting.checked or sighting.score >= min(LEAD_SCORE, threshold):
            if self.confirmed:
                self._move_to(sighting.box, frame)
            elif better:
                self.box = sighting.box
            self.salience, self.depth = max(sighting.salience, 0.99 * self.salience), sighting.depth
            self.sightings, self.seen_ns, self.misses, self.rounds_waited = self.sightings + 1, frame.stamp_ns, 0, 0
        needed = threshold * (source.holding if self.confirmed else 1)
        self.confirmed = bool(self.belief) and self.score >= needed and self.sightings > 1 and not self.refused
        self.reported |= self.confirmed

    def _move_to(self, box: Box, frame: Frame) -> None:
        # A box fitted to the visible part of an object that the camera is turning from would slide onto its neighbour.
        if side(clipped(self.box, frame.width, frame.height)) > _IN_VIEW * side(self.box):
            width, height = (self.box.width + box.width) / 2, (self.box.height + box.height) / 2
            self.box = clipped(box_around(*centre(box), width, height), frame.width, frame.height)

    def check_urgency(self, threshold: float) -> float:
        """0 if no check is due. The unchecked come first, by their promise."""
        if not self.belief or self.changed:
            return 1 + self.screening_score
        doubtful = not (self.confirmed or self.refused) and self.score > _DOUBTFUL * threshold
        overdue = self.rounds_unchecked - (_DOUBTFUL_RECHECK_ROUNDS if doubtful else _RECHECK_ROUNDS)
        worthwhile = self.confirmed or doubtful or self.rounds_waited < 2
        return min(1 + self.score / 2 + overdue / 100, 2) if overdue >= 0 and worthwhile else 0.0


class Leads:
    """Their boxes are in the frame of the last observations."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids, self._leads, self._threshold = ids, list[Lead](), 0.0
        self._frame: Frame | None = None

    def update(self, batch: Observations, task: Task) -> None:
        frame, earlier, source, self._threshold = batch.frame, self._frame, batch.source, batch.threshold
        before = {lead.id: centre(lead.box) for lead in self._leads}
        for lead, box in zip(self._leads, self._boxes_in(frame), strict=True):
            # A miss counts only where salience looked. A sighting below undoes it.
            lead.box, examined = box, lead.id in batch.examined
            lead.misses += examined
            lead.rounds_waited = 0 if examined else lead.rounds_waited + 1
            lead.rounds_unchecked += 1
        self._frame, unseen = frame, set(before)
        for sighting in sorted(batch.observations, key=lambda one: (not one.checked, not one.track_id, -one.score)):
            # Only the search can be sent back to a lead, so another source's verdict is final.
            if (
                source.sees_all
                and sighting.checked
                and (sighting.score < self._threshold or sighting.verdict is not Verdict.CHECKED)
            ):
                continue
            if (own := self._lead_of(sighting, unseen, frame)) and own.id in unseen:
                unseen.remove(own.id)
                own.see(sighting, source, frame, self._threshold)
        for lead in self._leads:
            if lead.confirmed and lead.id in before and earlier and frame.age_s > earlier.age_s:
                step = np.subtract(centre(lead.box), before[lead.id]) / (frame.age_s - earlier.age_s)
                lead.velocity = tuple((0.7 * np.array(lead.velocity) + 0.3 * step).tolist())
        self._leads.sort(key=lambda lead: (not lead.reported, lead.id))
        labels = np.array([lead.label for lead in self._leads])
        twins = np.tril(same_object_pairs([lead.box for lead in self._leads]) & (labels[:, None] == labels), -1)
        self._leads = [
            lead
            for lead, has_older_twin in zip(self._leads, twins.any(axis=1), strict=True)
            if task.wants(lead.label, lead.box, frame)
            and contains(frame.view, *centre(lead.box))
            and lead.misses < (_MISSES_TO_END if lead.reported else 1)
            and lead.rounds_waited < _ROUNDS_UNEXAMINED
            and not has_older_twin
        ]

    def passed(self) -> list[Lead]:
        return [lead for lead in self._leads if lead.belief and lead.score >= self._threshold and not lead.refused]

    def settle(self, lead: Lead, taken: bool) -> None:
        """One that no track has taken stays, so that it is not found anew in every round."""
        if taken or (lead.belief and lead.belief.source.sees_all):
            self._leads.remove(lead)
        lead.refused, lead.confirmed, lead.reported = True, False, False

    @property
    def promising(self) -> bool:
        """Whether one is likely to pass its first check."""
        return any(not lead.belief and lead.screening_score > self._threshold for lead in self._leads)

    def held(self, frame: Frame) -> list[Held]:
        def state(lead: Lead) -> TrackState:
            return TrackState.TRACKING if lead.confirmed and lead.misses < _MISSES_TO_HIDE else TrackState.COASTING

        return [
            Held(one.id, one.label, state(one), box, one.score, one.velocity, age, one.seen_ns, one.depth)
            for one, box in zip(self._leads, self._boxes_in(frame), strict=True)
            if one.reported and (age := frame.age_s - one.first_s) >= 0
        ]

    def revisits(self, frame: Frame, change: Array) -> list[Candidate]:
        """The two that most need a check, and then the confirmed ones, the longest waiting first."""
        if self._frame and frame.age_s - self._frame.age_s > _SLOW_STREAM_S * (frame.number - self._frame.number):
            # What moves has left its lead by the next frame. It is better found afresh, and checked at once.
            changed = sampled(change, np.reshape([centre(box) for box in self._boxes_in(frame)], (-1, 2)), frame)
            self._leads = [one for one, own in zip(self._leads, changed, strict=True) if one.belief or own < CHANGED]
        boxes = dict(zip((lead.id for lead in self._leads), self._boxes_in(frame), strict=True))
        by_urgency = sorted(self._leads, key=lambda lead: -lead.check_urgency(self._threshold))
        due = [lead for lead in by_urgency[:2] if lead.check_urgency(self._threshold)]
        held = [
            lead for lead in self._leads if lead.confirmed or (lead.score >= self._threshold > 0 and not lead.refused)
        ]
        waiting = [lead for lead in sorted(held, key=lambda one: -one.rounds_waited) if lead not in due]
        return [
            Candidate(
                *centre(box), box, one.salience, one.label, one.id, one.score * one.confirmed, one in due, one.depth
            )
            for one in due + waiting
            for box in [boxes[one.id]]
        ]

    def _boxes_in(self, frame: Frame) -> list[Box]:
        boxes, depths = [lead.box for lead in self._leads], [lead.depth for lead in self._leads]
        if self._frame is None or self._frame.number == frame.number:
            return boxes
        return [Box(*box) for box in frame.propagated(boxes, self._frame, depths).tolist()]

    def _lead_of(self, sighting: Observation, unseen: set[int], frame: Frame) -> Lead | None:
        if revisited := next((lead for lead in self._leads if lead.id == sighting.track_id), None):
            return revisited
        same = (one for one in self._leads if one.label == sighting.label and same_object(one.box, sighting.box))
        if lead := next(same, None):
            return lead
        if sighting.score < min(LEAD_SCORE, self._threshold):
            return None
        if len(self._leads) >= _MOST_LEADS:
            weakest = min(self._leads, key=lambda one: (one.confirmed, one.reported, one.score, one.screening_score))
            if weakest.confirmed:
                return None
            self._leads.remove(weakest)
        self._leads.append(lead := Lead(next(self._ids), sighting.label, sighting.box, frame.age_s, frame.stamp_ns))
        unseen.add(lead.id)
        return lead
