"""What a profile provides to the salience stage."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.messages import Candidate, Gains
from attention_nodes.core.peaks import Peaks


@dataclass(frozen=True)
class Field:
    salience: Array  # of `map_shape`
    peaks: Peaks
    samples: Callable[[list[Candidate]], Array]  # what recognition needs to see of each candidate
    checks: int  # how many of them the budget lets recognition check


@dataclass(frozen=True)
class Order:
    priorities: Mapping[str, float]  # how pressing each of the gains' targets is
    budget: int
    most_peaks: int  # of one map
    checks: int  # how many are wanted
    smallest: Mapping[str, float] = field(default_factory=dict)  # for a still: the least side taught of each object


class Scanner(Protocol):
    fixations_per_round: int  # of a still, between answers from working memory

    def restart(self) -> None:
        """The stream or the task is a new one."""

    def fixations_per_frame(self, budget: int) -> int: ...

    def scan(self, pyramid: Pyramid, frame: Frame, gains: Gains, order: Order) -> Field:
        """A still has no budget and changes no state."""
