"""Finding an object near where it was, by how it looked a moment ago. The constants were tuned on the videos."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.images import Array, Pyramid
from attention_nodes.following.colours import Colours
from attention_nodes.following.correlation_filter import CorrelationFilter
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.window import HUES, MARGIN, OBJECT_CELLS, WINDOW_CELLS, Window, centred

_COLOUR_WEIGHT = 0.85  # against the filter's response
_SHIFTS = np.arange(WINDOW_CELLS) / (WINDOW_CELLS / 2) - 1
_NEARNESS = (1 - 0.3 * (_SHIFTS[:, None] ** 2 + _SHIFTS**2)).astype(np.float32)
_FILTER_S, _TEMPLATE_S, _COLOURS_S = 2.0, 0.7, 2.0  # time constants of learning
_YOUNGEST_S = 0.3  # they start at this and grow, since one frame says little
_SPRING = 0.02  # of the change of aspect ratio, in one frame
_ALIGNMENT_GAIN, _ALIGNMENT_DAMPING = 0.8, 0.05
_LARGEST_STEP = 0.1  # in one frame: of the logarithm of a side, and radians
UNCHANGED = 0.8  # a response, or a correlation
_RIM = 2  # cells around the box, which show its outline
_CLOSE_CELLS = OBJECT_CELLS + 2 * _RIM
_ACROSS = ((np.arange(_CLOSE_CELLS - 2) - (_CLOSE_CELLS - 3) / 2) / (OBJECT_CELLS / 2)).astype(np.float32)
_DOWN = _ACROSS[:, None]
_MIDDLE = np.exp(-(_ACROSS**2 + _DOWN**2) / (2 * 0.9**2))


def ramp(value: float, low: float, high: float) -> float:
    """0 at `low` and 1 at `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


class Match(NamedTuple):
    box: OrientedBox
    response: float  # of the filter; about 1 for what it has learned
    correlation: float  # with the template
    colour: float  # how much of the box has the object's colours, against what is usual
    repainted: float  # from 0 to 1: how clearly its hue is another, which no change of light would do
    in_view: float  # the share of the box that is inside the frame
    close: Window | None


class Follower:
    def __init__(self, pyramid: Pyramid, box: OrientedBox) -> None:
        window, close = Window.around(pyramid, box), Window.around(pyramid, box, _CLOSE_CELLS)
        self._filter, self.colours = CorrelationFilter(window), Colours(window.image, window.in_view)
        self._template, self._learned_s, self._first_aspect = close.maps, 0.0, box.width / box.height
        self._usual_fill = self._fill(window)

    def match(self, pyramid: Pyramid, expected: OrientedBox, reach: float = 1.0, last: Match | None = None) -> Match:
        """The likeliest place within `reach` sides of the expected one, and the box's new size and angle.

        `last` is the match in the frame before. An unchanged object gets its close look in every second frame only.
        """
        window = Window.around(pyramid, expected)
        response = self._filter.response(window)
        fill = cv2.blur(self.colours.likelihood(window.image) * window.in_view, (OBJECT_CELLS, OBJECT_CELLS))
        # Colour has no say at the frame's edge, where it would pull the box inwards.
        whole = window.in_view[MARGIN:-MARGIN, MARGIN:-MARGIN].all()
        merit = (response + _COLOUR_WEIGHT * whole * fill) * _NEARNESS
        rim = WINDOW_CELLS // 2 - round(reach * OBJECT_CELLS)
        column, row = (rim + n for n in cv2.minMaxLoc(merit[rim : 1 - rim, rim : 1 - rim])[3])
        across = column + _between(*merit[row, column - 1 : column + 2].tolist()) - WINDOW_CELLS // 2
        down = row + _between(*merit[row - 1 : row + 2, column].tolist()) - WINDOW_CELLS // 2
        box = expected.moved(across / OBJECT_CELLS, down / OBJECT_CELLS)
        if last and last.close and min(last.correlation, response[row, column]) > UNCHANGED and window.in_view.all():
            return last._replace(box=box, close=None)
        return self._refined(box, Window.around(pyramid, box, _CLOSE_CELLS), float(response[row, column]))

    def learn(self, pyramid: Pyramid, box: OrientedBox, close: Window, seconds: float, trust: float) -> None:
        """The surroundings are learned whatever the trust, so that what comes near is known before it covers."""
        window = Window.around(pyramid, box)

        def rate(time_constant: float) -> float:
            return trust * (1 - math.exp(-seconds / min(time_constant, self._learned_s + _YOUNGEST_S)))

        self.colours.learn(window.image, window.in_view, rate(_COLOURS_S), 1 - math.exp(-2 * seconds / _COLOURS_S))
        self._filter.learn(window, rate(_FILTER_S))
        self._template = self._template + rate(_TEMPLATE_S) * close.in_view * (close.maps - self._template)
        self._usual_fill += rate(_COLOURS_S) * (self._fill(window) - self._usual_fill)
        self._learned_s += trust * seconds

    def whole(self, pyramid: Pyramid, part: OrientedBox, axis: int) -> OrientedBox:
        """The box on all of the stretch that has the object's colours, along x (0) or y (1). It is never smaller."""
        window = Window.around(pyramid, part)
        likelihood = self.colours.likelihood(window.image) * window.in_view
        profile = (likelihood.T if axis else likelihood)[MARGIN:-MARGIN].mean(axis=0)
        peak = MARGIN + int(profile[MARGIN:-MARGIN].argmax())
        gaps = np.flatnonzero(profile < (profile[peak] + np.percentile(profile, 25)) / 2)
        start, end = int(gaps[gaps < peak].max(initial=-1)) + 1, int(gaps[gaps > peak].min(initial=WINDOW_CELLS))
        if start == 0 or end == WINDOW_CELLS:  # its colours do not show where it ends
            return part
        shift, zoom = (start + end - WINDOW_CELLS) / 2 / OBJECT_CELLS, max((end - start) / OBJECT_CELLS, 1)
        return part.moved(0, shift).reshaped(1, zoom) if axis else part.moved(shift, 0).reshaped(zoom, 1)

    def _refined(self, box: OrientedBox, close: Window, response: float) -> Match:
        weights, inside = _MIDDLE * close.in_view[1:-1, 1:-1], close.in_view[_RIM:-_RIM, _RIM:-_RIM]
        now, before = close.maps[:, 1:-1, 1:-1], self._template[:, 1:-1, 1:-1]
        a, b = centred(now, weights).ravel(), centred(before, weights).ravel()
        likelihood, in_view = self.colours.likelihood(close.image), float(inside.mean())
        fill = float((likelihood[_RIM:-_RIM, _RIM:-_RIM] * inside).mean()) / (in_view + 1e-6)
        hue, usual_hue = (_mean_hue(maps, weights**2) for maps in (now, before))
        correlation = float(a @ b) / math.sqrt(float(a @ a) * float(b @ b) + 1e-9)
        if in_view > 0.9:
            # A poor fit says little about the shape, which then relaxes towards the first one.
            belief, aspect = ramp(correlation, 0, 0.8), box.width / box.height
            size, stretch, turn = (belief * step for step in self._alignment(close.maps, weights, aspect))
            stretch -= _SPRING * (1 - belief) * math.log(aspect / self._first_aspect)
            box = box.reshaped(math.exp(size + stretch), math.exp(size - stretch), turn)
        relit = ramp(correlation, 0.4, 0.7) * ramp(abs(hue - usual_hue), 0.25, 0.1)  # the same pattern and hue
        repainted = ramp(min(abs(hue), abs(usual_hue)), 0.1, 0.2) * ramp(
            abs(cmath.phase(hue * usual_hue.conjugate())), 0.6, 1.2
        )
        colour = max((fill - 0.2) / max(self._usual_fill - 0.2, 0.1), relit) * (1 - repainted)
        return Match(box, response / max(in_view, 0.5), correlation, colour, repainted, in_view, close)

    def _alignment(self, maps: Array, weights: Array, aspect: float) -> list[float]:
        """One Gauss-Newton step towards the template: the change of size, of the aspect ratio, and of the angle."""
        both = (maps + self._template) / 4
        dx, dy = both[:, 1:-1, 2:] - both[:, 1:-1, :-2], both[:, 2:, 1:-1] - both[:, :-2, 1:-1]
        wider, taller, turned = dx * _ACROSS, dy * _DOWN, dy * _ACROSS * aspect - dx * _DOWN / aspect
        slopes = (np.stack([dx, dy, wider + taller, wider - taller, turned]) * weights).reshape(5, -1)
        curvature = slopes @ slopes.T
        curvature += np.eye(5) * (_ALIGNMENT_DAMPING * curvature[0, 0] + 1e-3)
        step = np.linalg.solve(curvature, slopes @ ((self._template - maps)[:, 1:-1, 1:-1] * weights).ravel())
        return list(np.clip(step[2:] * _ALIGNMENT_GAIN / (OBJECT_CELLS / 2), -_LARGEST_STEP, _LARGEST_STEP).tolist())

    def _fill(self, window: Window) -> float:
        return float(self.colours.likelihood(window.image)[MARGIN:-MARGIN, MARGIN:-MARGIN].mean())


def _mean_hue(maps: Array, weights: Array) -> complex:
    """Its length is the saturation."""
    return complex(*(maps[HUES] * weights).sum(axis=(1, 2)).tolist()) / (float(weights.sum()) + 1e-6)


def _between(before: float, peak: float, after: float) -> float:
    """How far from the middle cell a parabola through three has its top."""
    return min(max(0.5 * (before - after) / min(before - 2 * peak + after, -1e-6), -0.5), 0.5)
