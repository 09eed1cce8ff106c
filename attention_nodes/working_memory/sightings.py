"""What `find` goals have to remember of single things: whether one stands still, and which one an id meant."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from attention_nodes.core.frames import CAMERA_STOPPED_S, Frame
from attention_nodes.core.geometry import Box, centre, same_object, side
from attention_nodes.core.results import Detection
from attention_nodes.object_map.sight import position_error

_STILL = 0.2  # of a box's side, by which it may shift or grow; boxes jitter by about a tenth
_MOST_KEPT, _MOST_COMPARED = 10_000, 200


def is_placed(found: Detection) -> bool:
    """Whether its position is in a fixed frame. Only then does the map know it again after it has left the view."""
    return found.position is not None and found.position.frame_id != found.camera


class Sighting(NamedTuple):
    found: Detection
    frame: Frame

    def box_in(self, frame: Frame) -> Box:
        """Where it is in a later frame, unless it has moved."""
        if frame.epoch != self.frame.epoch:
            return self.found.box
        return Box(*frame.propagated(self.found.box, self.frame)[0].tolist())

    def is_where(self, later: Sighting) -> bool:
        """Whether it has stood still. With no place, the camera's own motion is taken out of the picture's."""
        then, now, viewpoint = self.found.position, later.found.position, later.frame.viewpoint
        if then and now and viewpoint and then.frame_id == now.frame_id:
            return math.dist(then[:3], now[:3]) <= position_error(math.dist(now[:3], viewpoint[:3]))
        expected, box = self.box_in(later.frame), later.found.box
        return max(math.dist(centre(expected), centre(box)), abs(side(expected) - side(box))) <= _STILL * side(box)


class Stillness:
    """For how long each thing in one camera's view has been seen in every frame, and in one place."""

    def __init__(self) -> None:
        self._rests: dict[int, tuple[Sighting, float]] = {}  # by id: where it came to rest, and the seconds since
        self._frame: Frame | None = None

    def observe(self, detections: Iterable[Detection], frame: Frame) -> dict[int, float]:
        last, before, self._frame, self._rests = self._frame, self._rests, frame, {}
        for now in (Sighting(one, frame) for one in detections):
            start, seconds = before.get(now.found.id, (None, 0.0))
            if start and last and last.epoch == frame.epoch and start.is_where(now):
                # Nobody saw it stand still while the camera was down.
                self._rests[now.found.id] = start, seconds + min(frame.age_s - last.age_s, CAMERA_STOPPED_S)
            else:
                self._rests[now.found.id] = now, 0.0
        return {own: seconds for own, (_, seconds) in self._rests.items()}


class Aliases:
    """A thing with no place gets a new id with each new track. Where it was in the picture shows it to be the same."""

    def __init__(self) -> None:
        self._last = OrderedDict[int, Sighting]()  # by id, the latest last
        self._first_ids: dict[int, int] = {}  # of those that have had another

    def first_id(self, later_id: int) -> int:
        return self._first_ids.get(later_id, later_id)

    def observe(self, detections: Collection[Detection], frame: Frame) -> None:
        for found in detections:
            if found.id not in self._last and (earlier := self._earlier(found, detections, frame)):
                self._first_ids[found.id] = self.first_id(earlier.id)
            self._last[found.id] = Sighting(found, frame)
            self._last.move_to_end(found.id)
        while len(self._last) > _MOST_KEPT:
            self._first_ids.pop(self._last.popitem(last=False)[0], None)

    def _earlier(self, found: Detection, in_view: Collection[Detection], frame: Frame) -> Detection | None:
        taken = {self.first_id(one.id) for one in in_view}
        for sighting in islice(reversed(self._last.values()), _MOST_COMPARED):
            old = sighting.found
            is_open = self.first_id(old.id) not in taken and not (is_placed(old) and is_placed(found))
            is_alike = (old.camera, old.label) == (found.camera, found.label)
            if is_open and is_alike and same_object(sighting.box_in(frame), found.box):
                return old
            taken.add(self.first_id(old.id))  # only a thing's latest sighting says where it is
        return None
