"""The attention-guidance map (Navalpakkam and Itti 2005, section 3), evaluated only at the peaks of salience."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Gains
from attention_nodes.core.peaks import Peaks
from attention_nodes.core.relevance_map import relevance_at, sampled

_FOUND_SHARE = 0.7  # of the least relevant target's priority: there may be another of its kind
_UNLIKELY_SIZE = 0.5  # the least factor on guidance, for a peak of the wrong size


def search_priorities(gains: Gains, found: Collection[str]) -> dict[str, float]:
    """Targets are sought in order of relevance, and one that has been found goes to the back (Figure 14)."""
    relevances = {model.name: gains.task.relevance(model.name) for model in gains.models}
    last = _FOUND_SHARE * min(relevances.values(), default=0)
    return {name: last if name in found else relevance for name, relevance in relevances.items()}


def guidance(peaks: Peaks, gains: Gains, frame: Frame, marks: Array, found: Collection[str]) -> Array:
    """Salience times the task-relevance map, times what experience expects."""
    values = peaks.salience * relevance_at(peaks.points, marks, gains.task.area(frame))
    values *= sampled(gains.likely_places, peaks.points, frame)
    priorities = search_priorities(gains, found)
    for target in gains.task.targets:
        own = peaks.targets == target.name
        values[own] *= priorities.get(target.name, 0)
        if target.size_spread:
            surprise = (frame.log_size(peaks.boxes[own]) - target.likely_size) / target.size_spread
            values[own] *= _UNLIKELY_SIZE + (1 - _UNLIKELY_SIZE) * np.exp(-0.5 * surprise**2)
    return np.asarray(values)
