"""The scanner of the `deep` and `lite` profiles: learned gains on a budget of tiles, or bottom-up contrast."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.messages import Candidate, Gains
from attention_nodes.core.model import Field, ScanRequest
from attention_nodes.core.proto_objects import proto_objects
from attention_nodes.core.relevance_map import map_shape, region_mask
from attention_nodes.models.learned.bottom_up import bottom_up_map
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.tiles import (
    TILE_PIXELS,
    Tile,
    TileSchedule,
    coarse_tile,
    crops_within,
    spare_within,
    still_tiles,
)
from attention_nodes.models.learned.top_down import BiasedSalience

_REUSE_WITHIN_S = 0.15  # age of a coarse pass that may still be shifted into place
_CHECK_SHARE = 0.25  # of a budget that is not tight


class TileScanner:
    fixations_per_round = 5

    def __init__(self, features: Features) -> None:
        self._features = features
        self.restart()

    def restart(self) -> None:
        self._schedule = TileSchedule()
        self._last_coarse: tuple[Frame, Tile, Array] | None = None

    def fixations_per_frame(self, budget: int) -> int:
        return crops_within(budget, self._features.screening_cost)

    def scan(self, pyramid: Pyramid, frame: Frame, gains: Gains, request: ScanRequest) -> Field:
        def crops(candidates: list[Candidate]) -> Array:
            return np.array([pyramid.crop(candidate.box) for candidate in candidates], np.uint8)

        if not gains.models:
            salience = cv2.resize(bottom_up_map(pyramid), map_shape(frame)[::-1])
            peaks = proto_objects(salience, frame, gains.task.area(frame), request.most_peaks)
            return Field(salience, peaks, crops, request.checks if frame.still else min(request.checks, 1))
        biased, checks = BiasedSalience(self._features, gains, pyramid, frame, request), request.checks
        if frame.still:
            for tile in still_tiles(pyramid, doubled=bool(biased.small.any())):
                biased.add(tile, biased.cells(tile))
        else:
            checks = self._spend(biased, pyramid, frame, gains, request)
        return Field(biased.map, biased.peaks, crops, checks)

    def _spend(self, biased: BiasedSalience, pyramid: Pyramid, frame: Frame, gains: Gains, request: ScanRequest) -> int:
        """Divides the budget, and returns how many checks it pays for.

        On a tight budget, every second frame makes do with the last coarse pass, and leaves that work to a check.
        """
        coarse, spare, cost = (
            coarse_tile(pyramid, request.budget),
            spare_within(request.budget),
            self._features.check_cost,
        )
        tight, odd = spare < coarse.pixels + TILE_PIXELS + cost, frame.number % 2
        last, self._last_coarse = self._last_coarse, None
        if last and tight and odd and last[1] == coarse and frame.age_s - last[0].age_s < _REUSE_WITHIN_S:
            biased.add(coarse, last[2], frame.motion_since(last[0]))
        else:
            self._last_coarse = frame, coarse, biased.cells(coarse)
            biased.add(coarse, self._last_coarse[2])
            spare -= coarse.pixels
        checks = min(
            request.checks, spare // cost, odd if tight else max(int(_CHECK_SHARE * request.budget) // cost, 1)
        )
        reserved = max(checks, odd and tight)  # also with no check due, so that salience keeps up with the camera
        guidance = biased.map * region_mask(gains.task.area(frame), frame)
        for tile in self._schedule.next_tiles(pyramid, coarse, guidance, request.budget, spare - reserved * cost):
            biased.add(tile, biased.cells(tile))
        return checks
