"""The evidence that a track or a lead is what it is called. It keeps a track from drifting for good."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from attention_nodes.core.geometry import same_object
from attention_nodes.core.messages import Held, Observation, Observations, Verdict
from attention_nodes.core.scores import SURE, doubted, log_odds_of, score_of
from attention_nodes.core.sources import Source

STRONG = 0.8  # a check's score
_EXCESS_SHARE = 0.6  # tuned on the videos (docs/benchmarks.md)
RECHECK_S, _UNPROVEN_RECHECK_S = 0.5, 0.15
_INSTANCE_FADE = 0.7  # of earlier votes at each new one, so that the latest few decide


class Belief:
    """A recursive filter of log odds. Checks of one thing share their errors, so they are averaged and not added."""

    def __init__(self, source: Source, log_odds: float, now_s: float) -> None:
        self.source, self.log_odds, self.checked_s, self._supported_s = source, log_odds, now_s, now_s
        self.proven = source.sees_all or self.score >= STRONG  # otherwise it may be a passing likeness
        self.refuted = False  # only a new find can bring it back

    @property
    def score(self) -> float:
        return score_of(self.log_odds)

    @property
    def doubted_for(self) -> float:
        """Seconds of checks with none in its favour."""
        return self.checked_s - self._supported_s

    def is_due(self, now_s: float) -> bool:
        return now_s - self.checked_s + 1e-6 >= (RECHECK_S if self.proven else _UNPROVEN_RECHECK_S)

    def count(self, check: Observation, visibility: float, threshold: float, now_s: float) -> None:
        """A bad check counts as far as its source would have known the thing there: `visibility`, from 0 to 1."""
        log_odds, holding = max(check.log_odds, self.source.least_log_odds), self.source.holding
        if log_odds >= self.log_odds:
            self.log_odds = (self.log_odds + log_odds) / 2
        elif weight := (1.0 if check.verdict is Verdict.RIVALLED else visibility) / 2:
            # No view is so sure that it outweighs many later ones.
            self.log_odds = weight * log_odds + (1 - weight) * min(self.log_odds, max(log_odds, SURE))
        self.checked_s = now_s
        if check.score >= holding * threshold:
            self._supported_s = now_s
        self.proven |= check.score >= STRONG
        needed = threshold * (holding if self.proven else (1 + holding) / 2)
        self.refuted |= self.score < needed or check.verdict is Verdict.RULED_OUT


class InstanceVote:
    """On which instance a track is. One view that says nothing does not undo those that did."""

    def __init__(self) -> None:
        self._votes: dict[str, float] = {}

    @property
    def instance(self) -> str:
        """Empty if it is unclear."""
        (name, most), (_, second) = [*sorted(self._votes.items(), key=lambda one: -one[1]), ("", 0.0), ("", 0.0)][:2]
        return name if most > 2 * second else ""

    def count(self, instance: str) -> None:
        if instance:
            self._votes = {name: _INSTANCE_FADE * votes for name, votes in self._votes.items()}
            self._votes[instance] = self._votes.get(instance, 0.0) + 1


def may_be_one(instance: str, other: str) -> bool:
    return not instance or not other or instance == other


class Expectations:
    """How well this stream sees an object, by which its other finds are judged."""

    def __init__(self) -> None:
        self._best: dict[tuple[str, str], float] = {}  # log odds, by label and instance

    def applied(self, batch: Observations, held: Sequence[Held]) -> Observations:
        self._best = {key: best for key, best in self._best.items() if any(one.label == key[0] for one in held)}
        for one in filter(lambda one: one.checked, batch.observations):
            self._best[one.label, one.instance] = max(self._best.get((one.label, one.instance), 0.0), one.log_odds)
        return replace(batch, observations=tuple(self._lowered(one, held) for one in batch.observations))

    def _lowered(self, find: Observation, held: Sequence[Held]) -> Observation:
        """Scores make allowance for new views, and an object that is seen just as it was taught needs none."""

        def is_kin(label: str, instance: str) -> bool:
            return label == find.label and may_be_one(instance, find.instance)

        others = (one for one in held if is_kin(one.label, one.instance) and one.id != find.track_id)
        elsewhere = max((one.score for one in others if not same_object(one.box, find.box)), default=0.0)
        excess = _EXCESS_SHARE * (max((best for key, best in self._best.items() if is_kin(*key)), default=0.0) - SURE)
        return replace(find, log_odds=min(doubted(find.log_odds, log_odds_of(elsewhere)), find.log_odds - excess))
