"""What grounding has seen, whether or not anyone had asked: one entry for each object, under a bound on memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, centre, clipped, grown, overlaps, same_object, scaled, side
from attention_nodes.core.images import Array, thumbnail_jpeg
from attention_nodes.core.messages import Picture
from attention_nodes.core.optics import CameraState, Position, bearing
from attention_nodes.core.results import Recollection
from attention_nodes.core.scores import score_of
from attention_nodes.grounding.look import Look, among_instances

_FIRST_ID = 10**9  # tracks count up from 1
_LEAST_OBJECTNESS, _MOST_IN_A_LOOK, _ONE_BOX = -1.0, 32, 0.5
_VIEWS = 3  # the latest of each entry
_ALIKE_IN_PLACE, _ALIKE_ANYWHERE = 0.6, 0.9  # correlations of embeddings
_LEAST_REACH_M, _ERROR_PER_M = 0.12, 0.05
_MISSES_TO_DROP = 2
_LEAST_ZOOM = 0.6  # from further away than that, a miss says nothing
_MINIATURE, _SAME_VIEW = (40, 30), 0.6  # pixels; the share of them that must agree
_ENTRY_BYTES, _LOOK_BYTES = 1000, 4000  # of Python's objects


@dataclass(eq=False)
class _Kept:
    """The part of a look that shows objects."""

    look: Look
    miniature: Array


class _View(NamedTuple):
    kept: _Kept
    row: int

    @property
    def frame(self) -> Frame:
        return self.kept.look.frame

    @property
    def box(self) -> Box:
        return self.kept.look.box(self.row)

    @property
    def depth(self) -> float:
        return self.kept.look.depth(self.row)


@dataclass(eq=False)
class _Entry:
    id: int
    views: list[_View] = field(default_factory=list)  # the latest last
    thumbnail: bytes = b""
    first_ns: int = 0
    looks: int = 0
    misses: int = 0
    place: Position | None = None  # of the last view that had one in a fixed frame
    reach: float = 0.0

    def see(self, view: _View, picture: Picture) -> None:
        self.views, self.misses = [*self.views, view][-_VIEWS:], 0
        self.first_ns, self.looks = self.first_ns if self.looks else view.frame.stamp_ns, self.looks + 1
        self.thumbnail = thumbnail_jpeg(picture.image, scaled(view.box, picture.image.shape[1] / picture.frame.width))
        if view.frame.pose and (position := view.frame.position(view.box, view.depth)):
            self.place = position
            size = max(view.box[2:]) * view.depth / view.frame.calibration.fx
            self.reach = max(_LEAST_REACH_M, size / 2) + _ERROR_PER_M * view.depth

    def expected(self, frame: Frame) -> Box:
        last = self.views[-1]
        return Box(*frame.propagated(last.box, last.frame, last.depth)[0].tolist())


class Record:
    def __init__(self, megabytes: float) -> None:
        self._most_bytes, self._ids = megabytes * 1e6, itertools.count(_FIRST_ID)
        self._entries: list[_Entry] = []  # the most recently seen last
        self._last: Frame | None = None

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def nbytes(self) -> int:
        kept = {view.kept for entry in self._entries for view in entry.views}
        thumbnails = sum(len(one.thumbnail) + _ENTRY_BYTES for one in self._entries)
        return thumbnails + sum(one.look.nbytes + _LOOK_BYTES for one in kept)

    def observe(self, picture: Picture, look: Look, found: Sequence[int]) -> list[Box]:
        """`found` are rows to keep in any case. Returns the places from which things have gone."""
        frame = look.frame
        if not self._most_bytes:
            return []
        if self._last and frame.epoch != self._last.epoch and frame.stamp_ns < self._last.stamp_ns:  # a bag has looped
            self._entries = []
        self._last, grey = frame, cv2.cvtColor(picture.image, cv2.COLOR_BGR2GRAY)
        kept = _Kept(look[_objects(look, found)].compact(), cv2.resize(grey, _MINIATURE, interpolation=cv2.INTER_AREA))
        owners = self._owners(kept.look)
        missed = [one for one in self._entries if one not in owners.values()]
        gone = [one for one in missed if self._is_gone(one, picture, look, kept.miniature)]
        seen = [owners.get(row) or _Entry(next(self._ids)) for row in range(len(kept.look.boxes))]
        for row, entry in enumerate(seen):
            entry.see(_View(kept, row), picture)
        self._entries = [one for one in missed if one not in gone] + seen[::-1]
        while self.nbytes > self._most_bytes:
            del self._entries[: len(self._entries) // 20 + 1]
        return [one.expected(frame) for one in gone]

    def recall(
        self, fit: Callable[[Look], Array], least: float, label: Callable[[Look, int], str]
    ) -> list[Recollection]:
        """The entries whose log odds reach `least`, the most recently seen first."""
        kinds: dict[str, list[tuple[_Entry, float]]] = {}
        for entry, log_odds in self._fitting(fit, least):
            kinds.setdefault(label(entry.views[-1].kept.look, entry.views[-1].row), []).append((entry, log_odds))
        told = []
        for name, own in kinds.items():
            scored = zip((entry for entry, _ in own), among_instances(np.array([odds for _, odds in own])), strict=True)
            distinct: list[_Entry] = []
            for entry, log_odds in sorted(scored, key=lambda pair: (-pair[0].views[-1].frame.stamp_ns, -pair[1])):
                if log_odds >= least and not any(_may_be_one(entry, other) for other in distinct):
                    distinct.append(entry)
                    told.append(_recollection(entry, name, log_odds))
        return sorted(told, key=lambda one: (-one.last_seen_ns, -one.score))

    def drop(self, fit: Callable[[Look], Array], least: float) -> None:
        dropped = {entry for entry, _ in self._fitting(fit, least)}
        self._entries = [one for one in self._entries if one not in dropped]

    def _fitting(self, fit: Callable[[Look], Array], least: float) -> list[tuple[_Entry, float]]:
        """Each by the mean of its two best views."""
        answers = {kept: fit(kept.look) for kept in {view.kept for one in self._entries for view in one.views}}
        best = (sorted(float(answers[view.kept][view.row]) for view in one.views)[-2:] for one in self._entries)
        return [
            (one, mean) for one, own in zip(self._entries, best, strict=True) if (mean := sum(own) / len(own)) >= least
        ]

    def _owners(self, look: Look) -> dict[int, _Entry]:
        """The entry that each row shows again, the most alike first."""
        frame, claims = look.frame, []
        places = [frame.position(look.box(row), look.depth(row)) for row in range(len(look.boxes))]
        points = np.reshape([one[:3] if one and frame.pose else (np.nan,) * 3 for one in places], (-1, 3))
        embeddings = look.embeddings.astype(np.float32)
        for entry in self._entries:
            likeness = _likeness(entry, embeddings)
            if likeness.max(initial=0) < _ALIKE_IN_PLACE:
                continue
            overlap = overlaps(look.boxes, entry.expected(frame))[:, 0] * (entry.views[-1].frame.epoch == frame.epoch)
            fits = (overlap > 0.3) | (likeness > _ALIKE_ANYWHERE)
            if entry.place and entry.place.frame_id == frame.fixed_frame:
                distances = np.linalg.norm(points - entry.place[:3], axis=1)
                fits = np.where(np.isnan(distances), overlap > 0.3, distances < entry.reach)
            rows = np.flatnonzero(fits & (likeness > _ALIKE_IN_PLACE))
            claims += [(float(likeness[row] + overlap[row] / 4), int(row), entry) for row in rows]
        owners: dict[int, _Entry] = {}
        for _, row, entry in sorted(claims, key=lambda claim: -claim[0]):
            if row not in owners and entry not in owners.values():
                owners[row] = entry
        return owners

    def _is_gone(self, entry: _Entry, picture: Picture, look: Look, miniature: Array) -> bool:
        """Counts a miss if its place is in plain view and shows nothing like it."""
        last, frame = entry.views[-1], look.frame
        if last.frame.epoch != frame.epoch and not frame.is_posed_like(last.frame):
            return False
        box = entry.expected(frame)
        if side(clipped(box, frame.width, frame.height)) < 0.95 * side(box) or side(box) < _LEAST_ZOOM * side(last.box):
            return False
        if frame.is_posed_like(last.frame) and (position := last.frame.position(last.box, last.depth)):
            depth = float((np.linalg.inv(frame.to_fixed) @ (*position[:3], 1))[2])
            measured = CameraState(depth=picture.depth).depth_within(box, frame.width) if picture.depth.size else 0
            if 0 < measured < depth - _LEAST_REACH_M - _ERROR_PER_M * depth:  # something stands in front of it
                return False
        elif not _is_same_view(
            last.kept.miniature, miniature, np.divide(frame.motion_since(last.frame), frame.view[2:])
        ):
            return False
        nearby = look.embeddings[overlaps(look.boxes, grown(box, 1.5))[:, 0] > 0.05]
        entry.misses = 0 if _likeness(entry, nearby).max(initial=0) > _ALIKE_IN_PLACE + 0.1 else entry.misses + 1
        return entry.misses >= _MISSES_TO_DROP


def _objects(look: Look, found: Sequence[int]) -> list[int]:
    rows, overlap = list(dict.fromkeys(found)), overlaps(look.boxes, look.boxes)
    for row in np.argsort(-look.objectness, kind="stable"):
        if len(rows) >= _MOST_IN_A_LOOK or look.objectness[row] < _LEAST_OBJECTNESS:
            break
        if overlap[row, rows].max(initial=0) < _ONE_BOX:
            rows.append(int(row))
    return rows


def _likeness(entry: _Entry, embeddings: Array) -> Array:
    own = np.array([view.kept.look.embeddings[view.row] for view in entry.views], np.float32)
    return np.asarray((embeddings @ own.T).max(axis=1))


def _is_same_view(before: Array, after: Array, shift: Array) -> bool:
    """With no pose, only the picture can tell that the camera is back where it was."""
    warp = np.column_stack([np.eye(2), shift * _MINIATURE])
    moved = cv2.warpAffine(before.astype(np.float32), warp, _MINIATURE, borderValue=(-1000,))
    return bool(np.mean(np.abs(moved - after) < 15) > _SAME_VIEW)


def _may_be_one(a: _Entry, b: _Entry) -> bool:
    """For two of one kind. Seen side by side they are two; otherwise only their places can tell them apart."""
    if together := [(one, other) for one in a.views for other in b.views if one.kept is other.kept]:
        return any(same_object(one.box, other.box) for one, other in together)
    if a.place is None or b.place is None or a.place.frame_id != b.place.frame_id:
        return True
    return math.dist(a.place[:3], b.place[:3]) < max(a.reach, b.reach)


def _recollection(entry: _Entry, label: str, log_odds: float) -> Recollection:
    last, score = entry.views[-1], score_of(log_odds)
    return Recollection(
        id=entry.id,
        label=label,
        score=score,
        box=last.box,
        relevance=0.0,
        last_seen_ns=last.frame.stamp_ns,
        bearing=bearing(last.frame.calibration, *centre(last.box)),
        position=entry.place or last.frame.position(last.box, last.depth),
        sightings=entry.looks,
        best_score=score,
        first_seen_ns=entry.first_ns,
        seen_from=last.frame.viewpoint,
        thumbnail_jpeg=entry.thumbnail,
    )
