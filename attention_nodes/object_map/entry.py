"""All that the map knows of one physical thing. The fields are those of the memory folder's format."""

from __future__ import annotations

import math
import uuid
from dataclasses import dataclass, field, replace

import numpy as np

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import grown
from attention_nodes.core.images import THUMBNAIL_CONTEXT, Array
from attention_nodes.core.optics import Position, Vector
from attention_nodes.core.results import Detection, Occasion, Recollection
from attention_nodes.object_map.sight import Aspect, Sight
from attention_nodes.object_map.site import Site

MOST_ASPECTS = 6
NEW_OCCASION_NS = 3600 * 10**9  # after which a thing that is seen again counts as found again
_MOST_CUBOIDS, _MOST_APART, _MOST_OCCASIONS = 9, 64, 16
_CLEARLY = 0.5  # a score
_MISSES_TO_DOUBT, _EMPTY_TO_GO = 2, 3  # in a row


@dataclass
class Evidence:
    """From the tracks that have called a thing by one label."""

    taught: bool  # otherwise the label is a phrase
    sightings: int = 0
    total_score: float = 0.0
    best_score: float = 0.0
    instance: str | None = None  # the last that was clear
    detected: bool = False

    @property
    def score(self) -> float:
        return self.total_score / max(self.sightings, 1)

    def add(self, other: Evidence) -> None:
        self.sightings, self.total_score = self.sightings + other.sightings, self.total_score + other.total_score
        self.best_score, self.instance = max(self.best_score, other.best_score), other.instance or self.instance


