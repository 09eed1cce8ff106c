"""One answer from two memories: that of the tracks, and grounding's record."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from attention_nodes.core.geometry import overlaps
from attention_nodes.core.phrases import plain
from attention_nodes.core.results import Detection, Recollection

_ONE_PLACE_M = 0.25
_ONE_MOMENT_NS = 2 * 10**9


def merged(tracked: Sequence[Recollection], recorded: Sequence[Recollection]) -> list[Recollection]:
    """The most recently seen first. An object that both know is the track's, as of the later of the two sightings."""
    answers, spare, joined = list(tracked), list(recorded), set[int]()
    pairs = [(cost, n, other) for n, one in enumerate(tracked) for other in spare if (cost := _cost(one, other)) < 1]
    for _, n, other in sorted(pairs, key=lambda pair: pair[:2]):
        if n not in joined and other in spare:
            joined.add(n)
            spare.remove(other)
            if other.last_seen_ns > (own := answers[n]).last_seen_ns:
                seen = {name: getattr(other, name) for name in ("box", "last_seen_ns", "bearing", "position")}
                answers[n] = replace(own, **seen, restored=False)
    return sorted(answers + spare, key=lambda one: -one.last_seen_ns)


def surest_first(objects: Sequence[Recollection]) -> list[Recollection]:
    """By the mean score, less up to a quarter of it for few sightings."""
    return sorted(objects, key=lambda one: -one.score * (1 - 0.5 / (1 + one.sightings)))


def _cost(tracked: Detection, recorded: Detection) -> float:
    """Below 1 if they may be one object."""
    overlap, alike = float(overlaps(tracked.box, recorded.box)[0, 0]), plain(tracked.label) == plain(recorded.label)
    if abs(tracked.last_seen_ns - recorded.last_seen_ns) < _ONE_MOMENT_NS and overlap > 0.5:
        return (1 - overlap) / 2
    if tracked.position and recorded.position and tracked.position.frame_id == recorded.position.frame_id:
        return math.dist(tracked.position[:3], recorded.position[:3]) / _ONE_PLACE_M / (2 if alike else 0.5)
    return 0.99 - overlap / 2 if alike else 1.0  # with no place to tell them apart
