"""Small copies of past frames, so that a detector's late answer can be put where it belongs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import cv2

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.images import Array, Pyramid

_PIXELS = 250_000  # 640x480 and 1280x720 are halved
_MOST_FRAMES, LONGEST_DELAY_S = 48, 10.0
_SLACK_NS = 200_000_000


@dataclass(eq=False)
class Miniature:
    frame: Frame
    image: Array
    boxes: dict[object, Array] = field(default_factory=dict)  # where each track was

    @staticmethod
    def of(shot: Shot) -> Miniature:
        return Miniature(shot.frame, shot.pyramid[shot.pyramid.level_within(_PIXELS)])

    @property
    def zoom(self) -> float:
        return float(self.image.shape[1] / self.frame.width)

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(self.image)

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY)


class Reel:
    """The latest last. The older they are, the further apart."""

    def __init__(self) -> None:
        self.kept: list[Miniature] = []

    def add(self, shot: Shot) -> None:
        now_s = shot.frame.age_s
        kept = [one for one in self.kept[:-1] if now_s - one.frame.age_s <= LONGEST_DELAY_S] + self.kept[-1:]
        self.kept = [*kept, Miniature.of(shot)]
        if len(self.kept) > _MOST_FRAMES:
            ages = [now_s - one.frame.age_s for one in self.kept]
            del self.kept[min(range(1, _MOST_FRAMES), key=lambda n: (ages[n - 1] - ages[n + 1]) / ages[n])]

    def nearest(self, stamp_ns: int) -> Miniature | None:
        """That frame itself may have been dropped or thinned out. None if its time is no longer covered."""
        if not self.kept or stamp_ns < self.kept[0].frame.stamp_ns - _SLACK_NS:
            return None
        return min(reversed(self.kept), key=lambda one: abs(one.frame.stamp_ns - stamp_ns))

    def since(self, frame: Frame) -> list[Miniature]:
        """That frame's and all later ones. The earlier ones go, since a detector answers in order."""
        self.kept = [one for one in self.kept if one.frame.number >= frame.number]
        return self.kept if self.kept[0].frame.number == frame.number else []
