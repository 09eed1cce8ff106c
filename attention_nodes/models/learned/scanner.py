"""The scanner of the `deep` and `lite` profiles: learned gains on a budget of tiles, or bottom-up contrast."""

from __future__ import annotations

import math

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.messages import Candidate, Gains
from attention_nodes.core.model import Field, ScanRequest
from attention_nodes.core.peaks import Peaks
from attention_nodes.core.proto_objects import proto_objects
from attention_nodes.core.relevance_map import NO_MARKS, map_shape, region_mask, rendered, sampled
from attention_nodes.models.learned.bottom_up import bottom_up_map
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.fovea import FOVEA_PIXELS, Fovea
from attention_nodes.models.learned.tiles import TILE_PIXELS, Tile, TileSchedule, coarse_tile, spare_within, still_tiles
from attention_nodes.models.learned.top_down import BiasedSalience

_REUSE_WITHIN_S = 0.15  # age of a coarse pass that may still be shifted into place
_LIKELY, _MOVING = 0.7, 0.3  # a peak's salience, and the change there
_CHECK_SHARE = 0.25  # of a budget that is not tight
_MOST_SECOND_LOOKS, _LEAST_CROPS = 3, 4  # in a round


class TileScanner:
    fixations_per_round = 5
    target_share = 0.5

    def __init__(self, features: Features) -> None:
        self._features = features
        self.restart()

    def restart(self) -> None:
        self._schedule, self._fovea = TileSchedule(), Fovea()
        self._last_coarse: tuple[Frame, Tile, Array] | None = None

    def fixations_per_frame(self, budget: int) -> int:
        return (budget - spare_within(budget)) // self._features.screening_cost

    def scan(self, pyramid: Pyramid, frame: Frame, gains: Gains, request: ScanRequest) -> Field:
        def crops(candidates: list[Candidate]) -> Array:
            return np.array([pyramid.crop(candidate.box) for candidate in candidates], np.uint8)

        if not gains.models:
            salience = cv2.resize(bottom_up_map(pyramid), map_shape(frame)[::-1])
            peaks = proto_objects(salience, frame, gains.task.area(frame), request.most_peaks)
            return Field(salience, peaks, crops, request.checks if frame.still else min(request.checks, 1))
        biased = BiasedSalience(self._features, gains, pyramid, frame, request)
        if frame.still:
            for tile in still_tiles(pyramid, doubled=bool(biased.small.any())):
                biased.add(tile, biased.cells(tile))
            return Field(biased.map, biased.peaks, crops, request.checks)
        checks, spare = self._spend(biased, pyramid, frame, gains, request)
        forgone = self._look_closer(biased, pyramid, frame, request.budget, spare)
        return Field(biased.map, biased.peaks, crops, checks, forgone)

    def _spend(
        self, biased: BiasedSalience, pyramid: Pyramid, frame: Frame, gains: Gains, request: ScanRequest
    ) -> tuple[int, int]:
        """Divides the budget, and returns how many checks it pays for, and the pixels that are left.

        On a tight budget, every second round makes do with the last coarse pass, and leaves that work to a check.
        A round that comes after a pause has saved up for both. A moving target gets its check in place of a tile.
        """
        coarse, spare = coarse_tile(pyramid, request.budget), spare_within(request.budget)
        cost, last = self._features.check_cost, self._last_coarse
        tight, odd = spare < coarse.pixels + TILE_PIXELS + cost, frame.search_round % 2
        rested = bool(last and frame.age_s - last[0].age_s >= _REUSE_WITHIN_S)
        if last and tight and odd and last[1] == coarse and not rested:
            biased.add(coarse, last[2], frame.motion_since(last[0]))
        else:
            self._last_coarse = frame, coarse, self._look_at(coarse, biased, frame)
            spare += cost * (tight and rested) - coarse.pixels
        turn = int(tight and (odd or rested or _is_on_the_move(biased.peaks, frame, request)))
        most = turn if tight else max(int(_CHECK_SHARE * request.budget) // cost, 1)
        checks = min(request.checks, spare // cost, most)
        spare -= max(checks, turn) * cost
        # A thing that is too small for the coarse pass raises no salience, so its likely place must draw the tile.
        relevance = rendered(NO_MARKS if request.relevant is None else request.relevant, frame)
        guidance = (biased.map + (relevance - 1)) * region_mask(gains.task.area(frame), frame)
        for tile in self._schedule.next_tiles(pyramid, coarse, guidance, request.change, request.budget, spare):
            self._look_at(tile, biased, frame)
            spare -= tile.pixels
        return checks, spare

    def _look_at(self, tile: Tile, biased: BiasedSalience, frame: Frame) -> Array:
        """Returns the tile's cells."""
        self._fovea.note(tile, biased.add(tile, cells := biased.cells(tile)), frame)
        return cells

    def _look_closer(self, biased: BiasedSalience, pyramid: Pyramid, frame: Frame, budget: int, spare: int) -> int:
        """Spends what is left on the fovea. Its first look may take the place of crops; returns of how many."""
        cost = self._features.screening_cost
        dispensable = max(self.fixations_per_frame(budget) - _LEAST_CROPS, 0) * cost
        affordable = max(spare // FOVEA_PIXELS, int(spare + dispensable >= FOVEA_PIXELS))
        for _ in range(min(affordable, _MOST_SECOND_LOOKS)):
            if tile := self._fovea.next_tile(pyramid, frame):
                self._look_at(tile, biased, frame)
                spare -= tile.pixels
        return math.ceil(max(-spare, 0) / cost)


def _is_on_the_move(peaks: Peaks, frame: Frame, request: ScanRequest) -> bool:
    """Whether a likely target would be somewhere else by the next round."""
    likely = peaks.points[peaks.salience > _LIKELY]
    return request.change is not None and bool((sampled(request.change, likely, frame) > _MOVING).any())
