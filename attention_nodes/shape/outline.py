"""Which pixels of a window are the object's: those whose colour and features are commoner in its box than around it."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.model import Cells

CONTEXT, SIDE = 1.5, 192  # the window: times the box, and its pixels
_GRID = 64
# Tuned together on the polygons of the drinks (docs/benchmarks.md).
_ROUNDS, _BINS = 4, 16
_PRIOR, _EVEN_RADIUS, _FURTHEST = 3.0, 0.9, 1.15  # log odds for each unit of radius; the box's edge is at 1
_FEATURE_WEIGHT, _TEMPERATURE = 0.6, 0.1
_SMOOTHING = 1.0  # cells of the grid

_STEPS = ((np.arange(_GRID, dtype=np.float32) + 0.5) / _GRID * 2 - 1) * CONTEXT
_RADIUS = (_STEPS[:, None] ** 4 + _STEPS**4) ** 0.25  # between an ellipse and the box


def outline(window: Array, cells: Cells | None) -> Array:
    """The log odds of each pixel."""
    lab = cv2.cvtColor(cv2.resize(window, (_GRID, _GRID), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2LAB)
    colours = np.clip((lab - np.array([0, 64, 64])) * _BINS // np.array([512, 128, 128]), 0, _BINS - 1)
    bins = colours @ [_BINS**2, _BINS, 1]
    maps, prior = cells(window) if cells else None, _PRIOR * (_EVEN_RADIUS - _RADIUS)
    alike, log_odds = None if maps is None else _affinities(maps), 2 * prior
    for _ in range(_ROUNDS):
        belief = (0.5 + 0.5 * np.tanh(log_odds / 2)) * (_RADIUS < _FURTHEST)
        own, other = (
            np.bincount(bins.ravel(), one.ravel(), _BINS**3) / (one.sum() + 1) for one in (belief, 1 - belief)
        )
        evidence = np.log((own + 1e-3) / (other + 1e-3))[bins]
        if maps is not None and alike is not None:
            votes = alike @ cv2.resize(belief, maps.shape[:2], interpolation=cv2.INTER_AREA).ravel()
            odds = np.log((votes + 0.05) / (1.05 - votes)).reshape(maps.shape[:2])
            evidence += _FEATURE_WEIGHT * cv2.resize(odds, (_GRID, _GRID))
        log_odds = cv2.GaussianBlur((evidence + prior).astype(np.float32), (0, 0), _SMOOTHING)
    return np.asarray(cv2.resize(log_odds, (SIDE, SIDE)))


def _affinities(maps: Array) -> Array:
    """Each row weights the other cells by their likeness, and sums to 1."""
    rows = maps.reshape(-1, maps.shape[2]) - maps.mean(axis=(0, 1))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
    weights = np.exp((rows @ rows.T - 1) / _TEMPERATURE)
    np.fill_diagonal(weights, 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
