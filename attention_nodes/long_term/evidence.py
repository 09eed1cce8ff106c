"""What the sightings of one remembered object add up to."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.optics import Position, Vector
from attention_nodes.core.results import Detection, Recollection

_POINT_EVERY_NS = 250_000_000  # neighbouring frames share their errors
_MOST_POINTS, _MOST_CUBOIDS = 48, 9
_POINTS_TO_MOVE = 4  # in a row, all out of its reach


@dataclass
class Evidence:
    first_seen_ns: int
    sightings: int = 0
    total_score: float = 0.0
    best_score: float = 0.0
    instance: str | None = None  # the last that was clear
    points: list[Position] = field(default_factory=list)  # in the fixed frame
    point_ns: int = 0
    cuboids: list[Cuboid] = field(default_factory=list)
    thumbnail_jpeg: bytes = b""
    thumbnail_score: float = 0.0
    seen_from: Position | None = None

    def count(self, seen: Detection) -> None:
        self.sightings, self.total_score = self.sightings + 1, self.total_score + seen.score
        self.best_score, self.instance = max(self.best_score, seen.score), seen.instance or self.instance

    def place(self, position: Position, stamp_ns: int, reach: float) -> None:
        """A stray position is outvoted. Several in a row that agree mean that the object has been moved."""
        if self.points and self.points[0].frame_id != position.frame_id:
            self.points, self.cuboids, self.thumbnail_score = [], [], 0.0
        if self.points and abs(stamp_ns - self.point_ns) < _POINT_EVERY_NS:
            return
        self.points, self.point_ns = [*self.points, position][-_MOST_POINTS:], stamp_ns
        earlier, latest = self.points[:-_POINTS_TO_MOVE], self.points[-_POINTS_TO_MOVE:]
        agree = all(math.dist(one[:3], position[:3]) < reach for one in latest)
        if earlier and agree and all(math.dist(one[:3], _median(earlier)[:3]) > reach for one in latest):
            self.points, self.cuboids, self.thumbnail_score = latest, self.cuboids[-1:], 0.0

    def portray(self, jpeg: bytes, cuboid: Cuboid | None, score: float, viewpoint: Position | None) -> None:
        if cuboid:
            alike = [one for one in self.cuboids if one.centre.frame_id == cuboid.centre.frame_id]
            self.cuboids = [*alike, cuboid][-_MOST_CUBOIDS:]
        score /= 1 if cuboid or not self.cuboids else 2  # it is cut off by the picture's edge
        if score >= self.thumbnail_score:
            self.thumbnail_jpeg, self.thumbnail_score, self.seen_from = jpeg, score, viewpoint

    def absorb(self, later: Evidence) -> None:
        """That of a young entry which has proved to be this object."""
        self.sightings, self.total_score = self.sightings + later.sightings, self.total_score + later.total_score
        self.best_score = max(self.best_score, later.best_score)

    @property
    def cuboid(self) -> Cuboid | None:
        """With no fixed frame, only the last one's place means anything."""
        if not self.cuboids:
            return None
        size = Vector(*np.median([one.size for one in self.cuboids], axis=0).tolist())
        centre = _median([one.centre for one in self.cuboids]) if self.points else self.cuboids[-1].centre
        return Cuboid(centre, self.cuboids[-1].orientation, size)

    def recollection(self, last: Detection, restored: bool) -> Recollection:
        position = _median(self.points) if self.points else last.position
        squares = [math.dist(one[:3], position[:3]) ** 2 for one in self.points if position]
        return Recollection(
            **vars(replace(last, score=self.total_score / self.sightings, position=position, instance=self.instance)),
            sightings=self.sightings,
            best_score=self.best_score,
            first_seen_ns=self.first_seen_ns,
            spread=math.sqrt(sum(squares) / max(len(squares), 1)),
            cuboid=self.cuboid,
            seen_from=self.seen_from,
            restored=restored,
            thumbnail_jpeg=self.thumbnail_jpeg,
        )


def _median(points: list[Position]) -> Position:
    x, y, z = np.median([one[:3] for one in points], axis=0).tolist()
    return Position(x, y, z, points[0].frame_id)
