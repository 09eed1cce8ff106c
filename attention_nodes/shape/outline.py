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
_SMOOTHING, _FAINTEST_EDGE = (7, 7), 0.002

_STEPS = ((np.arange(_GRID, dtype=np.float32) + 0.5) / _GRID * 2 - 1) * CONTEXT
_RADIUS = (_STEPS[:, None] ** 4 + _STEPS**4) ** 0.25  # between an ellipse and the box


def outline(window: Array, cells: Cells | None) -> Array:
    """The log odds of each pixel."""
    lab = cv2.cvtColor(cv2.resize(window, (_GRID, _GRID), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2LAB)
    colours = np.clip((lab - np.array([0, 64, 64])) * _BINS // np.array([512, 128, 128]), 0, _BINS - 1)
    bins, smooth = colours @ [_BINS**2, _BINS, 1], _GuidedFilter(lab * np.array([1, 2, 2], np.float32) / 255)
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
        log_odds = smooth((evidence + prior).astype(np.float32))
    return np.asarray(cv2.resize(log_odds, (SIDE, SIDE)))


def _affinities(maps: Array) -> Array:
    """Each row weights the other cells by their likeness, and sums to 1."""
    rows = maps.reshape(-1, maps.shape[2]) - maps.mean(axis=(0, 1))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
    weights = np.exp((rows @ rows.T - 1) / _TEMPERATURE)
    np.fill_diagonal(weights, 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class _GuidedFilter:
    """Smooths up to the guide's edges (He, Sun and Tang 2010). OpenCV has it only among its extra modules."""

    def __init__(self, guide: Array) -> None:
        self._guide, self._mean = guide, cv2.blur(guide, _SMOOTHING)
        products = cv2.blur((guide[..., None] * guide[..., None, :]).reshape(_GRID, _GRID, 9), _SMOOTHING)
        spread = products.reshape(_GRID, _GRID, 3, 3) - self._mean[..., None] * self._mean[..., None, :]
        self._inverse = np.linalg.inv(spread + _FAINTEST_EDGE * np.eye(3)).astype(np.float32)

    def __call__(self, values: Array) -> Array:
        mean = cv2.blur(values, _SMOOTHING)
        together = cv2.blur(self._guide * values[..., None], _SMOOTHING) - self._mean * mean[..., None]
        slopes = (self._inverse * together[..., None, :]).sum(axis=3)
        offsets = mean - (slopes * self._mean).sum(axis=2)
        return np.asarray((cv2.blur(slopes, _SMOOTHING) * self._guide).sum(axis=2) + cv2.blur(offsets, _SMOOTHING))
