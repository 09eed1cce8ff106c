"""The map's results as the plain values that the page draws."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from attention_nodes.console.pictures import floor_layer
from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.optics import Position
from attention_nodes.core.places import FloorPlan, Ground, Place
from attention_nodes.core.results import Recollection

_CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) / 2


def thing_part(thing: Recollection) -> dict[str, Any]:
    names = "id", "label", "instance", "sightings", "restored", "in_view", "unconfirmed"
    return {name: getattr(thing, name) for name in names} | {
        "score": round(thing.score, 2),
        "last_seen_s": round(thing.last_seen_ns / 1e9, 1),
        "position": thing.position and _rounded(thing.position),
        "is_posed": bool(thing.position and thing.position.frame_id != thing.camera),
        "footprint": thing.cuboid and _footprint(thing.cuboid),
    }


def evidence_part(thing: Recollection) -> dict[str, Any]:
    return {
        "best_score": thing.best_score,
        "first_seen_s": thing.first_seen_ns / 1e9,
        "spread": thing.spread,
        "size": thing.size,
        "history": [{"at_s": one.stamp_ns / 1e9, "position": _rounded(one.position)} for one in thing.history],
    }


def place_part(place: Place) -> dict[str, Any]:
    return asdict(place) | {"position": _rounded(place.position)}


def floor_part(plan: FloorPlan) -> dict[str, Any]:
    """Cut down to what has been seen, so that the page can fit that."""
    part = {"frame": plan.frame_id, "cameras": list(map(asdict, plan.cameras))}
    if not len(seen := np.argwhere(plan.cells != Ground.UNSEEN)):
        return part
    (bottom, left), (top, right) = seen.min(axis=0), seen.max(axis=0) + 1
    bounds = np.tile(plan.origin, 2) + plan.cell_size * np.array([left, bottom, right, top])
    return part | floor_layer(plan.cells[bottom:top, left:right]) | {"bounds": bounds.tolist()}


def _rounded(position: Position) -> tuple[Any, ...]:
    """To a centimetre, so that a still thing is not sent again and again."""
    return *(round(one, 2) for one in position[:3]), position.frame_id


def _footprint(cuboid: Cuboid) -> list[list[float]]:
    """The corners of its level section, from its centre."""
    (*axis, w), corners = cuboid.orientation, _CORNERS * cuboid.size
    turned = corners + 2 * np.cross(axis, np.cross(axis, corners) + w * corners)
    return list(turned.round(3).tolist())
