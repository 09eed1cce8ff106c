"""What a `find` goal asks of a thing beyond its name. Find.action describes the fields."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.frames import Frame
from attention_nodes.core.limits import MOST_LIGHT_TRACKS, MOST_NAMED_ENTRIES, within_limit
from attention_nodes.core.optics import Position

_LONGEST_HOLD_S = 60  # no client is there to end it


class Objection(NamedTuple):
    """Why a thing that was seen does not count."""

    text: str  # it follows the thing's name
    is_certain: bool = True  # otherwise the system lacks what it takes to tell


def check_amount(value: object, name: str, unit: str, zero: str) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < 1e9:
        raise AttentionError(f"{name} is {value!r}; give {unit} above 0, or 0 {zero}")


def is_id(value: object) -> bool:
    return isinstance(value, numbers.Integral) and 0 <= int(value) < 2**64


@dataclass(frozen=True)
class Needs:
    find_all: bool = False
    count: int = 1
    exclude: tuple[int, ...] = ()
    positioned: bool = False
    within: float = 0.0
    near: Position | None = None
    volume: Cuboid | None = None
    still_for: float = 0.0
    max_age: float = 0.0
    hold_for: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.count, numbers.Integral) or not 1 <= self.count <= MOST_LIGHT_TRACKS:
            raise AttentionError(f"count is {self.count!r}; give a whole number from 1 to {MOST_LIGHT_TRACKS}")
        within_limit(len(self.exclude), MOST_NAMED_ENTRIES, "ids to exclude")
        if strangers := [one for one in self.exclude if not is_id(one)]:
            raise AttentionError(
                f"exclude has {strangers[0]!r:.60}, which is no id; give the `id` of each earlier find"
            )
        check_amount(self.within, "within", "metres", "for any distance")
        check_amount(self.still_for, "still_for", "seconds", "for the first sighting")
        check_amount(self.max_age, "max_age", "seconds", "for only a new sighting")
        if not isinstance(self.hold_for, numbers.Real) or not 0 <= self.hold_for <= _LONGEST_HOLD_S:
            raise AttentionError(
                f"hold_for is {self.hold_for!r}; give 0 to {_LONGEST_HOLD_S} seconds, or else set a task"
            )
        if self.near is not None and not (_is_position(self.near) and self.within):
            raise AttentionError(f"near is {self.near!r}; give a Position with its frame, and metres as `within`")
        if self.volume is not None and not _is_volume(self.volume):
            raise AttentionError(f"volume is {self.volume!r}; give a Cuboid with its frame, and sizes above 0")
        if self.still_for and self.max_age:
            raise AttentionError("the map cannot tell that a thing stands still; give still_for or max_age, not both")

    @property
    def needs_position(self) -> bool:
        return bool(self.positioned or self.within or self.volume)

    def objection(self, position: Position | None, frame: Frame | None) -> Objection | None:
        """`frame` says where the camera is now, if that is known."""
        if not self.needs_position:
            return None
        if position is None:
            return Objection("has no position: that takes a calibration, and depth on the thing", False)
        camera = frame and (frame.viewpoint or Position(0, 0, 0, frame.frame_id))
        origin, volume = self.near or camera, self.volume
        for given in (*[origin] * bool(self.within), *([volume.centre] if volume else [])):
            if given is None:
                return Objection("is at an unknown distance, since no frame says where the camera is", False)
            if given.frame_id != position.frame_id:
                text = f"has its position in {position.frame_id!r}, and the goal asks in {given.frame_id!r}"
                return Objection(text, False)
        if origin and 0 < self.within < (distance := math.dist(position[:3], origin[:3])):
            return Objection(f"is {distance:.2f} m away")
        return Objection("is outside the volume") if volume and not _contains(volume, position) else None


def _is_position(given: object) -> bool:
    return isinstance(given, Position) and bool(given.frame_id) and all(map(math.isfinite, given[:3]))


def _is_volume(given: object) -> bool:
    if not isinstance(given, Cuboid) or not _is_position(given.centre):
        return False
    return all(map(math.isfinite, given.numbers)) and any(given.orientation) and min(given.size) > 0


def _contains(volume: Cuboid, position: Position) -> bool:
    *axis, w = np.divide(volume.orientation, np.linalg.norm(volume.orientation))
    offset = np.subtract(position[:3], volume.centre[:3])
    along_its_axes = offset + 2 * np.cross(axis, np.cross(axis, offset) - w * offset)  # turned back by the quaternion
    return bool((np.abs(along_its_axes) <= np.divide(volume.size, 2)).all())
