"""Biased salience for one target at a time (sections 3 and 5.2), and the proto-object at each peak."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.messages import Candidate, Gains
from attention_nodes.core.model import Field, ScanRequest
from attention_nodes.core.peaks import Peaks
from attention_nodes.core.proto_objects import proto_objects
from attention_nodes.core.relevance_map import map_shape
from attention_nodes.models.paper.channels import UNBIASED, Channels
from attention_nodes.models.paper.feature_maps import MAPS

_FIXATIONS_PER_FRAME = 2  # a shift of attention takes 30 to 70 ms
_PEAKS_PER_FRAME = 8  # enough for the fixations after inhibition


class ChannelScanner:
    target_share = 0.0
    fixations_per_round = 1  # working memory answers every fixation

    def __init__(self) -> None:
        self._credit: dict[str, float] = {}

    def restart(self) -> None:
        self._credit = {}

    def fixations_per_frame(self, budget: int) -> int:
        return _FIXATIONS_PER_FRAME

    def scan(self, pyramid: Pyramid, frame: Frame, gains: Gains, request: ScanRequest) -> Field:
        channels, priorities = Channels(pyramid), request.priorities
        by_name = {model.name: model.matrix for model in gains.models} or {"": UNBIASED}
        names = list(by_name) if frame.still or len(by_name) == 1 else [self._next_target(priorities)]
        maps, peaks = [], []
        for name in names:
            salience, leaves = channels.salience(by_name[name]), channels.leaves * by_name[name][:, None]
            most = request.most_peaks if frame.still else _PEAKS_PER_FRAME
            peaks.append(proto_objects(salience, frame, gains.task.area(frame), most, name, leaves))
            maps.append(salience * np.float32(priorities.get(name, 1) / max(priorities.get(one, 1) for one in names)))

        def samples(candidates: list[Candidate]) -> Array:
            return np.reshape([channels.view(candidate.x, candidate.y) for candidate in candidates], (-1, MAPS))

        return Field(
            cv2.resize(np.max(maps, axis=0), map_shape(frame)[::-1]), Peaks.joined(peaks), samples, request.checks
        )

    def _next_target(self, priorities: Mapping[str, float]) -> str:
        """The most pressing first. The others get frames in proportion, so an absent target cannot starve them."""
        self._credit = {name: self._credit.get(name, 0) + priority for name, priority in priorities.items()}
        name = max(self._credit, key=self._credit.__getitem__)
        self._credit[name] -= sum(priorities.values())
        return name
