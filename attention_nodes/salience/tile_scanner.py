"""The scanner of the `deep` and `lite` profiles: learned gains on a budget of tiles, or bottom-up contrast."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from attention_nodes.features import Features
from attention_nodes.images import Array, Pyramid
from attention_nodes.messages import Candidate, Frame, Gains
from attention_nodes.relevance_map import map_shape, region_mask
from attention_nodes.salience.bottom_up import bottom_up_map
from attention_nodes.salience.proto_objects import proto_objects
from attention_nodes.salience.scanner import Field
from attention_nodes.salience.tiles import TileSchedule, coarse_tile, crops_within, still_tiles
from attention_nodes.salience.top_down import BiasedSalience


class TileScanner:
    fixations_per_round = 5

    def __init__(self, features: Features) -> None:
        self._features, self._schedule = features, TileSchedule()

    def restart(self) -> None:
        self._schedule = TileSchedule()

    def fixations_per_frame(self, budget: int) -> int:
        return crops_within(budget)

    def scan(
        self,
        pyramid: Pyramid,
        frame: Frame,
        gains: Gains,
        priorities: Mapping[str, float],
        budget: int,
        most_peaks: int,
    ) -> Field:
        def crops(candidates: list[Candidate]) -> Array:
            return np.array([pyramid.crop(candidate.box) for candidate in candidates], np.uint8)

        region = gains.task.area(frame)
        if not gains.models:
            salience = cv2.resize(bottom_up_map(pyramid), map_shape(frame)[::-1])
            return Field(salience, proto_objects(salience, frame, region, most_peaks), crops)
        biased = BiasedSalience(self._features, gains, pyramid, frame, most_peaks)
        if frame.still:
            tiles = still_tiles(pyramid)
        else:
            biased.add(coarse := coarse_tile(pyramid, budget))
            tiles = self._schedule.next_tiles(pyramid, coarse, biased.map * region_mask(region, frame), budget)
        for tile in tiles:
            biased.add(tile)
        return Field(biased.map, biased.peaks, crops)
