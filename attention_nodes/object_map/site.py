"""Where a thing is in a fixed frame, and what depth has shown of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position
from attention_nodes.object_map.sight import Sight, position_error

_CENTRE_EVERY_S = 0.25  # neighbouring frames share their errors
_MOST_CENTRES, _LATEST = 48, 5
_NEW_SHARE = 0.3  # of a whole view, in the extent


def shares(a: Array, b: Array, error: float) -> tuple[float, float]:
    """What two extents, each grown by the error, have in common: as a share of their union, and of the smaller."""
    both = np.maximum(np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]) + 2 * error, 0).prod()
    volumes = [(one[1] - one[0] + 2 * error).prod() for one in (a, b)]
    return float(both / (sum(volumes) - both)), float(both / min(volumes))


@dataclass(eq=False)
class Site:
    frame_id: str
    extent: Array  # the least and the greatest corner
    centres: Array  # of some sightings, the latest last
    surface: Array  # points of the last view that was measured
    stands_out: bool = False  # depth has told it from what is around it
    whole: bool = False  # all of it has been in one picture
    centre_s: float = 0.0

    @staticmethod
    def of(sight: Sight, now_s: float) -> Site:
        place = Site(sight.frame.fixed_frame, sight.extent, sight.centre[None], sight.centre[None], centre_s=now_s)
        place.see(sight, now_s)
        return place

    @property
    def size(self) -> float:
        return float(np.max(self.extent[1] - self.extent[0]))

    @cached_property
    def steady_centres(self) -> Array:
        """Those that agree with most of the latest few, so that a stray one is outvoted; or else with the last."""
        latest, tolerance = self.centres[-_LATEST:], max(self.size / 4, position_error(2.0))
        middle = np.median(latest, axis=0)
        is_at_rest = np.mean(np.linalg.norm(latest - middle, axis=1) <= tolerance) > 0.5
        return np.asarray(
            self.centres[np.linalg.norm(self.centres - (middle if is_at_rest else latest[-1]), axis=1) <= tolerance]
        )

    @cached_property
    def position(self) -> Position:
        x, y, z = np.median(self.steady_centres, axis=0).tolist()
        return Position(x, y, z, self.frame_id)

    @property
    def spread(self) -> float:
        return float(np.sqrt(np.square(self.steady_centres - self.position[:3]).sum(axis=1).mean()))

    def see(self, sight: Sight, now_s: float) -> None:
        for cached in ("steady_centres", "position"):
            vars(self).pop(cached, None)
        if abs(now_s - self.centre_s) >= _CENTRE_EVERY_S:
            self.centres, self.centre_s = np.vstack([self.centres, sight.centre])[-_MOST_CENTRES:], now_s
        if not sight.portrait or not len(sight.portrait.surface):
            return
        self.surface, self.stands_out = sight.portrait.surface, self.stands_out or sight.portrait.stands_out
        if not shares(self.extent, sight.extent, position_error(sight.depth))[1]:  # it has been moved
            self.extent, self.whole = sight.extent, False
            self.centres = self.centres[-1:] if sight.aspect else self.centres  # looks are too few to outvote them
        elif sight.is_whole:
            self.extent = self.extent + _NEW_SHARE * (sight.extent - self.extent)
        else:  # as of a table, which is seen one end at a time
            self.extent = np.array([np.minimum(self.extent, sight.extent)[0], np.maximum(self.extent, sight.extent)[1]])
        self.whole |= sight.is_whole
