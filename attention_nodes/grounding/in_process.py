"""Grounding inside `Attention.step`. A result lands a fixed stream time after its frame, as it would from a node."""

from __future__ import annotations

from dataclasses import replace

from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Picture, Sighting, Sightings
from attention_nodes.core.task import Task
from attention_nodes.grounding.look import Look
from attention_nodes.grounding.stage import Grounding

_DELAY_S = 0.5


class DelayedGrounding:
    def __init__(self, stage: Grounding) -> None:
        self.stage = stage
        self._under_way: tuple[Look, tuple[Sighting, ...]] | None = None

    def start(self, picture: Picture, task: Task, threshold: float) -> None:
        look = self.stage.look(picture)
        self._under_way = look, self.stage.remember(picture, look, task, threshold)

    def result(self, frame: Frame, task: Task, threshold: float) -> Sightings | None:
        if self._under_way is None:
            return None
        look, gone = self._under_way
        if look.frame.epoch == frame.epoch and frame.age_s - look.frame.age_s < _DELAY_S - 1e-6:
            return None
        self._under_way, found = None, self.stage.sightings(look, task, threshold)
        return replace(found, sightings=found.sightings + gone) if look.frame.epoch == frame.epoch else None
