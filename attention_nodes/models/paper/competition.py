"""Iterative spatial competition within a map: the function f of section 5.2, from Itti and Koch (2001)."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from attention_nodes.core.images import Array

_STEPS = 2  # at each of four levels; more thins the maps to spikes and predicts human gaze worse
_EXCITATION, _INHIBITION = 0.5, 1.5  # gains of the two Gaussians, from Itti and Koch
_EXCITATION_SIGMA, _INHIBITION_SIGMA = 0.02, 0.25  # of the map's longer side
_CONSTANT_INHIBITION = 0.02  # of the map's maximum


@functools.lru_cache(maxsize=32)
def _blur(length: int, sigma: float, gain: float) -> Array:
    """A Gaussian as a matrix. Every row has the same sum, since losing weight at the border would favour it."""
    cells = np.arange(length)
    weights = np.exp(-0.5 * ((cells[:, None] - cells) / sigma) ** 2)
    weights[weights < 0.01] = 0  # also keeps out denormal numbers, which are slow
    return np.asarray(gain * weights / weights.sum(axis=1, keepdims=True), np.float32)


def highest(maps: Array) -> Array:
    """Each map's maximum, shaped to divide (rows, maps, columns)."""
    return np.asarray(maps.max(axis=0).max(axis=1)[:, None])


def competed(maps: Array) -> Array:
    """Each of (rows, maps, columns) excites itself nearby and inhibits itself widely, so a lone peak grows."""
    rows, _, columns = shape = maps.shape

    def blurred(values: Array, sigma: float, gain: float) -> Array:
        sigma *= max(rows, columns)
        down = _blur(rows, sigma, gain) @ values.reshape(rows, -1)
        return np.asarray(down.reshape(-1, columns) @ _blur(columns, sigma, gain).T).reshape(shape)

    for _ in range(_STEPS):
        updated = blurred(maps, _EXCITATION_SIGMA, _EXCITATION)
        updated += maps
        updated -= blurred(maps, _INHIBITION_SIGMA, _INHIBITION)
        updated -= _CONSTANT_INHIBITION * highest(maps)
        maps = np.maximum(updated, 0, out=updated)
    return maps


def uniqueness(maps: Array) -> Array:
    """Near 1 for a map with one peak, and near 0 for one whose other peaks are as high (Itti, Koch and Niebur 1998)."""
    top = highest(maps) + 1e-20
    side_by_side = maps.reshape(len(maps), -1)
    peaks = (side_by_side >= cv2.dilate(side_by_side, np.ones((5, 5), np.uint8))).reshape(maps.shape) & (
        maps > 0.1 * top
    )
    total, count = ((values.sum(axis=0).sum(axis=1)[:, None] - 1) for values in (maps * peaks / top, peaks))
    others = total / np.maximum(count, 1)
    return np.asarray((1.02 - others.clip(0, 1)) ** 4, np.float32)
