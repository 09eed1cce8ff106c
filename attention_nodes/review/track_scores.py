"""Scoring a recording against labelled tracks, by the CLEAR MOT rules (Bernardin and Stiefelhagen 2008)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from attention_nodes.core.geometry import overlaps
from attention_nodes.core.results import Detection
from attention_nodes.io.datasets.mot import TrackBox
from attention_nodes.review.scores import Figures, Mistake, Tally


@dataclass
class TrackTally(Tally):
    switches: int = 0

    def figures(self) -> Figures:
        return {"boxes": self.present, **super().figures(), "switches": self.switches, "ap": self.average_precision()}


class TrackScores:
    """A track with no name may be found under any."""

    def __init__(self, names: Iterable[str], least_overlap: float) -> None:
        self.by_object, self.overall, self._least = {name: TrackTally() for name in names}, TrackTally(), least_overlap
        self.mistakes: list[Mistake] = []
        self._ids: dict[tuple[str, int], int] = {}  # of each labelled track's last match

    def add(self, frame: int, finds: Sequence[Detection], truth: Sequence[TrackBox]) -> None:
        matches = self._matches(finds, truth)
        for n, own in enumerate(truth):
            for tally in self._tallies(own.name) if own.counts else ():
                tally.present += 1
            if own.counts and n not in matches.values():
                self.mistakes.append(Mistake("missed", own.name, frame, own.box, note=f"track {own.id}"))
        for n, found in enumerate(finds):
            if n not in matches:
                self.mistakes.append(Mistake("wrong", found.label, frame, found.box, found.score))
                self._count(found, None, False)
            elif (own := truth[matches[n]]).counts:
                old = self._ids.get((own.name, own.id), found.id)
                if own.id >= 0:
                    self._ids[own.name, own.id] = found.id
                if old != found.id:
                    note = f"track {own.id} had the id {old}, and has {found.id}"
                    self.mistakes.append(Mistake("switch", found.label, frame, found.box, found.score, note))
                self._count(found, float(overlaps(found.box, own.box)[0, 0]), old != found.id)

    def _matches(self, finds: Sequence[Detection], truth: Sequence[TrackBox]) -> dict[int, int]:
        """From finds to tracks, as indices. A pair from before stands while it can; then the best overlaps win."""
        overlap = overlaps([one.box for one in finds], [one.box for one in truth])
        pairs = [
            (self._ids.get((own.name, own.id)) == found.id, own.counts, overlap[n, m], n, m)
            for n, found in enumerate(finds)
            for m, own in enumerate(truth)
            if own.name in ("", found.label) and overlap[n, m] >= self._least
        ]
        matches: dict[int, int] = {}
        for *_, n, m in sorted(pairs, reverse=True):
            if n not in matches and m not in matches.values():
                matches[n] = m
        return matches

    def _tallies(self, name: str) -> list[TrackTally]:
        return [self.overall, *([self.by_object[name]] if name in self.by_object else [])]

    def _count(self, found: Detection, overlap: float | None, switched: bool) -> None:
        for tally in self._tallies(found.label):
            tally.switches += switched
            tally.overlaps.append(overlap)
            tally.ranked.append((found.score, overlap is not None))
