"""What users get back when they ask where to look."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position


@dataclass(frozen=True)
class Place:
    """Somewhere to look for a thing."""

    position: Position  # to aim at
    within: float  # metres over the floor from which the thing would be recognised there
    probability: float
    reason: str
    label: str  # of the thing that may be there
    landmark: int = 0  # the id of the entry that it is on or by, or of the thing itself; 0 if none


@dataclass(frozen=True)
class Habit:
    """A kind of thing was found in one place `finds` times in `total`."""

    label: str
    where: str  # such as "on the table"
    position: Position
    finds: int
    total: int


class Ground(IntEnum):
    """What a cell of a floor plan shows. The values are FloorPlan.msg's constants."""

    UNSEEN = 0
    OPEN = 1  # a camera has seen across it
    WALL = 2
    UNSEARCHED = 3  # a surface on which the thing may still be
    SEARCHED = 4


@dataclass(frozen=True)
class Viewpoint:
    """A camera on a floor plan. Its angles are in radians, and the heading is anticlockwise from the x axis."""

    camera: str
    x: float
    y: float
    heading: float
    field_of_view: float


@dataclass(frozen=True, eq=False)
class FloorPlan:
    frame_id: str
    origin: tuple[float, float]  # of the outer corner of the first cell
    cell_size: float
    cells: Array  # of `Ground`, as uint8. Columns go along x, and rows along y.
    cameras: tuple[Viewpoint, ...]


class Places(list[Place]):
    """The best next place first. If there is none, `summary` says what has been searched."""

    def __init__(self, places: Iterable[Place] = (), summary: str = "", plan: FloorPlan | None = None) -> None:
        super().__init__(places)
        self.summary, self.plan = summary, plan
