"""A thing's colours from top to bottom. They tell a crowd apart at far less cost than a network."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.following.reel import Miniature
from attention_nodes.following.window import DARK

BANDS, _ROWS = 3, 8  # and samples down each
_ACROSS = np.linspace(-0.75, 0.75, 25)  # samples, in widths from the box's middle
_OWN, _BESIDE = np.exp(-0.5 * (_ACROSS / 0.2) ** 2), np.abs(_ACROSS) > 0.5
_WEIGHTS = np.array([np.tile(one / one.sum(), _ROWS) for one in (_OWN, _BESIDE)], np.float32)
_LIGHTS, _HUES = 6, 5  # bins; the hues' along each of two axes
_HUE_BIN = 0.25  # of the light


def bands_of(boxes: Sequence[Array] | Array, picture: Miniature) -> Array:
    """A histogram for each box. A colour counts as far as it is not also beside the box, so the ground hardly does."""
    return _histograms(np.multiply(boxes, picture.zoom), picture.image)


def bands_at(boxes: Sequence[Box], pyramid: Pyramid, gain: Array | float = 1.0) -> Array:
    """The same for boxes of one size, at the level that suits it. `gain` multiplies blue, green and red."""
    level = min(int(math.log2(max(boxes[0].width * (_ACROSS[1] - _ACROSS[0]), 1))), pyramid.top)
    return _histograms(np.array(boxes) / 2**level, pyramid[level], gain)


@functools.cache
def shares_of_colours() -> Array:
    """How each of `colour_bins` (rows) is shared among the bins of a band."""
    steps = np.arange(8, 256, 16, dtype=np.float32)
    lights, hues = _lights_and_hues(np.array(list(itertools.product(steps, repeat=3))))
    return np.asarray((lights[:, :, None] * hues[:, None]).reshape(len(lights), -1))


def _histograms(boxes: Array, image: Array, gain: Array | float = 1.0) -> Array:
    pixels = np.array([_sampled(box, image) for box in boxes], np.float32) * gain
    lights, hues = _lights_and_hues(pixels.reshape(len(boxes), BANDS, _ROWS * len(_ACROSS), 3))
    own, beside = (
        (lights.swapaxes(-1, -2) * weights @ hues).reshape(len(boxes), BANDS * _LIGHTS * _HUES**2)
        for weights in _WEIGHTS
    )
    own = own**2 / (own + beside + 1e-6)
    return np.asarray(own / own.sum(axis=1, keepdims=True))


def unlikeness(bands: Array, others: Array) -> Array:
    """The Hellinger distance, from 0 to 1, of each (rows) from every other (columns)."""
    return np.asarray(np.sqrt(np.maximum(1 - np.sqrt(bands) @ np.sqrt(others).T, 0)))


def _sampled(box: Array, image: Array) -> Array:
    x, y, width, height = box
    step, rows = width * (_ACROSS[1] - _ACROSS[0]), BANDS * _ROWS
    to_image = np.array([[step, 0, x + width * (0.5 + _ACROSS[0])], [0, height / (rows + 2), y + height / rows]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, (len(_ACROSS), rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _lights_and_hues(pixels: Array) -> tuple[Array, Array]:
    """Each pixel's shares of the bins of either kind."""
    blue, green, red = np.moveaxis(pixels, -1, 0)
    light = (blue + green + red) / 3
    a, b = (_binned(hue / (light + DARK) / _HUE_BIN + _HUES // 2, _HUES) for hue in (red - green, blue - green))
    hues = (a[..., None] * b[..., None, :]).reshape(*light.shape, _HUES**2)
    return _binned(np.sqrt(light / 255) * (_LIGHTS - 1), _LIGHTS), hues


def _binned(values: Array, count: int) -> Array:
    """Each is shared between its two nearest bins, so that a slight change of light moves little."""
    offsets = values.clip(0, count - 1)[..., None] - np.arange(count, dtype=np.float32)
    return np.asarray(np.maximum(1 - np.abs(offsets), 0))
