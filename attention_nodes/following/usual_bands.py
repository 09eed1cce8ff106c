"""What a held object's bands of colour usually are, and where a picture has them."""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, box_around, side
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.peaks import local_maxima
from attention_nodes.following.bands import BANDS, bands_at, shares_of_colours, unlikeness
from attention_nodes.following.colours import colour_bins

# Unlikenesses, chosen on the crowds (docs/benchmarks.md).
_USUAL_AT_FIRST, _UNUSUAL, _LEARNED = 0.3, 0.15, 0.4  # the second is on top of the usual
_ALWAYS_ALLOWED = 0.35  # since even a thing that has never changed may come back turned, or against another background
_LEAST_GAIN = 0.03  # of the running means
_MOST_VIEWS, _VIEW_S = 16, 0.28
_LIGHT_PIXELS, _SEARCH_PIXELS, _SEARCH_SIDE = 20_000, 120_000, 24  # the most: of the picture, and of the object's side
_MIDDLE, _WITH_SIDES = 0.4, 1.4  # of a box's width


class UsualBands:
    """Its mean bands and its latest ones, how far it usually is from the mean, and the light that it was in."""

    def __init__(self, box: Box, pyramid: Pyramid) -> None:
        self._mean, self._light, self._learned = bands_at([box], pyramid), _light_of(pyramid), 1
        self._usual, self._compared = _USUAL_AT_FIRST, 1
        self._first, self._views, self._view_s = self._mean, deque[Array](maxlen=_MOST_VIEWS), -math.inf

    def unlikeness(self, bands: Array) -> float:
        """From the mean."""
        return float(unlikeness(self._mean, bands)[0, 0])

    def nearest(self, bands: Array) -> float:
        """The least unlikeness from any of the object's."""
        return float(unlikeness(bands, np.vstack([self._first, self._mean, *self._views])).min())

    def allow(self, box: Box, pyramid: Pyramid) -> bool:
        """Whether the box may show the object."""
        most = max(self._usual + _UNUSUAL, _ALWAYS_ALLOWED)
        if self.unlikeness(bands_at([box], pyramid)) < most:
            return True
        # If the whole picture's colour has changed, that may be the light.
        return self.unlikeness(bands_at([box], pyramid, self._light / _light_of(pyramid))) < most

    def learn(self, bands: Array, pyramid: Pyramid, now_s: float) -> None:
        self._compared, own = self._compared + 1, self.unlikeness(bands)
        self._usual += max(_LEAST_GAIN, 1 / self._compared) * (own - self._usual)
        if own < _LEARNED:
            self._learned += 1
            gain = max(_LEAST_GAIN, 1 / self._learned)
            self._mean = self._mean + gain * (bands - self._mean)
            self._light = self._light + gain * (_light_of(pyramid) - self._light)
            if now_s - self._view_s >= _VIEW_S:
                self._views.append(bands)
                self._view_s = now_s

    def places(self, like: Box, pyramid: Pyramid, most: int) -> list[Box]:
        """The boxes of that size, anywhere in the picture, that have most of the object's colours in each band.

        By histogram back-projection (Swain and Ballard, "Color indexing", 1991).
        """
        coarsest = int(math.log2(max(side(like) / _SEARCH_SIDE, 1)))
        level = min(max(pyramid.level_within(_SEARCH_PIXELS), coarsest), pyramid.top)
        likelihood, cell = self._likelihood(pyramid[level]), 2 * 2**level
        width, band = like.width / cell, like.height / cell / BANDS
        middle, with_sides = (int(width * share) | 1 for share in (_MIDDLE, _WITH_SIDES))
        # The second blur gives an object of one colour its peak in the middle.
        inside = cv2.blur(cv2.blur(likelihood, (middle, int(band) | 1)), (middle, 1))
        contrasts = cv2.split(inside - cv2.blur(likelihood, (with_sides, int(band) | 1)) / 2)
        merit = np.sum([np.roll(one, round((1 - n) * band), axis=0) for n, one in enumerate(contrasts)], axis=0)
        highest = cv2.dilate(merit, np.ones((int(band * BANDS / 2) | 1, int(width) | 1), np.uint8))
        rows, columns = ((one + 0.5) * cell for one in local_maxima(merit, merit >= highest, most))
        return [box_around(x, y, *like[2:]) for x, y in zip(columns.tolist(), rows.tolist(), strict=True)]

    def _likelihood(self, image: Array) -> Array:
        """A channel for each band, at half the size: how much more a colour is the band's than the whole picture's."""
        bins, shares, own = colour_bins(image), shares_of_colours(), self._mean.reshape(BANDS, -1) * BANDS
        counts = np.bincount(bins[::2, ::2].ravel(), minlength=len(shares)).astype(np.float32)
        table = shares @ (own / (own + counts @ shares / counts.sum() + 1e-4)).astype(np.float32).T
        size = max(bins.shape[1] // 2, 1), max(bins.shape[0] // 2, 1)
        return np.asarray(cv2.resize(table.take(bins, axis=0), size, interpolation=cv2.INTER_AREA))


def _light_of(pyramid: Pyramid) -> Array:
    """The picture's mean blue, green and red, which are never 0."""
    return np.array(cv2.mean(pyramid[pyramid.level_within(_LIGHT_PIXELS)])[:3], np.float32) + 1
