"""A thing's colours from top to bottom. They tell a crowd apart at far less cost than a network."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.following.reel import Miniature
from attention_nodes.following.window import DARK

_BANDS, _ROWS = 3, 8  # and samples down each
_ACROSS = np.linspace(-0.75, 0.75, 25)  # samples, in widths from the box's middle
_OWN, _BESIDE = np.exp(-0.5 * (_ACROSS / 0.2) ** 2), np.abs(_ACROSS) > 0.5
_WEIGHTS = np.array([np.tile(one / one.sum(), _ROWS) for one in (_OWN, _BESIDE)], np.float32)
_LIGHTS, _HUES = 6, 5  # bins; the hues' along each of two axes
_HUE_BIN = 0.25  # of the light
_LIGHT_PIXELS = 20_000
# Unlikenesses, chosen on the crowds (docs/benchmarks.md).
_USUAL_AT_FIRST, _UNUSUAL, _LEARNED = 0.3, 0.15, 0.4  # the second is on top of the usual
_ALWAYS_ALLOWED = 0.35  # since even a thing that has never changed may come back turned, or against another background
_LEAST_GAIN = 0.03  # of the running means


class UsualBands:
    """One object's mean bands while it is held, how far it usually is from them, and the light that it was in."""

    def __init__(self, box: Box, pyramid: Pyramid) -> None:
        self._mean, self._light, self._learned = bands_at(box, pyramid), _light_of(pyramid), 1
        self._usual, self._compared = _USUAL_AT_FIRST, 1

    def unlikeness(self, bands: Array) -> float:
        return float(unlikeness(self._mean, bands)[0, 0])

    def allow(self, box: Box, pyramid: Pyramid) -> bool:
        """Whether the box may show the object."""
        most = max(self._usual + _UNUSUAL, _ALWAYS_ALLOWED)
        if self.unlikeness(bands_at(box, pyramid)) < most:
            return True
        # If the whole picture's colour has changed, that may be the light.
        return self.unlikeness(bands_at(box, pyramid, self._light / _light_of(pyramid))) < most

    def learn(self, bands: Array, pyramid: Pyramid) -> None:
        self._compared, own = self._compared + 1, self.unlikeness(bands)
        self._usual += max(_LEAST_GAIN, 1 / self._compared) * (own - self._usual)
        if own < _LEARNED:
            self._learned += 1
            gain = max(_LEAST_GAIN, 1 / self._learned)
            self._mean = self._mean + gain * (bands - self._mean)
            self._light = self._light + gain * (_light_of(pyramid) - self._light)


def bands_of(boxes: Sequence[Array] | Array, picture: Miniature) -> Array:
    """A histogram for each box. A colour counts as far as it is not also beside the box, so the ground hardly does."""
    return _histograms(np.multiply(boxes, picture.zoom), picture.image)


def bands_at(box: Box, pyramid: Pyramid, gain: Array | float = 1.0) -> Array:
    """The same for one box, in one row. `gain` multiplies blue, green and red."""
    level = min(int(math.log2(max(box.width * (_ACROSS[1] - _ACROSS[0]), 1))), pyramid.top)
    return _histograms(np.array([box]) / 2**level, pyramid[level], gain)


def _light_of(pyramid: Pyramid) -> Array:
    """The picture's mean blue, green and red, which are never 0."""
    return np.array(cv2.mean(pyramid[pyramid.level_within(_LIGHT_PIXELS)])[:3], np.float32) + 1


def _histograms(boxes: Array, image: Array, gain: Array | float = 1.0) -> Array:
    pixels = np.array([_sampled(box, image) for box in boxes], np.float32) * gain
    blue, green, red = np.moveaxis(pixels.reshape(len(boxes), _BANDS, _ROWS * len(_ACROSS), 3), -1, 0)
    light = (blue + green + red) / 3
    a, b = (_binned(hue / (light + DARK) / _HUE_BIN + _HUES // 2, _HUES) for hue in (red - green, blue - green))
    hues = (a[..., None] * b[..., None, :]).reshape(*light.shape, _HUES**2)
    lights = _binned(np.sqrt(light / 255) * (_LIGHTS - 1), _LIGHTS).swapaxes(-1, -2)
    own, beside = ((lights * weights @ hues).reshape(len(boxes), _BANDS * _LIGHTS * _HUES**2) for weights in _WEIGHTS)
    own = own**2 / (own + beside + 1e-6)
    return np.asarray(own / own.sum(axis=1, keepdims=True))


def unlikeness(bands: Array, others: Array) -> Array:
    """The Hellinger distance, from 0 to 1, of each (rows) from every other (columns)."""
    return np.asarray(np.sqrt(np.maximum(1 - np.sqrt(bands) @ np.sqrt(others).T, 0)))


def _sampled(box: Array, image: Array) -> Array:
    x, y, width, height = box
    step, rows = width * (_ACROSS[1] - _ACROSS[0]), _BANDS * _ROWS
    to_image = np.array([[step, 0, x + width * (0.5 + _ACROSS[0])], [0, height / (rows + 2), y + height / rows]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, (len(_ACROSS), rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _binned(values: Array, count: int) -> Array:
    """Each is shared between its two nearest bins, so that a slight change of light moves little."""
    offsets = values.clip(0, count - 1)[..., None] - np.arange(count, dtype=np.float32)
    return np.asarray(np.maximum(1 - np.abs(offsets), 0))
