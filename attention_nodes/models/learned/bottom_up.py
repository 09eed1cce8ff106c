"""Salience with no task: centre-surround contrast in intensity, colour and orientation.

After Navalpakkam and Itti (2005, section 2), with max-normalisation in place of their iterative competition.
"""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.images import Array, Pyramid

_FINEST_PIXELS = 40_000  # 640x480 is taken at a quarter of its size, as in the paper
_FAINTEST = 0.02  # contrast that is as likely to be noise
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [1, -0.5, -0.5]], np.float32)


def _gabor(angle: float, phase: float) -> Array:
    kernel = cv2.getGaborKernel((7, 7), 1.6, angle, 4.5, 1.0, phase, cv2.CV_32F)
    kernel -= kernel.mean()
    return np.asarray(kernel / np.abs(kernel).sum())


_GABOR_PAIRS = [(_gabor(angle, 0), _gabor(angle, np.pi / 2)) for angle in np.arange(4) * np.pi / 4]


def bottom_up_map(pyramid: Pyramid) -> Array:
    image = pyramid[pyramid.level_within(_FINEST_PIXELS)].astype(np.float32) / 255
    light, red_green, blue_yellow = cv2.split(cv2.transform(image, _OPPONENTS))
    colours = [opponent / (light + 0.25) for opponent in (red_green, blue_yellow)]
    edges = [4 * np.hypot(cv2.filter2D(light, -1, even), cv2.filter2D(light, -1, odd)) for even, odd in _GABOR_PAIRS]
    channels = [_normalised(np.sum([_contrast(one) for one in maps], axis=0)) for maps in ([light], colours, edges)]
    total = cv2.GaussianBlur(np.sum(channels, axis=0), (0, 0), 1)
    return np.asarray(total / max(float(total.max()), 1e-6))


def _contrast(feature: Array) -> Array:
    """The sum over scales of normalised |centre - surround|, at half the feature's size."""
    levels = [feature]
    for _ in range(5):
        levels.append(cv2.pyrDown(levels[-1]))
    height, width = levels[1].shape
    levels = [cv2.resize(level, (width, height)) for level in levels]
    return _normalised(np.sum([_normalised(cv2.absdiff(levels[c], levels[c + 3])) for c in range(3)], axis=0))


def _normalised(values: Array) -> Array:
    """Promotes a map with one strong peak and suppresses a map with many alike."""
    highest = float(values.max())
    peaks = values[(values >= cv2.dilate(values, np.ones((5, 5), np.uint8))) & (values > 0.1 * highest)]
    others = (float(peaks.sum()) - highest) / max(len(peaks) - 1, 1) / max(highest, 1e-9)
    return np.asarray(values * ((1.1 - others) ** 2 * highest / (highest + _FAINTEST) ** 1.5))
