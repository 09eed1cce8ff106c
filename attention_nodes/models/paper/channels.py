"""The channel hierarchy (section 5.2): 42 maps, seven subchannels, three channels, one salience map."""

from __future__ import annotations

import functools

import numpy as np

from attention_nodes.core.images import Array, Pyramid
from attention_nodes.models.paper.competition import competed, highest, uniqueness
from attention_nodes.models.paper.feature_maps import MAPS, SCALE_PAIRS, TYPES, feature_maps

UNBIASED: Array = np.ones(MAPS, np.float32)
_CHANNEL_OF_TYPE = (0, 1, 1, 2, 2, 2, 2)
# For each level of the hierarchy, which children (columns) belong to which parent (rows).
_FAMILIES = (
    np.repeat(np.eye(len(TYPES), dtype=np.float32), len(SCALE_PAIRS), axis=1),
    np.eye(3, dtype=np.float32)[:, _CHANNEL_OF_TYPE],
    np.ones((1, 3), np.float32),
)
_FAINT = 4.0  # in the 8-bit units of the maps
# Competition leaves most of a map at 0. A share of the plain sum ranks those places, for a search that goes on.
_TRACE = 0.05


@functools.lru_cache(maxsize=8)
def _border_fade(rows: int, columns: int) -> Array:
    band = max(rows, columns) / 20
    down, across = (
        np.minimum((np.minimum(np.arange(n), np.arange(n)[::-1]) + 1) / (band + 1), 1) for n in (rows, columns)
    )
    return np.asarray(down[:, None, None] * across, np.float32)


class Channels:
    """One image's maps. The leaves compete once, since gains act on them only afterwards."""

    def __init__(self, pyramid: Pyramid) -> None:
        self.features = feature_maps(pyramid)
        rows, _, columns = self.features.shape
        self.cell = np.array([pyramid.width / columns, pyramid.height / rows])
        # Each map is brought to one range, but a faint one is not lifted all the way.
        self._scaled = self.features * _border_fade(rows, columns) / (highest(self.features) + _FAINT)
        self.leaves = competed(self._scaled)

    def view(self, x: float, y: float, maps: Array | None = None) -> Array:
        """The 42 values at a point of the image (section 5.1), by default of `features`."""
        rows, _, columns = self.features.shape
        column, row = min(max(int(x / self.cell[0]), 0), columns - 1), min(max(int(y / self.cell[1]), 0), rows - 1)
        return (self.features if maps is None else maps)[row, :, column]

    def salience(self, gains: Array = UNBIASED) -> Array:
        """The salience map, from 0 to 1."""
        weights = gains / (gains.max() + 1e-12)
        trace = weights @ self._scaled
        maps = self.leaves
        for level, family in enumerate(_FAMILIES):
            maps = (family * weights) @ maps  # Map_p = f(sum of R(c) Map_c)
            # A departure: competition alone thins a few like items to spikes but hardly lowers them, so the odd one
            # among fewer than about 25 would not pop out.
            maps = competed(maps if level else maps * uniqueness(maps))
            weights = (family * weights).max(axis=1)  # R(p) is the largest R(c)
        return _unit(_unit(maps[:, 0]) + _TRACE * _unit(trace))


def _unit(values: Array) -> Array:
    return np.asarray(values / (values.max() + 1e-20))
