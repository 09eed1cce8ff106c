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


def merged(tracked: Sequence[Detection], recorded: Sequence[Recollection]) -> list[Recollection]:
    """An object that both know has its track's id and label, and the later of the two sightings."""
    answers, spare = [Recollection(**vars(one)) for one in tracked], list(recorded)
    pairs = [(cost, n, other) for n, one in enumerate(tracked) for other in spare if (cost := _cost(one, other)) < 1]
    for _, n, other in sorted(pairs, key=lambda pair: pair[:2]):
        if (own := answers[n]).thumbnail is None and other in spare:
            spare.remove(other)
            later = max(own, other, key=lambda one: one.last_seen_ns)
            answers[n] = replace(later, id=own.id, label=own.label, relevance=own.relevance, thumbnail=other.thumbnail)
    return sorted(answers + spare, key=lambda one: -one.last_seen_ns)


def _cost(tracked: Detection, recorded: Detection) -> float:
    """Below 1 if they may be one object."""
    overlap, alike = float(overlaps(tracked.box, recorded.box)[0, 0]), plain(tracked.label) == plain(recorded.label)
    if abs(tracked.last_seen_ns - recorded.last_seen_ns) < _ONE_MOMENT_NS and overlap > 0.5:
        return (1 - overlap) / 2
    if tracked.position and recorded.position and tracked.position.frame_id == recorded.position.frame_id:
        return math.dist(tracked.position[:3], recorded.position[:3]) / _ONE_PLACE_M / (2 if alike else 0.5)
    return 0.99 - overlap / 2 if alike else 1.0  # with no place to tell them apart
