"""Dividing a frame's budget of pixels between a coarse pass, finer tiles and crops."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import SCREENING_SIDE, Array, Pyramid

# Set together, so that the default budget buys one tile, the coarse pass and eight crops at 640x480.
_TILE_SIDE = 256  # pixels
TILE_PIXELS = _TILE_SIDE**2
_TILE_OVERLAP = 32  # a tile's outermost cells lack context, and its neighbour covers them
_CROP_SHARE = 0.19  # of the budget
_COARSE_SHARE = 0.45  # of the budget, at most
_MOST_CROPS = 16  # for each frame
_CHANGE_ROUNDS = 8  # of waiting, which a full change in a tile counts as
_STILL_LEVELS = 3  # of the pyramid, at least
_MOST_DOUBLED_PIXELS = 1280 * 720  # a larger still is never enlarged


class Tile(NamedTuple):
    """A rectangle of one pyramid level, in that level's pixels."""

    level: int
    x: int
    y: int
    width: int
    height: int

    @property
    def pixels(self) -> int:
        return self.width * self.height


def whole_level(pyramid: Pyramid, level: int) -> Tile:
    return Tile(level, 0, 0, int(pyramid.width * 0.5**level), int(pyramid.height * 0.5**level))


def spare_within(budget: int) -> int:
    return budget - min(int(budget * _CROP_SHARE) // SCREENING_SIDE**2, _MOST_CROPS) * SCREENING_SIDE**2


def _split(whole: Tile, side: int) -> list[Tile]:
    def starts(length: int) -> list[int]:
        steps = math.ceil(max(length - side, 0) / (side - _TILE_OVERLAP))
        return [round(start) for start in np.linspace(0, max(length - side, 0), steps + 1)]

    width, height = min(side, whole.width), min(side, whole.height)
    return [Tile(whole.level, x, y, width, height) for y in starts(whole.height) for x in starts(whole.width)]


def still_tiles(pyramid: Pyramid, doubled: bool) -> list[Tile]:
    """A still has no budget. A large photograph is split only to bound the memory that it takes."""
    coarsest = min(max(pyramid.level_within(320 * 240), _STILL_LEVELS - 1), pyramid.top)
    finest = -1 if doubled and pyramid.width * pyramid.height <= _MOST_DOUBLED_PIXELS else 0
    return [tile for level in range(finest, coarsest + 1) for tile in _split(whole_level(pyramid, level), 1536)]


def coarse_tile(pyramid: Pyramid, budget: int) -> Tile:
    return whole_level(pyramid, pyramid.level_within(budget * _COARSE_SHARE))


class TileSchedule:
    """Picks the tiles that have waited longest, and sooner where guidance points or the picture has changed."""

    def __init__(self) -> None:
        self._waited: dict[Tile, float] = {}
        self._rounds = 0

    def next_tiles(
        self, pyramid: Pyramid, coarse: Tile, guidance: Array, change: Array | None, budget: int, spare: int
    ) -> list[Tile]:
        """The tiles that fit in `spare` pixels. The two maps cover the frame."""
        usual = spare_within(budget) - coarse.pixels  # sets the tiling, which must not change from frame to frame
        finer = [whole_level(pyramid, level) for level in reversed(range(coarse.level))]
        if sum(tile.pixels for tile in finer) > usual:
            side = min(_TILE_SIDE, math.isqrt(max(usual, 128**2)) // 16 * 16)
            finer = [tile for whole in finer for tile in _split(whole, side)]
        self._waited = {tile: self._waited.get(tile, len(finer)) + 1 for tile in finer}

        def urgency(tile: Tile) -> float:
            per_pixel = guidance.shape[1] / pyramid.width * 2**tile.level
            x, y, width, height = (value * per_pixel for value in tile[1:])
            cells = np.s_[int(y) : math.ceil(y + height), int(x) : math.ceil(x + width)]
            if change is not None:  # it stays pressing until it is looked at
                self._waited[tile] += _CHANGE_ROUNDS * float(change[cells].max(initial=0))
            best = float(guidance[cells].max(initial=0))
            return self._waited[tile] * (0.5 + min(best, 1.0)) if best > 0 else 0.0

        # In two rounds of four, what the finer tiles leave goes to a coarser level, for objects that fill the view.
        self._rounds += 1
        coarser_is_due = coarse.level < pyramid.top and self._rounds % 4 > 1
        coarser = [whole_level(pyramid, coarse.level + 1)] if coarser_is_due else []
        chosen = []
        for tile in sorted(finer, key=urgency, reverse=True) + coarser:
            if tile.pixels <= spare:
                spare -= tile.pixels
                chosen.append(tile)
                self._waited[tile] = 0
        return chosen
