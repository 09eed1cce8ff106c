"""A taught object whose name describes it, such as "black mug", has its words as well as its pictures."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box
from attention_nodes.core.messages import Observations

_LONGEST_WAIT_S = 1.5  # for grounding, which may be down


class Consent:
    """What the search finds of such an object is held, but not reported until a look of grounding's allows it."""

    def __init__(self) -> None:
        self._last: Observations | None = None
        self._pending: dict[int, tuple[str, float]] = {}  # tracks that no look has allowed: a label, and a time to wait

    def ask(self, track_id: int, label: str, box: Box, frame: Frame) -> bool:
        """Of a new track. Returns whether it has to wait."""
        if not (last := self._last) or label not in last.described:  # that may not be known yet
            self._pending[track_id] = label, -math.inf
            return False
        if last.frame.epoch == frame.epoch and last.allows(label, Box(*last.frame.propagated(box, frame)[0].tolist())):
            return False
        self._pending[track_id] = label, frame.age_s + _LONGEST_WAIT_S
        return True

    def hear(self, batch: Observations, boxes: Mapping[int, Box]) -> None:
        """`boxes` are those of the tracks in its frame."""
        self._last = batch
        for track_id in self._pending.keys() & boxes.keys():
            if not batch.allows(label := self._pending.pop(track_id)[0], boxes[track_id]):
                self._pending[track_id] = label, math.inf

    def awaited(self, track_ids: Collection[int], frame: Frame) -> set[int]:
        self._pending = {one: own for one, own in self._pending.items() if one in track_ids}
        return {one for one, (_, until_s) in self._pending.items() if frame.age_s < until_s}
