"""Where a kind of thing has been found. That is the history of its entries, so it lasts and goes as they do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.object_map.entry import NEW_OCCASION_NS, Entry
from attention_nodes.relevance.surfaces import FIRST_RAISED, ON_THE_FLOOR, Landmark, Surfaces

_LATEST_FINDS = 50  # so that a habit can change
_ONE_THING_M, _ONE_SPOT_M = 0.1, 0.5


class Haunt(NamedTuple):
    """A place in which it has been found."""

    surface: int  # -1 if it is on none that has been seen
    landmark: Landmark | None
    position: Array
    finds: int

    @property
    def where(self) -> str:
        if self.landmark:
            return f"on this {self.landmark.label}"
        return "here on the floor" if self.surface == ON_THE_FLOOR else "here"


def finds_of(entries: Iterable[Entry], frame_id: str) -> Array:
    """The positions of the latest. Two entries may have been made of one thing, which then counts once."""
    occasions = ((one, entry.id) for entry in entries for one in entry.history if one.position.frame_id == frame_id)
    latest = sorted(occasions, key=lambda pair: -pair[0].stamp_ns)[:_LATEST_FINDS]
    points, ids = np.reshape([one.position[:3] for one, _ in latest], (-1, 3)), np.array([own for _, own in latest])
    stamps = np.array([one.stamp_ns for one, _ in latest], float)
    is_same = (np.linalg.norm(points[:, None] - points, axis=2) < _ONE_THING_M) & (ids[:, None] != ids)
    return np.asarray(points[~np.tril(is_same & (np.abs(stamps[:, None] - stamps) < NEW_OCCASION_NS)).any(axis=1)])


def haunts_of(finds: Array, surfaces: Surfaces, entries: Iterable[Entry]) -> list[Haunt]:
    """The commonest first. A chair is not found on itself, so its own `entries` are no landmarks."""
    haunts: dict[object, Haunt] = {}
    own = {one.id for one in entries}
    holders = [one for one in surfaces.spare if one.holds_things]
    for point, surface in zip(finds, surfaces.under(finds).tolist(), strict=True):
        landmark = surfaces.landmarks[surface] if surface >= 0 else _holding(point, holders)
        surface, landmark = (-1, None) if landmark and landmark.id in own else (surface, landmark)
        near = (key for key, one in haunts.items() if np.linalg.norm(one.position - point) < _ONE_SPOT_M)
        key = surface if surface >= FIRST_RAISED else ("bare", landmark.id) if landmark else next(near, tuple(point))
        old = haunts.get(key, Haunt(surface, landmark, point, 0))
        haunts[key] = old._replace(finds=old.finds + 1)
    return sorted(haunts.values(), key=lambda one: -one.finds)


def _holding(point: Array, landmarks: Sequence[Landmark]) -> Landmark | None:
    extents = np.reshape([one.extent for one in landmarks], (-1, 2, 3))
    gaps = np.linalg.norm(np.clip(point, extents[:, 0], extents[:, 1]) - point, axis=1)
    return landmarks[gaps.argmin()] if len(gaps) and gaps.min() < _ONE_SPOT_M / 2 else None
