"""The matcher of `deep` and `lite`: it screens every candidate, and verifies the promising ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from attention_nodes.core.geometry import Box, centre, decoded_boxes
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Candidates, Model, ObjectModel
from attention_nodes.core.model import LEAD_SCORE, Cut, GatheredView, Matches
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.gathered import GatheredViews
from attention_nodes.models.learned.top_down import log_odds
from attention_nodes.models.learned.training_samples import Descriptors
from attention_nodes.models.learned.verification import WHOLE_BOX, describe_for_verification

# A model answers 1 for its taught crops and 0 for the rest. What led attention there is a second, weaker opinion.
# Tuned together for F1 on the search sets (docs/benchmarks.md).
_EVEN_SCREENING, _EVEN_CHECK = 0.65, 0.565  # the responses that score 0.5
_STEEPNESS = 8.0  # log odds of the score for each unit of response
_PER_LOG_ODDS = 0.1  # response for each unit of the peak's log odds
_MOST_SUPPORT = 0.4  # response that the peak can add
_LEAD_PRECEDENCE = 0.3  # of the screening score
_STREAM_SHARE = 0.3  # of the gain for few views: a stream tries everything many times, which lets more through anyway
_WORTH_A_SECOND_LOOK, _ANOTHER = 0.2, 0.3  # scores; a view that is so like another object is not gathered
_DETAILS = 2  # among the descriptors
# In a contest, an object with one view that the task does not ask for loses this share, below this response.
_UNWANTED, _UNMISTAKABLE = 0.5, 0.95
_LOOK_ALIKE = 0.5  # an object that gets this share of the best response
_CLEAR_LEAD, _DOUBT = 0.5, 0.3  # a smaller lead over a look-alike, or less detail, costs this share of the shortfall
_INSTANCE_LEAD, _LEAST_INSTANCE, _LEAST_SOLE_INSTANCE = 0.25, 0.35, 0.7  # responses


class CropMatcher:
    reorders = doubts_repeats = True

    def __init__(self, features: Features) -> None:
        self._features, self._share = features, features.scoring.check_share
        self._gathered: dict[tuple[str, str], GatheredViews] = {}  # by each model's name and key

    def set_models(self, models: Sequence[ObjectModel]) -> None:
        self._names, self._instances = [model.name for model in models], [model.instances for model in models]
        self._box_fits = [model.matrices[0][:, 1:] for model in models]  # views: only one is needed for each crop
        self._crop_models = [np.stack([one.matrices[kind][:, 0] for one in models]).T for kind in range(3)]
        self._gains, self._inexperience = np.array([model.matrices[3] for model in models]).T
        # A correction changes the model's key, so the views that it may be about go.
        own = {(model.name, model.key): model.matrices[4:] for model in models}
        self._gathered = {key: self._gathered.get(key) or GatheredViews(origins) for key, origins in own.items()}

    def gathered(self) -> Sequence[GatheredView]:
        return [view for one in self._gathered.values() for view in one.shown]

    def match(self, batch: Candidates, cut: Cut | None = None) -> Matches:
        candidates, screening = batch.candidates, self._features.describe(batch.samples)
        gains = self._gains if batch.frame.still else np.minimum(self._gains, self._gains**_STREAM_SHARE)
        for (name, _), gathered in self._gathered.items():
            if any(one.track_score and one.target == name for one in candidates):
                gathered.note_held(batch.frame)
        responses = gains * self._responses(0, screening, batch)
        support = np.array(list(map(_support, candidates)))[:, None]
        scores = _score(responses + np.minimum(support, _MOST_SUPPORT), _EVEN_SCREENING)
        wanted = np.array([batch.task.relevance(name) > 0 for name in self._names])
        wanted |= not wanted.any()
        likeliest = (scores * wanted).argmax(axis=1)
        for n, candidate in enumerate(candidates):
            if candidate.is_named and candidate.target in self._names:
                likeliest[n] = self._names.index(candidate.target)
        codes, checked = self._codes(screening, likeliest), _to_check(batch, (scores * wanted).max(axis=1))
        boxes, merits = _refitted(np.array([one.box for one in candidates]), codes), responses.copy()
        instances: list[Mapping[str, str]] = [{} for _ in candidates]
        if len(rows := np.flatnonzero(checked)):
            in_crops = decoded_boxes(codes[rows], centre(WHOLE_BOX), WHOLE_BOX.width).tolist()
            verified = describe_for_verification(self._features, batch.samples[rows], [Box(*one) for one in in_crops])
            seen = Descriptors(screening[rows], *verified)
            scores[rows] = taught = self._checked_scores(seen, support[rows], wanted, gains)
            own = replace(batch, candidates=tuple(candidates[n] for n in rows))
            if not batch.frame.still:
                if self.gathered():
                    scores[rows] = self._checked_scores(seen, support[rows], wanted, gains, own)
                self._gather(own.candidates, batch, seen, taught)
            if cut and (again := (scores[rows] * wanted).max(axis=1) >= _WORTH_A_SECOND_LOOK).any():
                # A check depends much on the framing, so a still's is repeated at the refitted box.
                some = rows[again]
                crops = cut([replace(candidates[n], box=Box(*boxes[n].tolist())) for n in some])
                verified = describe_for_verification(self._features, crops, [WHOLE_BOX] * len(crops))
                for first, second in zip(seen, (framed := self._features.describe(crops), *verified), strict=True):
                    first[again] = (first[again] + second) / 2
                scores[rows] = self._checked_scores(seen, support[rows], wanted, gains)
                boxes[some] = _refitted(boxes[some], self._codes(framed, (scores[some] * wanted).argmax(axis=1)))
            merits[rows] = (responses[rows] + gains * self._responses(1, seen.looks, own)) / 2
            for n, screened, looks in zip(rows.tolist(), seen.screening, seen.looks, strict=True):
                best = int(scores[n].argmax())
                instances[n] = {self._names[best]: _clear_instance(self._instances[best], screened, looks, self._share)}
        return Matches(scores, boxes, checked, _score(merits + support, _EVEN_SCREENING), instances)

    def _codes(self, screening: Array, objects: Array) -> Array:
        return np.array([_applied(self._box_fits[n], row) for n, row in zip(objects, screening, strict=True)])

    def _responses(self, kind: int, descriptors: Array, batch: Candidates | None) -> Array:
        """Given their batch, the gathered views count too. A still goes by what is taught alone."""
        taught = _applied(self._crop_models[kind], descriptors)
        if batch is None or batch.frame.still or kind == _DETAILS:
            return taught
        gathered = [one.responses(kind, descriptors, batch.candidates, batch.frame) for one in self._gathered.values()]
        return np.asarray(np.maximum(taught, np.column_stack(gathered)))

    def _gather(self, checked: Sequence[Candidate], batch: Candidates, seen: Descriptors, scores: Array) -> None:
        gathered = list(self._gathered.values())
        for held, screening, looks, own in zip(checked, seen.screening, seen.looks, scores, strict=True):
            if held.held_since_s >= 0 and held.target in self._names:
                row = self._names.index(held.target)
                if np.delete(own, row).max(initial=0) < _ANOTHER:
                    gathered[row].consider(held, batch, (screening, looks), float(own[row]))

    def _checked_scores(
        self, seen: Descriptors, support: Array, wanted: Array, gains: Array, batch: Candidates | None = None
    ) -> Array:
        """The gain comes after the contest, or things with one picture each would win it by their number."""
        screening, looks, details = (self._responses(kind, rows, batch) for kind, rows in enumerate(seen))
        both = (1 - self._share) * screening + self._share * looks
        weights = 1 - _UNWANTED * self._inexperience * ~wanted
        weights = np.where(both.max(axis=1, keepdims=True, initial=0, where=~wanted) >= _UNMISTAKABLE, 1, weights)
        settled = np.array(list(map(_told_apart, both * weights, details * weights)))
        winners = settled.argmax(axis=1)
        gains = gains[winners] / weights[np.arange(len(winners)), winners]
        return _score(gains[:, None] * settled + np.minimum(support, _MOST_SUPPORT) / 2, _EVEN_CHECK)


def _to_check(batch: Candidates, leads: Array) -> Array:
    candidates = batch.candidates
    due = np.array(
        [one.check_due if one.is_named else own >= LEAD_SCORE for one, own in zip(candidates, leads, strict=True)]
    )
    order = np.argsort(-leads - list(map(_precedence, candidates)), kind="stable")
    return np.isin(np.arange(len(candidates)), order[due[order]][: batch.checks])


def _refitted(boxes: Array, codes: Array) -> Array:
    return decoded_boxes(codes, boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:])


def _clear_instance(instances: Sequence[Model], screening: Array, looks: Array, share: float) -> str:
    """A sole instance has had no other to learn against, so it must fit far better."""
    row = np.concatenate([(1 - share) * np.append(screening, 1), share * np.append(looks, 1)])
    ranked = sorted(((float(one.matrix @ row), one.name) for one in instances), reverse=True)
    if not ranked:
        return ""
    least = max(ranked[1][0] + _INSTANCE_LEAD, _LEAST_INSTANCE) if len(ranked) > 1 else _LEAST_SOLE_INSTANCE
    return ranked[0][1] if ranked[0][0] >= least else ""


def _applied(matrix: Array, descriptors: Array) -> Array:
    return np.asarray(descriptors @ matrix[:-1] + matrix[-1], float)


def _score(responses: Array, even: float) -> Array:
    return np.asarray(1 / (1 + np.exp(_STEEPNESS * (even - responses))))


def _told_apart(responses: Array, details: Array) -> Array:
    """Among objects that respond alike, fine detail decides. The winner takes the best response, less any doubt."""
    alike = responses > _LOOK_ALIKE * responses.max()
    if alike.sum() < 2:
        return responses
    merits = responses + details
    second, first = np.sort(merits[alike])[-2:]
    shortfall = max(_CLEAR_LEAD - (first - second), 0) + max(_CLEAR_LEAD - details[alike][merits[alike].argmax()], 0)
    best = responses.max() - _DOUBT * shortfall
    return np.asarray(np.where(alike, best - (first - merits), np.minimum(responses, best)))


def _precedence(candidate: Candidate) -> float:
    """For a check. A clearly better newcomer goes before a lead, whose object may have moved on by the next round."""
    return 1.0 if candidate.track_score or candidate.proposed else _LEAD_PRECEDENCE * bool(candidate.track_id)


def _support(candidate: Candidate) -> float:
    return _PER_LOG_ODDS * log_odds(candidate.salience) if candidate.target else 0.0
