"""Where to look when there is no depth, or no pose: the same odds, over the directions of a panorama."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position, transformed
from attention_nodes.core.places import Place
from attention_nodes.object_map.entry import Entry
from attention_nodes.relevance.panorama import Panorama, head_pose
from attention_nodes.relevance.sought import OVERLOOKED, Sought
from attention_nodes.relevance.spots import MOST_PLACES

_CRUMB = 0.02  # of a view at the horizon


class Hope(NamedTuple):
    """Something worth a turn of the head. Its point is in the frame of `head_pose`."""

    point: Array
    chance: float
    reason: str = ""
    landmark: int = 0
    is_new: bool = False  # it has only now caught the eye, so having seen its place does not lessen it


def position_of(point: Array, frame: Frame) -> Position:
    """From the frame of `head_pose` to that of the results."""
    x, y, z = (point if frame.pose else transformed(np.linalg.inv(head_pose(frame)), point)).tolist()
    return Position(x, y, z, frame.position_frame)


def remembered(sought: Sought, frame: Frame, range_m: float) -> Iterator[tuple[Entry, Hope]]:
    """Where it was last seen. With no depth, it is taken to have been `range_m` away."""
    for entry in sought.latest_candidates:
        then, own = entry.frame, (sought.chance_of_staying(entry), sought.last_seen(entry), entry.id)
        if entry.place and frame.pose and entry.place.frame_id == frame.fixed_frame:
            yield entry, Hope(np.array(entry.place.position[:3]), *own)
        elif then and entry.last.bearing and not entry.restored and _is_comparable(frame, then):
            position = entry.last.position
            point = np.array(position[:3]) if position and not then.pose else np.array(entry.last.bearing) * range_m
            yield entry, Hope(transformed(head_pose(then), point), *own)


def _is_comparable(frame: Frame, then: Frame) -> bool:
    return frame.is_posed_like(then) or (frame.epoch == then.epoch and not (frame.pose or then.pose))


def places_around(sought: Sought, panorama: Panorama, frame: Frame, range_m: float) -> list[tuple[float, Place]]:
    """Each with its merit. They lie `range_m` from the camera, unless the map knows better."""
    eye, looked_s = head_pose(frame)[:3, 3], panorama.looked_s(sought.looks)
    known = dict(remembered(sought, frame, range_m))
    missing = [
        one
        for one, hope in known.items()
        if sought.is_missing(one, looked_s[panorama.around(hope.point - eye, 0).argmax()])
    ]
    hopes = [hope for one, hope in known.items() if one not in missing]
    moved = max(math.prod(1 - one.chance for one in hopes), OVERLOOKED)
    prior = moved * panorama.background(frame)
    for aim in itertools.islice(panorama.aims(prior * (looked_s <= sought.since_s(missing)), frame), MOST_PLACES):
        if aim.chance <= _CRUMB * prior.max() * aim.cells.sum():
            break
        hopes.append(Hope(eye + range_m * aim.direction, aim.chance, f"{sought.noun} has not been looked for this way"))
    chances = np.array([one.chance for one in hopes])
    chances /= chances.sum() + OVERLOOKED * moved
    places = (
        Place(position_of(one.point, frame), sought.range_m(frame), chance, one.reason, sought.label, one.landmark)
        for one, chance in zip(hopes, chances.tolist(), strict=True)
    )
    # The aims come in the order that saves turning, which these merits keep.
    return list(zip(np.minimum.accumulate(chances).tolist(), places, strict=True))
