"""Where else in the frame to try for an object that has gone."""

from __future__ import annotations

import itertools
import math

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, centre
from attention_nodes.core.images import Pyramid
from attention_nodes.core.peaks import local_maxima
from attention_nodes.following.appearance import Appearance, Look
from attention_nodes.following.follower import Follower
from attention_nodes.following.oriented_box import OrientedBox

# Zooms and turns. It is likeliest to come back as it left.
_CHANGES = [(1, 0), (1, 0.6), (1, -0.6), (0.7, 0), (1, 0), (1.4, 0), (1, 1.2), (1, -1.2)]
_COLOUR_PIXELS = 80_000
_PLACES = [0, 1, 0, 2, 0, 3, 1, 4, 5]  # by rank of colour; coprime in number with the changes
_FALLBACK = [False, False, True, False, True]  # whether a try goes by the fallback; coprime with both
_WORTH_A_SECOND_LOOK = 0.3
_SWEEP_STEP = 1.6  # of the box's sides; a look reaches one side each way
_NEAR = 9  # places of the sweep: the last one and those around it


class Reacquisition:
    """For one absence."""

    def __init__(self) -> None:
        self._changes, self._places = itertools.cycle(_CHANGES), itertools.cycle(_PLACES)
        self._sweep, self._ways = itertools.count(), itertools.cycle(_FALLBACK)

    def look(self, pyramid: Pyramid, appearance: Appearance, last: OrientedBox, places: list[Box]) -> list[Look]:
        """Three tries, each as costly as following an object. `places` have its bands, the likeliest first."""
        zoom, turn = next(self._changes)
        follower = appearance.follower
        if next(self._ways):
            follower, last = appearance.fallback[0], appearance.fallback[1]._replace(x=last.x, y=last.y)
        tries = [self._by_colour(pyramid, follower, last.reshaped(zoom, zoom, turn)), self._swept(pyramid, last)]
        tries += [OrientedBox(*centre(place), *last[2:]) for place in places[:1]]
        looks = [appearance.look(pyramid, box, follower=follower) for box in tries]
        best = max(looks, key=lambda one: one.evidence)
        for _ in range(2 * (best.evidence > _WORTH_A_SECOND_LOOK)):  # each one may fit the size and the angle better
            looks.append(closer := appearance.look(pyramid, best.match.box, 0.25, follower=follower))
            if closer.evidence <= best.evidence:
                break
            best = closer
        return looks

    def _by_colour(self, pyramid: Pyramid, follower: Follower, box: OrientedBox) -> OrientedBox:
        level = min(max(pyramid.level_within(_COLOUR_PIXELS), int(math.log2(max(box.side / 24, 1)))), pyramid.top)
        likelihood, cell = follower.colours.likelihood(pyramid[level], 2), 2 * 2**level
        inner, outer = ([max(round(factor * side / cell), 1) for side in box.upright[2:]] for factor in (0.8, 2))
        contrast = cv2.blur(likelihood, inner) - 0.7 * cv2.blur(likelihood, outer)
        rows, columns = local_maxima(contrast, contrast >= cv2.dilate(contrast, np.ones(inner[::-1], np.uint8)), 6)
        rank = next(self._places) % len(rows)
        return box._replace(x=(float(columns[rank]) + 0.5) * cell, y=(float(rows[rank]) + 0.5) * cell)

    def _swept(self, pyramid: Pyramid, last: OrientedBox) -> OrientedBox:
        """Each part of the frame in turn, outwards from the last place, for an object with no colours of its own.

        Every second try stays near, since what was covered is likeliest to come out beside its cover.
        """
        sizes = zip((pyramid.width, pyramid.height), last.upright[2:], strict=True)
        axes = [(np.arange(n := math.ceil(whole / own / _SWEEP_STEP)) + 0.5) * whole / n for whole, own in sizes]
        points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        order = np.argsort(np.hypot(*(points - last[:2]).T), kind="stable")
        turn, is_near = divmod(next(self._sweep), 2)
        x, y = points[order[turn % (min(len(points), _NEAR) if is_near else len(points))]].tolist()
        return last._replace(x=x, y=y)
