"""A picture as patches, each of which gets a word."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from attention_nodes.core.images import Array

IMPOSSIBLE = -1e9  # the log likelihood of a word that is not in a picture's caption


@dataclass(frozen=True)
class Patches:
    features: Array  # (patches, features)
    layout: Array  # a grid that covers the picture: which patch each of its cells belongs to


def grid_layout(rows: int, columns: int) -> Array:
    return np.arange(rows * columns).reshape(rows, columns)


def touching(layout: Array) -> Array:
    """Each pair of different values that are 4-connected neighbours, once, as (pairs, 2)."""
    first = np.concatenate([layout[:, :-1].ravel(), layout[:-1].ravel()])
    second = np.concatenate([layout[:, 1:].ravel(), layout[1:].ravel()])
    return np.asarray(np.unique(np.sort(np.column_stack([first, second])[first != second], axis=1), axis=0))


def softmax(log_values: Array) -> Array:
    values = np.exp(log_values - log_values.max(axis=-1, keepdims=True))
    return np.asarray(values / values.sum(axis=-1, keepdims=True))
