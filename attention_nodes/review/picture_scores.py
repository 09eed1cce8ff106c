"""Scoring search and detection on labelled pictures. docs/benchmarks.md defines each figure."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from attention_nodes.attention import Attention
from attention_nodes.core.geometry import Box, centre, overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.results import Detection, Fixation, Glance
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.io.datasets.labelled import Labelled, PictureFile
from attention_nodes.review.scores import Figures, Mistake, Tally, share

MOST_FIXATIONS = 20
_LOWEST = 0.05  # threshold on the curve


def is_on(x: float, y: float, boxes: Sequence[Box], image: Array) -> bool:
    margin = 0.01 * max(image.shape[:2])
    return any(
        -margin <= x - box.x <= box.width + margin and -margin <= y - box.y <= box.height + margin for box in boxes
    )


def fixations_needed(fixations: Sequence[Fixation], boxes: Sequence[Box], image: Array) -> int:
    """One more than the most allowed, for a miss."""
    hits = (n for n, fixation in enumerate(fixations, start=1) if is_on(fixation.x, fixation.y, boxes, image))
    return next(hits, MOST_FIXATIONS + 1)


@dataclass
class PictureTally(Tally):
    fixations: list[int] = field(default_factory=list)  # for each search
    seconds: list[float] = field(default_factory=list)

    def figures(self) -> Figures:
        searches = len(self.fixations)
        return {
            "searches": searches,
            **{f"found@{k}": share(sum(n <= k for n in self.fixations), searches) for k in (1, 3, 10)},
            **super().figures(),
            "cpu_ms": 1e3 * float(np.median(self.seconds)) if searches else None,
            "ap": self.average_precision(),
        }


class PictureScores:
    def __init__(self, attention: Attention, names: Iterable[str], partly_labelled: Collection[str]) -> None:
        self._attention = attention
        self.by_object, self.overall = {name: PictureTally() for name in names}, PictureTally()
        self._detected = [name for name in self.by_object if name not in partly_labelled]
        self.mistakes: list[Mistake] = []

    def add(self, picture: PictureFile, objects: Iterable[Labelled]) -> None:
        """One search for each object in the picture; then all are detected at once, and again for the curve."""
        image, truth = picture.read(), {one.name: one.boxes for one in objects if one.name in self.by_object}
        for name, boxes in truth.items():
            glance, seconds = self._look(image, [name])
            for tally in (self.by_object[name], self.overall):
                tally.fixations.append(fixations_needed(glance.fixations, boxes, image))
                tally.seconds.append(seconds)
                tally.present += len(boxes) * (name in self._detected)
        glance, unmatched = self._look(image, self._detected)[0], {name: [*boxes] for name, boxes in truth.items()}
        for found, overlap in _matched(glance.detections, unmatched, image):
            for tally in (self.by_object[found.label], self.overall):
                tally.overlaps.append(overlap)
            if overlap is None:
                self.mistakes.append(Mistake("wrong", found.label, str(picture.path), found.box, found.score))
        for name in (name for name in unmatched if name in self._detected):
            self.mistakes += [_miss(picture, name, box, glance, image) for box in unmatched[name]]
        usual, self._attention.threshold = self._attention.threshold, min(_LOWEST, self._attention.threshold)
        finds, self._attention.threshold = self._look(image, self._detected)[0].detections, usual
        for found, overlap in _matched(finds, {name: [*boxes] for name, boxes in truth.items()}, image):
            for tally in (self.by_object[found.label], self.overall):
                tally.ranked.append((found.score, overlap is not None))

    def _look(self, image: Array, names: Iterable[str]) -> tuple[Glance, float]:
        self._attention.set_task(dict.fromkeys(names, DEFAULT_RELEVANCE))
        start = time.process_time()
        glance = self._attention.look(image, MOST_FIXATIONS)
        asked_for = [one for one in glance.detections if one.label in self.by_object]
        return replace(glance, detections=asked_for), time.process_time() - start


def _matched(
    finds: Sequence[Detection], unmatched: Mapping[str, list[Box]], image: Array
) -> Iterator[tuple[Detection, float | None]]:
    """Each with its overlap if it is right, the surest first. Removes the boxes that they match."""
    for found in sorted(finds, key=lambda one: -one.score):
        if under := [box for box in unmatched.get(found.label, ()) if is_on(*centre(found.box), [box], image)]:
            unmatched[found.label].remove(under[int(overlaps(found.box, under).argmax())])
        yield found, float(overlaps(found.box, under).max()) if under else None


def _miss(picture: PictureFile, name: str, box: Box, glance: Glance, image: Array) -> Mistake:
    near = [one for one in glance.fixations if is_on(one.x, one.y, [box], image)]
    best = max(near, key=lambda one: one.score, default=None)
    fate = f"seen as {best.best_label} {best.score:.2f}" if best else "never fixated"
    return Mistake("missed", name, str(picture.path), box, note=fate)
