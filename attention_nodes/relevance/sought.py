"""What is known of a kind of thing that is looked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from attention_nodes.core.english import counted
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.labels import phrase_of
from attention_nodes.object_map.entry import Entry

FLOOR, WALL = "floor", "wall"  # usual places that are no entries
NEAREST_M = 1.0  # over the floor. A base can hardly get nearer, so a look from there counts whatever the size.
# Estimates for a home: how long a thing stays where it was, and how long a look in vain holds.
_STAYS_S, _ANIMATE_STAYS_S = 24 * 3600.0, 30.0
LOOK_HOLDS_S = 1800.0
OVERLOOKED = 0.05  # the chance of missing a thing in plain view, or of its being somewhere that is not offered
_LATEST_MEASURED, _MOST_CANDIDATES, _TO_RECOGNISE_S = 10, 50, 1.0


@dataclass(frozen=True)
class Sought:
    """Times are by the map's clock."""

    label: str
    relevance: float
    # The width, in metres, that the picture may have at the thing's distance. Unlike a distance, it suits any lens.
    reach: float
    looks: tuple[Hashable, ...]  # the records of looks that would have shown it; a place must be in all
    entries: Sequence[Entry]  # all that the map has had of its kind, also what has gone
    candidates: Sequence[Entry]  # those that would answer if they are still there
    in_view: Collection[int]
    usual: Callable[[str], float]  # from 0 to 1: how usual a place with that label is for it
    has_usual_places: bool
    animate: bool
    now_s: float
    stamp_ns: int

    @property
    def noun(self) -> str:
        """For a sentence: "a cup", but "'the cup on the left'"."""
        is_bare = phrase_of(self.label).descriptions[0].words == self.label and self.label[0].isalpha()
        return (
            f"a{'n' * (self.label[0] in 'aeiou')} {self.label}"
            if is_bare and self.label[-1] != "s"
            else repr(self.label)
        )

    @property
    def stays_s(self) -> float:
        return _ANIMATE_STAYS_S if self.animate else _STAYS_S

    @property
    def latest_candidates(self) -> list[Entry]:
        return sorted(self.candidates, key=lambda one: -one.seen_s)[:_MOST_CANDIDATES]

    def is_missing(self, entry: Entry, looked_s: float) -> bool:
        """Given when its place was last looked at."""
        return entry.id not in self.in_view and (bool(entry.empties) or looked_s > entry.seen_s + _TO_RECOGNISE_S)

    def since_s(self, missing: Iterable[Entry]) -> float:
        """Earlier looks say nothing: they are stale, or the thing has since been seen in a place that it has left."""
        return max([self.now_s - min(LOOK_HOLDS_S, self.stays_s), *(one.seen_s for one in missing)])

    def age_s(self, entry: Entry) -> float:
        """The map's clock passes over a gap of more than a day, which the stamps still show."""
        return max(self.now_s - entry.seen_s, (self.stamp_ns - entry.last.last_seen_ns) / 1e9, 0.0)

    def chance_of_staying(self, entry: Entry) -> float:
        return 0.95 * math.exp(-self.age_s(entry) / self.stays_s) * (0.5 if entry.is_unconfirmed else 1)

    def last_seen(self, entry: Entry) -> str:
        if entry.id in self.in_view:
            return f"{self.noun} is in view"
        return f"{self.noun} was seen here {duration(self.age_s(entry))} ago"

    def range_m(self, frame: Frame | None) -> float:
        """With no frame, for a lens that sees 64 degrees."""
        return self.reach * (frame.calibration.fx / frame.width if frame and frame.calibration.fx else 0.8)


def measured_size(entries: Sequence[Entry]) -> float:
    """The side in metres of a square as large as the smaller ones of these have looked; 0 if none shows that."""
    sizes: list[float] = []
    for entry in reversed(entries):
        frame, position, box = entry.frame, entry.last.position, entry.last.box
        if frame and position and frame.shows_whole(box) and len(sizes) < _LATEST_MEASURED:
            eye: Array = frame.to_fixed[:3, 3] if frame.pose else np.zeros(3)
            sizes.append(math.sqrt(box.width * box.height) * math.dist(position[:3], eye) / frame.calibration.fx)
    return sorted(sizes)[len(sizes) // 4] if sizes else 0.0


def duration(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    name, length = next((unit for unit in units if seconds >= unit[1]), ("second", 1))
    return counted(max(round(seconds / length), 1), name)
