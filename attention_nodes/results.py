"""What users get back."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from attention_nodes.geometry import Box
from attention_nodes.images import Array


class Outcome(str, Enum):
    """What became of a fixation."""

    UNKNOWN = "unknown"  # no taught object scored above the threshold
    IRRELEVANT = "irrelevant"  # recognised, but not asked for
    UNCONFIRMED = "unconfirmed"  # asked for; a later frame has to show it again
    FOUND = "found"


@dataclass(frozen=True)
class Fixation:
    x: float
    y: float
    box: Box
    label: str  # a taught name, or "unknown"
    outcome: Outcome
    best_label: str  # the taught name that fits best, however badly; empty if nothing is taught
    score: float  # of `best_label`, from 0 to 1
    runner_up: str
    runner_up_score: float
    salience: float  # 0 for a revisit of a tracked object
    priority: float  # the highest relevance times score among the task's keywords, by which fixations are ordered


@dataclass(frozen=True)
class Detection:
    id: int
    label: str
    score: float
    box: Box
    relevance: float
    last_seen_ns: int


@dataclass(frozen=True)
class Glance:
    fixations: list[Fixation]
    detections: list[Detection]
    salience: Array  # from 0 to 1, covering the image at a lower resolution
    relevance: Array  # the task-relevance map on the same grid; 1 is neutral
    warning: str  # why the image gave nothing to attend to, if it did not


@dataclass(frozen=True)
class TaughtObject:
    name: str
    example_ids: tuple[int, ...]
