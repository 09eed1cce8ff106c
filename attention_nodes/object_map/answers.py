"""Questions put to the map: which things are called so, or fit these words."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Question
from attention_nodes.core.scores import doubted, log_odds_of, score_of
from attention_nodes.object_map.entry import Entry, Evidence
from attention_nodes.object_map.identity import are_one, may_merge
from attention_nodes.object_map.index import PlaceIndex
from attention_nodes.object_map.map import ObjectMap
from attention_nodes.questions.matching import NEVER, fit_of

Admits = Callable[[str, Evidence], bool]  # whether a label answers


class Answer(NamedTuple):
    entry: Entry
    label: str
    evidence: Evidence

    @property
    def is_tracked(self) -> bool:
        """Otherwise its evidence is from what grounding has recorded."""
        return self.entry.labels.get(self.label) is self.evidence

    @property
    def sureness(self) -> float:
        """Its mean score, less up to a quarter for few sightings, and half if it is unconfirmed."""
        evidence = self.evidence
        return evidence.score * (1 - 0.5 / (1 + evidence.sightings)) * (0.5 if self.entry.is_unconfirmed else 1)


def answers(
    object_map: ObjectMap, admits: Admits, name: str, question: Question | None, held: Collection[int]
) -> list[Answer]:
    """Also those that have gone. A question with no terms is for all things, each by its kind.

    A phrase is put to all that grounding has seen of a thing, and not only to the looks that a task has had.
    """
    found, recorded, fits = list[Answer](), list[tuple[Answer, float]](), dict[str, Array]()
    for entry in object_map.entries.values():
        labels = [Answer(entry, *pair) for pair in entry.labels.items() if admits(*pair)]
        best = max(labels, key=lambda one: (one.evidence.taught, one.sureness), default=None)
        if question and entry.aspects and not (best and (best.evidence.taught or entry.id in held)):
            for key in {one.survey for one in entry.aspects} - fits.keys():
                survey = object_map.surveys[key]
                fits[key] = fit_of(survey, question.terms).log_odds if question.terms else survey.objectness
            log_odds = _fused(np.array([fits[one.survey][one.row] for one in entry.aspects]))
            recorded.append((best or Answer(entry, name or entry.kind, Evidence(False)), log_odds))
        elif best:
            found.append(best)
    best_of_kind: dict[str, float] = {
        name or one.label: log_odds_of(one.evidence.score) for one in sorted(found, key=lambda one: one.evidence.score)
    }
    for one, log_odds in sorted(recorded, key=lambda pair: -pair[1]):
        score = score_of(doubted(log_odds, best_of_kind.setdefault(name or one.label, log_odds)))
        if question and score >= question.threshold:
            count = one.entry.surveyed
            found.append(one if one.is_tracked else one._replace(evidence=Evidence(False, count, score * count, score)))
    return found


def _fused(views: Array) -> float:
    """The mean of the views' odds, so that a poor one cannot outweigh the rest. A correction of the latest stands."""
    return float(np.log(np.exp(views).mean())) if views[-1] > NEVER else NEVER


def distinct(
    found: list[Answer], in_view: Collection[int], is_animate: Callable[[Entry], bool], name: str
) -> list[Answer]:
    """One for each thing that has not gone. Several regions may be parts of one thing, or views of it."""
    kept, places = dict[int, Answer](), PlaceIndex()

    def stays_put(one: Answer) -> bool:
        return bool(one.entry.place) and (one.evidence.taught or not is_animate(one.entry))

    def rank(one: Answer) -> tuple[bool, bool, bool, float]:
        is_fixed = stays_put(one)
        return one.entry.id in in_view, one.evidence.taught, is_fixed, one.sureness if is_fixed else one.entry.seen_s

    def repeats(one: Answer, other: Answer) -> bool:
        a, b, of_one_kind = one.entry, other.entry, bool(name) or one.label == other.label
        if one.evidence.taught and not may_merge(a, b):
            return False
        if stays_put(one):  # two processes may have mapped one taught thing, but its parts are never found
            return stays_put(other) and are_one(a, b, of_one_kind and not one.evidence.taught)
        # With no place to tell them apart, only those that were seen side by side count as two.
        return of_one_kind and not a.is_apart_from(b) and a.id not in in_view

    # There is only one of a taught instance, so where it was is of no account once it has been seen elsewhere.
    sure = (one for one in found if one.evidence.instance and not any(one.entry.standing))
    elsewhere = {(one.label, one.evidence.instance) for one in sure}
    found = [one for one in found if not (one.entry.is_unconfirmed and (one.label, one.evidence.instance) in elsewhere)]
    for one in sorted((one for one in found if not one.entry.is_gone), key=rank, reverse=True):
        place = one.entry.place if stays_put(one) else None
        near = map(kept.__getitem__, places.near(place.extent.mean(axis=0), 2 * place.size + 0.2) if place else kept)
        if not any(repeats(one, other) for other in near):
            kept[one.entry.id] = one
            if place:
                places.put(one.entry.id, place.extent)
    return sorted(kept.values(), key=lambda one: -one.sureness)
