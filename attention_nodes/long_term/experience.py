"""What streams have shown: where each task's targets are, how large, and what lies near them."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from operator import itemgetter
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, centre, contains, grown, shifted
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Observations
from attention_nodes.core.results import Outcome
from attention_nodes.core.task import UNKNOWN, Task

_GRID = (30, 40)  # rows and columns; part of the memory folder's format
_MOST_TASKS = 32  # sets of keywords with a map of their own
_TALLY_S = 1.0  # attention takes several frames to visit a scene, and neighbouring frames say nothing new
_MOST_TRIALS = 300  # older evidence fades, so that a rearranged room is learned again
_FEWEST_SIZES = 5  # finds, before a size is expected
_LEAST_SIZE_SPREAD = 0.25  # in the log of the side


def neighbourhood(box: Box) -> Box:
    return grown(box, 2.0)


def _key(task: Task) -> tuple[str, ...]:
    return tuple(sorted(keyword.name for keyword in task.keywords))


def merged(earlier: dict[str, Any], own: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    """The `stored` document, with the changes that one writer has made between its `earlier` and its `own`."""

    def merge(entries_of: Callable[[dict[str, Any]], dict[Any, Any]]) -> dict[Any, Any]:
        before, after = entries_of(earlier), entries_of(own)
        kept = {key: one for key, one in entries_of(stored).items() if key in after or one != before.get(key)}
        return kept | {key: one for key, one in after.items() if one != before.get(key)}

    places = merge(lambda document: {tuple(one["keywords"]): one for one in document["places"]})
    pairs = merge(lambda document: {(one["sought"], one["seen"]): one for one in document["cooccurrences"]})
    return {"places": [*places.values()], "sizes": merge(itemgetter("sizes")), "cooccurrences": [*pairs.values()]}


class Experience:
    def __init__(self) -> None:
        self.cooccurrences: dict[tuple[str, str], tuple[float, float]] = {}  # (sought, seen): hits and trials
        self._relevance_sums: dict[tuple[str, ...], tuple[int, Array]] = {}  # count and sum of maps (section 7)
        self._sizes: dict[str, Array] = {}  # count, sum and sum of squares of `Frame.log_size`
        self._recent: list[tuple[str, Box]] = []
        self._since: Frame | None = None

    def likely_places(self, task: Task) -> Array:
        count, total = self._relevance_sums.get(_key(task), (1, np.ones(_GRID)))
        return np.asarray(total / count)

    def likely_size(self, name: str) -> tuple[float, float]:
        """The mean and spread of its `Frame.log_size`. The spread is 0 until it has been seen often enough."""
        count, total, squares = self._sizes.get(name, np.zeros(3)).tolist()
        if count < _FEWEST_SIZES:
            return 0.0, 0.0
        return total / count, math.sqrt(max(squares / count - (total / count) ** 2, _LEAST_SIZE_SPREAD**2))

    def observe(self, batch: Observations, task: Task, relevance_map: Array) -> bool:
        """Returns whether the co-occurrences have changed."""
        frame = batch.frame
        count, total = self._relevance_sums.pop(_key(task), (0, np.zeros(_GRID)))
        self._relevance_sums[_key(task)] = count + 1, total + cv2.resize(relevance_map, _GRID[::-1])
        if len(self._relevance_sums) > _MOST_TASKS:
            del self._relevance_sums[next(iter(self._relevance_sums))]

        if self._since is None or self._since.epoch != frame.epoch:
            self.begin(frame)
        for fixation in batch.fixations:
            if fixation.label != UNKNOWN:
                self._recent.append((fixation.label, shifted(fixation.box, -frame.motion_x, -frame.motion_y)))
            if fixation.outcome is Outcome.FOUND:
                size = float(frame.log_size(np.array([fixation.box]))[0])
                self._sizes[fixation.label] = self._sizes.get(fixation.label, 0) + np.array([1, size, size**2])
        return self._since is not None and frame.age_s - self._since.age_s >= _TALLY_S and self._tally(task, frame)

    def begin(self, frame: Frame | None) -> None:
        """Starts a new tally, as when the task changes."""
        self._recent, self._since = [], frame

    def _tally(self, task: Task, frame: Frame) -> bool:
        """Only what is sought counts as absent: anything else may simply not have been looked at."""
        seen = {label: [box for other, box in self._recent if other == label] for label, _ in self._recent}
        self.begin(frame)
        pairs = [
            (target.name, label) for target in task.targets if not target.cue for label in seen if label != target.name
        ]
        for sought, label in pairs:
            near = any(
                contains(neighbourhood(box), *centre(one)) for box in seen[label] for one in seen.get(sought, ())
            )
            hits, trials = self.cooccurrences.get((sought, label), (0.0, 0.0))
            kept = min(_MOST_TRIALS / (trials + 1), 1.0)
            self.cooccurrences[sought, label] = (hits + near) * kept, (trials + 1) * kept
        return bool(pairs)

    def forget(self, names: Collection[str]) -> bool:
        """Returns whether anything was known about them."""
        known, names = len(self.cooccurrences) + len(self._relevance_sums) + len(self._sizes), set(names)
        self.cooccurrences = {pair: counts for pair, counts in self.cooccurrences.items() if names.isdisjoint(pair)}
        self._relevance_sums = {key: sums for key, sums in self._relevance_sums.items() if names.isdisjoint(key)}
        self._sizes = {name: sums for name, sums in self._sizes.items() if name not in names}
        self._recent = [one for one in self._recent if one[0] not in names]
        return known > len(self.cooccurrences) + len(self._relevance_sums) + len(self._sizes)

    def to_document(self) -> dict[str, Any]:
        places = [
            {"keywords": key, "frames": count, "mean": np.round(total / count, 3).tolist()}
            for key, (count, total) in self._relevance_sums.items()
        ]
        pairs = [
            {"sought": sought, "seen": seen, "near": hits, "times": trials}
            for (sought, seen), (hits, trials) in self.cooccurrences.items()
        ]
        sizes = {name: sums.tolist() for name, sums in self._sizes.items()}
        return {"places": places, "sizes": sizes, "cooccurrences": pairs}

    @staticmethod
    def from_document(document: Any) -> Experience:
        experience = Experience()
        for entry in document["places"]:
            count, mean = max(int(entry["frames"]), 1), np.array(entry["mean"], float).reshape(_GRID)
            experience._relevance_sums[tuple(entry["keywords"])] = count, count * mean
        experience._sizes = {name: np.array(sums, float).reshape(3) for name, sums in dict(document["sizes"]).items()}
        for entry in document["cooccurrences"]:
            experience.cooccurrences[entry["sought"], entry["seen"]] = float(entry["near"]), float(entry["times"])
        return experience
