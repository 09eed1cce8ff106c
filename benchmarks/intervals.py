"""Statistics, 95% bootstrap intervals, and Markdown tables of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def interval(values: Any, divisors: Any = None) -> tuple[float, float, float]:
    """The mean, or the ratio of two paired means, with its lower and upper limit."""
    values = np.asarray(values, float)
    divisors = np.ones(len(values)) if divisors is None else np.asarray(divisors, float)
    draws = np.random.default_rng(0).integers(0, len(values), (2000, len(values)))
    low, high = np.percentile(values[draws].mean(axis=1) / divisors[draws].mean(axis=1), [2.5, 97.5])
    return float(values.mean() / divisors.mean()), float(low), float(high)


def auc(chosen: Any, others: Any) -> float:
    """How often a chosen value is above another. A tie counts half."""
    others = np.sort(others)
    ranks = np.searchsorted(others, chosen, "left") + np.searchsorted(others, chosen, "right")
    return float(ranks.mean() / 2 / len(others))


def stated(values: Any, divisors: Any = None, digits: int = 2) -> str:
    mean, low, high = interval(values, divisors)
    digits -= mean >= 3
    return f"{mean:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def print_table(title: str, head: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
