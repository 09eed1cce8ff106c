"""Places that one look takes in: making them from cells, and putting them in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position
from attention_nodes.core.places import Place
from attention_nodes.relevance.cells import CELL_M
from attention_nodes.relevance.sought import NEAREST_M, Sought

MOST_PLACES = 50
WIDEST_SPOT = 0.8  # of the range; a usual lens takes in no more from where its far side is in range
_STOP_M = 1.5  # the drive that takes about as long as stopping and looking
_FURTHEST_STAND_M, _NEAREST_STAND_M, _SLACK_M = 4.0, 0.3, 0.1
_ONE_SPOT_M = 0.4
_NEARER = 0.6  # after each stand from which it was hidden


class Spot(NamedTuple):
    position: Array
    radius: float  # over the floor
    chance: float
    reason: str
    landmark: int = 0
    extent: Array | None = None  # of a landmark that is the place itself
    tries: float = 0.0
    within: float = 0.0  # unless it goes by the size of the thing


class Clusters(NamedTuple):
    numbers: Array  # for each point; the rest are for each cluster
    kinds: Array
    middles: Array
    radii: Array


def clustered(points: Array, kinds: Array, widths: Array) -> Clusters:
    """The points of each kind, cut into the fewest equal boxes that are no wider than their widths."""
    if not len(points):
        return Clusters(np.zeros(0, int), kinds, points, widths)
    kind, low, high = bounds_by_key(points, kinds)
    extents = (high - low)[kind] + 1e-6
    counts = np.ceil(extents / (np.bincount(kind, widths) / np.bincount(kind))[kind, None])
    x, y, z = np.minimum((points - low[kind]) / extents * counts, 2**12 - 1).astype(np.int64).T
    numbers, low, high = bounds_by_key(points, ((kind * 2**12 + x) * 2**12 + y) * 2**12 + z)
    own = np.zeros(len(low), int)
    own[numbers], middles = kinds, (low + high) / 2
    # Where only a rim is left, a look at its middle would show nothing new.
    nearest, gaps = _extreme(points, numbers, middles, -1)
    middles = np.where(gaps[:, None] > CELL_M, points[nearest], middles)
    radii = _extreme(points, numbers, middles, 1)[1]
    return Clusters(numbers, own, middles, radii)


def _extreme(points: Array, numbers: Array, middles: Array, sign: int) -> tuple[Array, Array]:
    """Each cluster's point that is furthest from its middle, or with a sign of -1 nearest; and that distance."""
    metres, chosen = np.hypot(*(points - middles[numbers])[:, :2].T), np.zeros(len(middles), int)
    order = np.argsort(sign * metres)
    chosen[numbers[order]] = order
    return chosen, metres[chosen]


def bounds_by_key(points: Array, keys: Array) -> tuple[Array, Array, Array]:
    """Each point's group, counted from 0; and each group's least and greatest corner."""
    order = np.argsort(keys, kind="stable")
    is_first, groups = np.r_[True, np.diff(keys[order]) != 0], np.zeros(len(keys), np.int64)
    groups[order], starts, points = np.cumsum(is_first) - 1, np.flatnonzero(is_first), points[order]
    return groups, np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)


def horizontal_range(range_m: float, heights: Array, eye: Array | None) -> Array:
    below = np.zeros_like(heights) if eye is None else eye[2] - heights
    return np.asarray(np.clip(np.sqrt(np.maximum(range_m**2 - below**2, 0)), NEAREST_M, _FURTHEST_STAND_M))


def ranked(spots: Sequence[Spot], sought: Sought, frame_id: str, frame: Frame | None) -> list[tuple[float, Place]]:
    """The best, each with its chance for the cost of getting there. Distances are straight lines."""
    eye, positions = frame.to_fixed[:3, 3] if frame else None, np.reshape([one.position for one in spots], (-1, 3))
    radii, chances, tries, given = np.reshape(
        [(one.radius, one.chance, one.tries, one.within) for one in spots], (-1, 4)
    ).T
    ranges = horizontal_range(sought.range_m(frame), positions[:, 2], eye)
    within = np.where(
        given,
        given,
        np.maximum(
            (ranges - np.minimum(radii, WIDEST_SPOT / 2 * ranges) - _SLACK_M) * _NEARER**tries, _NEAREST_STAND_M
        ),
    )
    drives = 0.0 if eye is None else np.maximum(np.hypot(*(positions - eye)[:, :2].T) - within, 0)
    order = np.argsort(-chances / (_STOP_M + drives), kind="stable")[: 3 * MOST_PLACES]
    # Several entries or surfaces may lead to one spot, and one look then serves them all.
    is_same = np.linalg.norm(positions[order, None] - positions[order], axis=2) < _ONE_SPOT_M
    leaders = np.arange(len(order))
    for n in range(len(order)):
        leaders[n] = np.flatnonzero(is_same[n] & (leaders == np.arange(len(order))))[0]
    chances = np.bincount(order[leaders], chances[order], len(spots))
    merits = chances / (_STOP_M + drives)

    def place(n: int) -> Place:
        x, y, z = positions[n].tolist()
        own = float(within[n]), float(chances[n]), spots[n].reason, sought.label, spots[n].landmark
        return Place(Position(x, y, z, frame_id), *own)

    best = np.argsort(-merits, kind="stable")[:MOST_PLACES].tolist()
    return [(float(merits[n]), place(n)) for n in best if merits[n]]
