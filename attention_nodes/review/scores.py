"""What scoring pictures and scoring a recording have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from attention_nodes.core.geometry import Box

Figures = dict[str, float | None]  # None where there is nothing to measure


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Mistake(NamedTuple):
    kind: str  # wrong, missed or switch
    label: str
    where: str | int  # a picture's path, or a frame's index
    box: Box
    score: float | None = None
    note: str = ""

    def to_document(self) -> dict[str, Any]:
        place = {
            "file" if isinstance(self.where, str) else "frame": self.where,
            "box": [round(one, 1) for one in self.box],
        }
        return {"kind": self.kind, "label": self.label, **place, "score": self.score, "note": self.note}


class Point(NamedTuple):
    threshold: float
    precision: float
    recall: float


@dataclass
class Tally:
    present: int = 0
    overlaps: list[float | None] = field(default_factory=list)  # of each detection; None for a wrong one
    ranked: list[tuple[float, bool]] = field(default_factory=list)  # each score for the curve, and whether it is right

    def figures(self) -> Figures:
        right = [overlap for overlap in self.overlaps if overlap is not None]
        return {
            "precision": share(len(right), len(self.overlaps)),
            "recall": share(len(right), self.present),
            "f1": share(2 * len(right), len(self.overlaps) + self.present),
            "iou": float(np.median(right)) if right else None,
        }

    def curve(self) -> list[Point]:
        """From the highest threshold down, in steps of 0.001."""
        points, right = {}, 0
        for claimed, (score, is_right) in enumerate(sorted(self.ranked, reverse=True), start=1):
            right, threshold = right + is_right, int(1000 * score) / 1000
            points[threshold] = Point(threshold, right / claimed, right / max(self.present, 1))
        return list(points.values())

    def average_precision(self) -> float | None:
        """The area under the curve, with each precision raised to the best at a higher recall, as in Pascal VOC."""
        _, precisions, recalls = np.reshape(self.curve(), (-1, 3)).T
        envelope = np.maximum.accumulate(precisions[::-1])[::-1]
        return float(envelope @ np.diff(recalls, prepend=0)) if self.present else None


def point_for(precision: float, curve: Sequence[Point]) -> Point | None:
    """With the most recall."""
    return max((one for one in curve if one.precision >= precision), key=lambda one: one.recall, default=None)
