"""Scoring search and detection on labelled pictures. docs/benchmarks.md defines each figure."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from attention_nodes.attention import Attention
from attention_nodes.core.geometry import Box, centre, overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.results import Detection, Fixation, Glance
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.io.datasets.labelled import Labelled, Picture

MOST_FIXATIONS = 20


def is_on(x: float, y: float, boxes: Sequence[Box], image: Array) -> bool:
    margin = 0.01 * max(image.shape[:2])
    return any(
        -margin <= x - box.x <= box.width + margin and -margin <= y - box.y <= box.height + margin for box in boxes
    )


def fixations_needed(fixations: Sequence[Fixation], boxes: Sequence[Box], image: Array) -> int:
    """One more than the most allowed, for a miss."""
    hits = (n for n, fixation in enumerate(fixations, start=1) if is_on(fixation.x, fixation.y, boxes, image))
    return next(hits, MOST_FIXATIONS + 1)


@dataclass(frozen=True)
class Failure:
    picture: Picture
    box: Box
    missed: bool  # otherwise a wrong find
    badness: float
    notes: tuple[str, str]


@dataclass
class Tally:
    fixations: list[int] = field(default_factory=list)  # for each search
    seconds: list[float] = field(default_factory=list)
    overlaps: list[float] = field(default_factory=list)  # for each right detection
    claimed: int = 0
    present: int = 0

    def figures(self) -> dict[str, float | None]:
        """None where there is nothing to measure."""

        def share(part: float, whole: float) -> float | None:
            return part / whole if whole else None

        right, searches = len(self.overlaps), len(self.fixations)
        return {
            "searches": searches,
            **{f"found@{k}": share(sum(n <= k for n in self.fixations), searches) for k in (1, 3, 10)},
            "precision": share(right, self.claimed),
            "recall": share(right, self.present),
            "f1": share(2 * right, self.claimed + self.present),
            "iou": float(np.median(self.overlaps)) if right else None,
            "cpu_ms": 1e3 * float(np.median(self.seconds)) if searches else None,
        }


class Evaluation:
    def __init__(self, attention: Attention, partly_labelled: Collection[str]) -> None:
        self._attention = attention
        self.by_object = {one.name: Tally() for one in attention.list_objects()}
        self._detected = [name for name in self.by_object if name not in partly_labelled]
        self.overall = Tally()
        self.failures: list[Failure] = []

    def add(self, picture: Picture, objects: Iterable[Labelled]) -> None:
        """One search for each taught object in the picture, and one detection of all objects at once."""
        image, truth = picture.read(), {one.name: list(one.boxes) for one in objects if one.name in self.by_object}
        for name, boxes in truth.items():
            glance, seconds = self._look(image, [name])
            for tally in (self.by_object[name], self.overall):
                tally.fixations.append(fixations_needed(glance.fixations, boxes, image))
                tally.seconds.append(seconds)
                tally.present += len(boxes) * (name in self._detected)
        glance, _ = self._look(image, self._detected)
        for found in sorted(glance.detections, key=lambda one: -one.score):
            self._judge(found, truth.get(found.label, []), picture, image)
        for name in set(truth) & set(self._detected):
            self.failures += [_miss(picture, name, box, glance, image) for box in truth[name]]

    def _look(self, image: Array, names: Iterable[str]) -> tuple[Glance, float]:
        self._attention.set_task(dict.fromkeys(names, DEFAULT_RELEVANCE))
        start = time.process_time()
        return self._attention.look(image, MOST_FIXATIONS), time.process_time() - start

    def _judge(self, found: Detection, unmatched: list[Box], picture: Picture, image: Array) -> None:
        """Removes the box that the detection matches."""
        under = [box for box in unmatched if is_on(*centre(found.box), [box], image)]
        for tally in (self.by_object[found.label], self.overall):
            tally.claimed += 1
            tally.overlaps += [float(overlaps(found.box, under).max())] if under else []
        if under:
            unmatched.remove(under[int(overlaps(found.box, under).argmax())])
        else:
            notes = f"wrong: {found.label}", f"score {found.score:.2f}"
            self.failures.append(Failure(picture, found.box, False, found.score, notes))


def _miss(picture: Picture, name: str, box: Box, glance: Glance, image: Array) -> Failure:
    """The larger the object, the less excuse."""
    near = [one for one in glance.fixations if is_on(one.x, one.y, [box], image)]
    best = max(near, key=lambda one: one.score, default=None)
    fate = f"seen as {best.best_label} {best.score:.2f}" if best else "never fixated"
    return Failure(picture, box, True, box.width * box.height / image.size, (f"missed: {name}", fate))