@dataclass(eq=False)
class Entry:
    last: Detection  # as it was last seen, under the entry's id
    first_seen_ns: int
    seen_s: float  # by the map's clock
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # unlike the id, no other process can give it too
    frame: Frame | None = None  # of `last`
    labels: dict[str, Evidence] = field(default_factory=dict)
    aspects: list[Aspect] = field(default_factory=list)  # the latest last
    surveyed: int = 0  # how often
    embedding: Array | None = None  # the mean of those times
    place: Site | None = None
    cuboids: list[Cuboid] = field(default_factory=list)
    thumbnail_jpeg: bytes = b""
    thumbnail_score: float = 0.0
    thumbnail_corners: Array | None = None  # in the fixed frame, if it shows all of the thing
    seen_from: Position | None = None
    apart: list[str] = field(default_factory=list)  # the keys of look-alikes that it has been seen beside
    misses: int = 0  # times that its place was in view, and it was not recognised
    empties: int = 0  # times that depth showed its place empty
    restored: bool = False
    refused_kinds: list[str] = field(default_factory=list)  # by corrections
    history: list[Occasion] = field(default_factory=list)  # the latest last

    @property
    def id(self) -> int:
        return self.last.id

    @property
    def is_gone(self) -> bool:
        return self.empties >= _EMPTY_TO_GO

    @property
    def is_unconfirmed(self) -> bool:
        return self.misses >= _MISSES_TO_DOUBT

    @property
    def standing(self) -> tuple[bool, bool]:
        return self.is_unconfirmed, self.is_gone

    @property
    def kind(self) -> str:
        """The everyday word for it; empty if grounding has not seen it."""
        kinds = [one.kind for one in reversed(self.aspects) if one.kind not in self.refused_kinds]
        return max(kinds, key=kinds.count, default="thing" if self.aspects else "")

    @property
    def label(self) -> str:
        """What it is best known as; empty if it has only been seen unasked, and never clearly."""
        if self.labels:
            return max(self.labels, key=lambda one: self.labels[one].total_score)
        return self.kind if max(self.thumbnail_score, self.last.score) >= _CLEARLY else ""

    def see(self, sight: Sight, now_s: float) -> None:
        found = sight.found
        if sight.aspect and sight.embedding is not None:
            self._blend(sight.embedding, 1)
            self.aspects = _thinned([*self.aspects, sight.aspect])
        else:
            self._add(found.label, Evidence(sight.taught, 1, found.score, found.score, found.instance, sight.detected))
        is_late = now_s < self.seen_s  # an inventory comes late, and a track may have seen the thing since
        if not is_late:
            self._note_occasion(sight)
            self.last, self.frame, self.seen_s = replace(found, id=self.id), sight.frame, now_s
            self.misses, self.empties, self.restored = 0, 0, False
        # A taught object's track knows its place better. A phrase's only carries grounding's box on, and may slide.
        is_taught = any(one.taught for one in self.labels.values())
        is_second_best = (is_late and is_taught) if sight.aspect else (self.aspects and not sight.taught)
        if self.place and (is_second_best or not sight.is_placed):
            return
        if self.place:
            self.place.see(sight, now_s)
        elif sight.is_placed:
            self.place = Site.of(sight, now_s)
        if sight.portrait:
            self._portray(sight, sight.portrait.thumbnail_jpeg, sight.portrait.cuboid)

    def absorb(self, other: Entry) -> None:
        """Another entry has proved to be this thing."""
        for label, evidence in other.labels.items():
            self._add(label, evidence)
        self.aspects = _thinned(other.aspects + self.aspects)
        if other.embedding is not None:
            self._blend(other.embedding, other.surveyed)
        self.first_seen_ns, self.place = min(self.first_seen_ns, other.first_seen_ns), self.place or other.place
        self.set_apart(*other.apart)
        earlier = (
            one
            for one in other.history
            if all(abs(one.stamp_ns - own.stamp_ns) > NEW_OCCASION_NS for own in self.history)
        )
        self.history = [*earlier, *self.history][-_MOST_OCCASIONS:]

    def set_apart(self, *keys: str) -> None:
        self.apart = [*dict.fromkeys([*keys, *self.apart])][:_MOST_APART]

    def is_apart_from(self, other: Entry) -> bool:
        return other.key in self.apart or self.key in other.apart

    def recollection(self, label: str, evidence: Evidence, in_view: bool) -> Recollection:
        position = self.place.position if self.place else self.last.position
        return Recollection(
            **vars(
                replace(self.last, label=label, score=evidence.score, position=position, instance=evidence.instance)
            ),
            sightings=evidence.sightings,
            best_score=evidence.best_score,
            first_seen_ns=self.first_seen_ns,
            spread=self.place.spread if self.place else 0.0,
            cuboid=self._cuboid(),
            seen_from=self.seen_from,
            restored=self.restored,
            in_view=in_view,
            unconfirmed=self.is_unconfirmed,
            thumbnail_jpeg=self.thumbnail_jpeg,
            history=tuple(self.history),
        )

    def _note_occasion(self, sight: Sight) -> None:
        if sight.is_placed and (position := sight.found.position):
            stamp_ns = sight.frame.stamp_ns
            goes_on = self.history and not self.is_gone and abs(stamp_ns - self.history[-1].stamp_ns) < NEW_OCCASION_NS
            self.history = [*(self.history[:-1] if goes_on else self.history), Occasion(stamp_ns, position)][
                -_MOST_OCCASIONS:
            ]

    def _add(self, label: str, evidence: Evidence) -> None:
        """A phrase that has since been taught as a name means something else."""
        if label not in self.labels or self.labels[label].taught != evidence.taught:
            self.labels[label] = Evidence(evidence.taught, detected=evidence.detected)
        self.labels[label].add(evidence)

    def _blend(self, embedding: Array, count: int) -> None:
        self.surveyed, own = self.surveyed + count, embedding if self.embedding is None else self.embedding
        self.embedding = own + (embedding - own) * (count / self.surveyed)

    def _portray(self, sight: Sight, jpeg: bytes, cuboid: tuple[float, ...]) -> None:
        if cuboid:
            self.cuboids = [*self.cuboids, Cuboid.of(cuboid, sight.frame.position_frame)][-_MOST_CUBOIDS:]
        corners, box = self.thumbnail_corners, grown(sight.found.box, THUMBNAIL_CONTEXT)
        has_moved = (
            corners is not None
            and sight.is_placed
            and math.dist(corners.mean(axis=0), sight.centre) > math.dist(*corners[::2]) / 2
        )
        score = sight.found.score / (1 if sight.is_whole else 2)
        if jpeg and (score >= self.thumbnail_score or has_moved or not self.thumbnail_jpeg):
            self.thumbnail_jpeg, self.thumbnail_score, self.seen_from = jpeg, score, sight.frame.viewpoint
            self.thumbnail_corners = sight.corners(box) if sight.is_placed and sight.frame.shows_whole(box) else None

    def _cuboid(self) -> Cuboid | None:
        """The median size, where it was last measured."""
        if not self.cuboids:
            return None
        size = Vector(*np.median([one.size for one in self.cuboids], axis=0).tolist())
        return self.cuboids[-1]._replace(size=size)


def _thinned(aspects: list[Aspect]) -> list[Aspect]:
    """The latest, and the best framed of the others. Choosing by their scores would collect the detector's slips."""
    while len(aspects) > MOST_ASPECTS:
        aspects.remove(min(aspects[:-1], key=lambda one: round(one.centrality, 1)))
    return aspects
