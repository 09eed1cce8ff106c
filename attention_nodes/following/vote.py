"""The vote on a track of the taught pictures, or of its words. It keeps a track from drifting for good."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from attention_nodes.core.geometry import same_object
from attention_nodes.core.messages import Held, Sighting, Sightings
from attention_nodes.core.scores import SURE, log_odds_of, score_of
from attention_nodes.following.follower import ramp
from attention_nodes.following.leads import HOLDING

_EXCESS_SHARE = 0.6  # tuned on the videos (docs/benchmarks.md)
STRONG = 0.8  # a check's score
_RECHECK_S, _UNPROVEN_RECHECK_S = 0.5, 0.15
_FAMILIAR = (0.85, 0.95)  # correlation with a confirmed view, over which a bad check comes to count in full
_INSTANCE_FADE = 0.7  # of earlier votes, at each new one
_UNPROVEN_HOLDING, _PHRASE_HOLDING = 0.85, 0.3  # of the threshold


class Vote:
    def __init__(self, score: float, now_s: float) -> None:
        self.score, self.checked_s, self._supported_s = score, now_s, now_s
        self.proven = score >= STRONG  # a check has been sure of it
        self.refuted = False  # only a new find can bring it back
        self.corrections = 0  # how many its object had been taught when it was found

    @property
    def doubted_for(self) -> float:
        """Seconds of checks with none in its favour."""
        return self.checked_s - self._supported_s

    def is_due(self, now_s: float) -> bool:
        return now_s - self.checked_s >= (_RECHECK_S if self.proven else _UNPROVEN_RECHECK_S)

    def count(self, score: float, rival: float, familiarity: float | None, threshold: float, now_s: float) -> None:
        """A bad check says little against a view that was never taught. `familiarity` is None for a cut-off one."""
        if score >= self.score or rival >= threshold:
            weight = 1.0
        else:
            weight = 0.0 if familiarity is None else max(ramp(familiarity, *_FAMILIAR), 0.0 if self.proven else 0.5)
        self.score, self.checked_s = self.score + weight / 2 * (score - self.score), now_s
        if score >= HOLDING * threshold:
            self._supported_s = now_s
        self.proven |= score >= STRONG
        self.refuted |= self.score < (HOLDING if self.proven else _UNPROVEN_HOLDING) * threshold


class PhraseVote(Vote):
    """By grounding's looks. They are few, and their scores for one object vary widely with the view."""

    def __init__(self, score: float, now_s: float) -> None:
        super().__init__(score, now_s)
        self.proven = True

    def is_due(self, now_s: float) -> bool:
        return False

    def count(self, score: float, rival: float, familiarity: float | None, threshold: float, now_s: float) -> None:
        if score >= self.score:
            weight = 0.5
        elif familiarity is None:
            weight = 0.1
        else:  # a low score says little against a new view, but none at all says that the track has slid off
            weight = 0.6 if score == 0 else 0.2 + 0.3 * ramp(familiarity, *_FAMILIAR)
        self.score, self.checked_s = self.score + weight * (score - self.score), now_s
        if score >= _PHRASE_HOLDING * threshold:
            self._supported_s = now_s
        self.refuted |= self.score < _PHRASE_HOLDING * threshold or rival >= 1


class InstanceVote:
    """On which instance a track is. One view that says nothing does not undo those that did."""

    def __init__(self, first: str) -> None:
        self._votes: dict[str, float] = {}
        self.count(first)

    @property
    def instance(self) -> str:
        """Empty if it is unclear."""
        (name, most), (_, second) = [*sorted(self._votes.items(), key=lambda one: -one[1]), ("", 0.0), ("", 0.0)][:2]
        return name if most > 2 * second else ""

    def count(self, instance: str) -> None:
        if instance:
            self._votes = {name: _INSTANCE_FADE * votes for name, votes in self._votes.items()}
            self._votes[instance] = self._votes.get(instance, 0.0) + 1


class Expectations:
    """How well this stream sees an object, by which its other finds are judged."""

    def __init__(self, repeat_doubt: float) -> None:
        self._repeat_doubt, self._best = repeat_doubt, dict[str, float]()  # log odds

    def applied(self, sightings: Sightings, held: Sequence[Held]) -> Sightings:
        self._best = {one.label: self._best[one.label] for one in held if one.label in self._best}
        for one in sightings.sightings:
            if one.checked:
                self._best[one.label] = max(self._best.get(one.label, 0.0), log_odds_of(one.score))
        return replace(sightings, sightings=tuple(self._lowered(one, held) for one in sightings.sightings))

    def _lowered(self, find: Sighting, held: Sequence[Held]) -> Sighting:
        """Scores make allowance for new views, and an object that is seen just as it was taught needs none."""
        others = (one for one in held if one.label == find.label and one.id != find.track_id)
        elsewhere = max((one.score for one in others if not same_object(one.box, find.box)), default=0.0)
        behind = min(log_odds_of(elsewhere), SURE) - (own := log_odds_of(find.score))
        doubt = max(self._repeat_doubt * behind, _EXCESS_SHARE * (self._best.get(find.label, 0.0) - SURE))
        return replace(find, score=score_of(own - doubt)) if doubt > 0 else find
