"""The colours of things by their names. The detector all but ignores them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, grown
from attention_nodes.core.images import THUMBNAIL_CONTEXT, Array, decoded_jpeg
from attention_nodes.core.phrases import COLOURS, Description

_HUES = {  # degrees at which a name starts to apply, applies in full, starts to fade, and ends
    "red": (-28, -16, 8, 16),
    "orange": (8, 16, 34, 44),
    "yellow": (30, 40, 62, 76),
    "green": (62, 76, 160, 185),
    "blue": (160, 185, 245, 265),
    "purple": (245, 265, 300, 325),
    "pink": (300, 325, 332, 344),
}
_MIDDLE, _AROUND = 0.7, 1.5  # of a box's sides
_SHOWS_THROUGH = 0.6  # how much of a box may be its surroundings, as between a chair's slats
_WIDTH = 240  # pixels
_FITS, _LACKED = 0.6, (0.3, 0.9)  # fits: of a thing that has a colour; and over which its negation fades


def _ramp(values: Array, low: float, high: float) -> Array:
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))


def _memberships(image: Array) -> list[Array]:
    """For each of COLOURS, how well it applies to each pixel."""
    pixels = image.astype(np.float32) / max(float(np.percentile(image[::4, ::4].max(axis=2), 98)), 160.0)
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV))
    hue = np.where(hue > 332, hue - 360, hue)
    # Lamps and wood tint everything warm, and in the dark a hue is mostly noise.
    warm = _ramp(hue, 5, 15) * _ramp(hue, 70, 55)
    vivid = _ramp(saturation - 0.1 * warm, 0.16, 0.32) * _ramp(saturation * value, 0.06, 0.14)
    names = {
        name: vivid * np.maximum(*(np.interp(hue + turn, edges, (0, 1, 1, 0)) for turn in (0, 360)))
        for name, edges in _HUES.items()
    }
    pale_red = names["red"] * _ramp(saturation, 0.55, 0.35) * _ramp(value, 0.5, 0.7)
    dull_red = (names["red"] - pale_red) * _ramp(hue, -2, 6) * _ramp(saturation + value / 2, 1.0, 0.75)
    dull_orange = names["orange"] * (1 - _ramp(saturation, 0.55, 0.75) * _ramp(value, 0.55, 0.75))
    dull_yellow = names["yellow"] * _ramp(value, 0.55, 0.35)
    names |= {"pink": names["pink"] + pale_red, "brown": dull_red + dull_orange + dull_yellow}
    for name, lost in (("red", pale_red + dull_red), ("orange", dull_orange), ("yellow", dull_yellow)):
        names[name] = names[name] - lost
    names["black"], names["white"] = (1 - vivid) * _ramp(value, 0.42, 0.25), (1 - vivid) * _ramp(value, 0.55, 0.75)
    names["grey"] = (1 - vivid) * _ramp(value, 0.2, 0.35) * _ramp(value, 0.88, 0.68)
    return [names[name] for name in COLOURS]


def colour_shares(image: Array, boxes: Array) -> Array:
    """For each box, each colour's share as a part of the largest, less what its surroundings may have lent it."""
    zoom = min(_WIDTH / image.shape[1], 1.0)
    size = max(round(image.shape[1] * zoom), 1), max(round(image.shape[0] * zoom), 1)
    names = _memberships(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    sums = np.dstack([cv2.integral(one) for one in (*names, np.ones(size[::-1]))])

    def total(factor: float) -> Array:
        middles, halves = (boxes[:, :2] + boxes[:, 2:] / 2) * zoom, boxes[:, 2:] * zoom * factor / 2
        corners = np.hstack([np.floor(middles - halves), np.ceil(middles + halves)])
        left, top, right, bottom = corners.clip(0, size * 2).astype(int).T
        return np.asarray(sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left])

    inside, around = (one[:, :-1] / np.maximum(one[:, -1:], 1) for one in (total(_MIDDLE), total(_AROUND) - total(1)))
    own = np.maximum(inside - _SHOWS_THROUGH * around, 0)
    return np.asarray(own / (own.max(axis=1, keepdims=True) + 1e-6), np.float32)


def colour_fit(shares: Array, colours: Sequence[str]) -> Array:
    """From 0 to 1. Print and shadow put black, grey and white on anything, so they count for half against a hue."""
    own = shares[:, [COLOURS.index(colour) for colour in colours]]
    if COLOURS.index(colours[0]) > COLOURS.index("white") or len(colours) > 1:
        own = own / np.maximum(shares[:, 3:].max(axis=1, keepdims=True), 0.5)
    return np.asarray(np.minimum(own.min(axis=1) * len(colours), 1))


def described_fit(shares: Array, description: Description) -> Array:
    """From 0 to 1, for the colours that it has and those that it has not."""
    fits = [np.interp(colour_fit(shares, [colour]), _LACKED, (1, 0)) for colour in description.not_colours]
    fits += [colour_fit(shares, description.colours)] if description.colours else []
    return np.asarray(np.min(fits, axis=0))


@lru_cache(maxsize=256)
def has_colours(thumbnail_jpeg: bytes, description: Description) -> bool:
    """False if there is no picture to tell by."""
    if not thumbnail_jpeg:
        return False
    image = decoded_jpeg(thumbnail_jpeg)
    box = grown(Box(0, 0, image.shape[1], image.shape[0]), 1 / THUMBNAIL_CONTEXT)
    return bool(described_fit(colour_shares(image, np.array([box])), description)[0] > _FITS)
