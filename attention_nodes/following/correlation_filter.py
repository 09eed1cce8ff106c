"""A correlation filter that is no larger than its object, and is learned against the whole window around it.

After Galoogahi, Fagg and Lucey, "Learning background-aware correlation filters for visual tracking" (2017).
"""

from __future__ import annotations

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.following.window import MARGIN, WINDOW_CELLS, Window, centred

_SHAPE = (WINDOW_CELLS, WINDOW_CELLS)
_PEAK_WIDTH = 1.1  # cells
_FADE = np.sqrt(np.outer(*[np.hanning(WINDOW_CELLS + 2)[1:-1]] * 2)).astype(np.float32)
_SHIFTS = np.fft.fftfreq(WINDOW_CELLS, 1 / WINDOW_CELLS)
_WANTED = np.fft.rfft2(np.exp(-(_SHIFTS[:, None] ** 2 + _SHIFTS**2) / (2 * _PEAK_WIDTH**2))).astype(np.complex64)
_SUPPORT = np.pad(np.ones([WINDOW_CELLS - 2 * MARGIN] * 2, np.float32), MARGIN)


def _spectrum(window: Window) -> Array:
    return np.fft.rfft2(centred(window.maps, _FADE * window.in_view))


class CorrelationFilter:
    def __init__(self, window: Window) -> None:
        self._seen = _spectrum(window)
        self._filter = np.zeros_like(self._seen)
        self._solve(steps=3)

    def learn(self, window: Window, rate: float) -> None:
        self._seen += rate * (_spectrum(window) - self._seen)
        self._solve(steps=1)  # it starts from the last filter

    def response(self, window: Window) -> Array:
        """For each shift of the object, with none in the middle. What was learned gives 1."""
        return np.fft.fftshift(np.fft.irfft2((_spectrum(window) * self._applied).sum(axis=0), _SHAPE))

    def _solve(self, steps: int) -> None:
        """Alternates between a filter that fits and one that has the object's size (their section 4.1)."""
        seen, multiplier = self._seen, np.zeros(1, np.complex64)
        energy = (seen.real**2 + seen.imag**2).sum(axis=0)
        penalty = float(energy.mean()) + 1e-6
        for _ in range(steps):
            pull = seen * _WANTED + penalty * self._filter - multiplier
            fitting = (pull - seen * ((seen.conj() * pull).sum(axis=0) / (energy + penalty))) / penalty
            self._filter = np.fft.rfft2(np.fft.irfft2(fitting + multiplier / penalty, _SHAPE) * _SUPPORT)
            multiplier, penalty = multiplier + penalty * (fitting - self._filter), 3 * penalty
        own = np.fft.irfft2((seen * self._filter.conj()).sum(axis=0), _SHAPE)[0, 0]
        self._applied = self._filter.conj() / max(float(own), 1e-6)
