"""The 42 centre-surround maps (section 2): seven feature types at six pairs of scales."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from attention_nodes.core.images import Array, Pyramid

TYPES = ("intensity", "red/green", "blue/yellow", "0", "45", "90", "135")
SCALE_PAIRS = ((2, 5), (2, 6), (3, 6), (3, 7), (4, 7), (4, 8))
MAPS = len(TYPES) * len(SCALE_PAIRS)

_LARGEST_PIXELS = 2_200_000  # a larger photograph is halved first
_DARK = 25.5  # hue cannot be seen below a tenth of full brightness
_RADIANS_PER_PIXEL = 2.6  # the Gabor filters' frequency
# These bring the three channels' responses to one range, that of 8-bit intensity.
_COLOUR_GAIN, _ORIENTATION_GAIN = 64.0, 8.0


def feature_maps(pyramid: Pyramid) -> Array:
    """float32 (rows, MAPS, columns) at pyramid level 4, ordered by type and then by scale pair.

    Rows come first so that a blur of all maps at once is two plain matrix products.
    """
    first = pyramid.level_within(_LARGEST_PIXELS)
    columns, rows = (max(round(length / 2 ** (first + 4)), 2) for length in (pyramid.width, pyramid.height))
    image = cv2.resize(pyramid[min(first + 2, pyramid.top)], (4 * columns, 4 * rows))
    planes, levels = _opponents(image), {}
    for level in range(2, 9):
        smooth = cv2.GaussianBlur(planes, (3, 3), 0)
        levels[level] = planes, _orientations(planes[..., 0] - smooth[..., 0])
        planes = cv2.resize(smooth, ((planes.shape[1] + 1) // 2, (planes.shape[0] + 1) // 2))
        if planes.shape[:2] == (1, 1):  # OpenCV 4.5 refuses a lone pixel; two equal ones give the same maps
            planes = planes.repeat(2, axis=1)

    maps = np.empty((rows, len(TYPES), len(SCALE_PAIRS), columns), np.float32)
    for pair, (centre, surround) in enumerate(SCALE_PAIRS):
        for types, fine, coarse in zip((np.s_[:3], np.s_[3:]), levels[centre], levels[surround], strict=True):
            contrast = cv2.absdiff(fine, cv2.resize(coarse, fine.shape[1::-1]))
            maps[:, types, pair] = cv2.resize(contrast, (columns, rows), interpolation=cv2.INTER_AREA).transpose(
                0, 2, 1
            )
    return maps.reshape(rows, MAPS, columns)


def _opponents(image: Array) -> Array:
    """Intensity, R - G and B - Y, with broadly tuned colours divided by intensity."""
    blue, green, red = cv2.split(image.astype(np.float32))
    light = (red + green + blue) * np.float32(1 / 3)
    scale = (light > _DARK) * np.float32(_COLOUR_GAIN) / np.maximum(light, _DARK)
    tuned_red, tuned_green, tuned_blue = (np.maximum(1.5 * (plane - light), 0) for plane in (red, green, blue))
    yellow = np.maximum(np.minimum(red, green) - blue, 0)
    return cv2.merge([light, (tuned_red - tuned_green) * scale, (tuned_blue - yellow) * scale])


@functools.lru_cache(maxsize=32)
def _carriers(rows: int, columns: int) -> tuple[Array, Array]:
    y, x = np.indices((rows, columns))[..., None]
    angles = np.arange(4) * np.pi / 4
    phase = _RADIANS_PER_PIXEL * (x * np.sin(angles) + y * np.cos(angles))
    return (_ORIENTATION_GAIN * np.cos(phase)).astype(np.float32), (_ORIENTATION_GAIN * np.sin(phase)).astype(
        np.float32
    )


def _orientations(detail: Array) -> Array:
    """Gabor energy at four angles: a Laplacian level is multiplied by a complex sinusoid and low-passed."""
    repeated = cv2.merge([detail] * 4)
    even, odd = (cv2.GaussianBlur(repeated * carrier, (5, 5), 0) for carrier in _carriers(*detail.shape))
    return np.asarray(np.sqrt(even * even + odd * odd))
