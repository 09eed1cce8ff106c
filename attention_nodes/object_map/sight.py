"""One thing in one frame, as the map takes it from a track or from an inventory."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, centre, grown
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Inventory, Portrait
from attention_nodes.core.optics import bearing, rays, transformed
from attention_nodes.core.results import Detection
from attention_nodes.core.scores import score_of


class Aspect(NamedTuple):
    """A thing as one region of a survey."""

    survey: str  # its key
    row: int
    kind: str
    centrality: float  # 1 in the middle of the picture, where a thing is whole and has its surroundings; 0 at its edge


def position_error(distance: float) -> float:
    """In metres. Poses drift by a few centimetres and a degree or so, and depth is noisy."""
    return 0.03 + 0.01 * distance


@dataclass(eq=False)
class Sight:
    found: Detection
    frame: Frame
    depth: float
    portrait: Portrait | None
    taught: bool = False
    aspect: Aspect | None = None  # if it is from an inventory. Its label is then only its kind.
    embedding: Array | None = None
    detected: bool = False  # its label is the user's detector's
    frame_jpeg: bytes = b""

    @property
    def is_placed(self) -> bool:
        return bool(self.frame.pose and self.found.position)

    @property
    def is_whole(self) -> bool:
        return self.frame.shows_whole(self.found.box)

    @cached_property
    def centre(self) -> Array:
        assert self.found.position
        return np.array(self.found.position[:3])

    @cached_property
    def extent(self) -> Array:
        """The least and the greatest corner, in the fixed frame. Stray depth at its outline is left out."""
        # Depth may be known of only a part of it, as of a steel sink, so the middle of its box counts too.
        surface = self.portrait.surface if self.portrait else ()
        middle = self.corners(grown(self.found.box, 0.7 if len(surface) else 1.0))
        points = np.vstack([middle, np.quantile(surface, (0.05, 0.95), axis=0)]) if len(surface) else middle
        return np.array([points.min(axis=0), points.max(axis=0)])

    @property
    def line_of_sight(self) -> tuple[Array, Array]:
        """The camera's place and the direction to the thing, in the fixed frame."""
        return self.frame.to_fixed[:3, 3], self.frame.to_fixed[:3, :3] @ np.array(self.found.bearing)

    def corners(self, box: Box) -> Array:
        """Of a box at this thing's depth, clockwise from the top left, in the fixed frame."""
        points = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:] + box[:2]
        return transformed(self.frame.to_fixed, rays(self.frame.calibration, points) * self.depth)


def inventoried(inventory: Inventory, key: str) -> list[Sight]:
    """`key` is that of its survey."""
    survey, frame, sights = inventory.survey, inventory.survey.frame, []
    for row, (kind, portrait) in enumerate(zip(inventory.kinds, inventory.portraits, strict=True)):
        box, depth, score = survey.box(row), survey.depth(row), score_of(survey.objectness[row])
        where = bearing(frame.calibration, *centre(box)), frame.position(box, depth)
        aspect = Aspect(key, row, kind, float(1 - np.abs(2 * np.divide(centre(box), frame.view[2:]) - 1).max()))
        found = Detection(0, kind, score, box, 0.0, frame.stamp_ns, *where, camera=frame.frame_id)
        embedding, jpeg = survey.embeddings[row].astype(np.float32), inventory.frame_jpeg
        sights.append(Sight(found, frame, depth, portrait, aspect=aspect, embedding=embedding, frame_jpeg=jpeg))
    return sights
