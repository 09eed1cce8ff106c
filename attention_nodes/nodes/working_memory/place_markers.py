"""The places to look, and what has been searched, as RViz markers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from attention_nodes.core.places import FloorPlan, Ground, Place, Places
from attention_nodes.nodes.common.convert import filled

_BEST, _OTHER = ColorRGBA(r=0.9, g=0.15, b=0.15, a=0.9), ColorRGBA(r=0.9, g=0.5, b=0.4, a=0.7)
_TILES = {
    Ground.SEARCHED: ColorRGBA(r=0.5, g=0.8, b=0.6, a=0.5),
    Ground.UNSEARCHED: ColorRGBA(r=1.0, g=0.8, b=0.4, a=0.5),
}
_MOST_PLACES, _MOST_TILES, _TEXT_M = 10, 4000, 0.1


def place_markers(places: Places) -> Any:
    """Their stamps are zero, so that RViz uses the latest transform."""
    markers = [one for number, place in enumerate(places[:_MOST_PLACES], start=1) for one in _of_place(number, place)]
    return MarkerArray(
        markers=[Marker(action=Marker.DELETEALL), *markers, *(_of_plan(places.plan) if places.plan else ())]
    )


def _of_place(number: int, place: Place) -> Iterator[Any]:
    (x, y, z, frame_id), width = place.position, 0.1 + 0.3 * place.probability**0.5
    common = {"header": {"frame_id": frame_id}, "id": number, "color": _BEST if number == 1 else _OTHER}
    ball = {"pose": {"position": {"x": x, "y": y, "z": z}}, "scale": dict.fromkeys("xyz", width)}
    yield filled(Marker(ns="places", type=Marker.SPHERE), common | ball)
    text = Marker(ns="reasons", type=Marker.TEXT_VIEW_FACING, text=f"{number}. {place.probability:.0%} {place.reason}")
    yield filled(text, common | {"pose": {"position": {"x": x, "y": y, "z": z + width}}, "scale": {"z": _TEXT_M}})


def _of_plan(plan: FloorPlan) -> Iterator[Any]:
    """Tiles at z = 0: those nearest to the first camera."""
    for ground, colour in _TILES.items():
        middles = (np.argwhere(plan.cells == ground)[:, ::-1] + 0.5) * plan.cell_size + plan.origin
        eye = next(((one.x, one.y) for one in plan.cameras), plan.origin)
        if points := [
            Point(x=x, y=y) for x, y in middles[np.argsort(np.hypot(*(middles - eye).T))[:_MOST_TILES]].tolist()
        ]:
            fields = {
                "header": {"frame_id": plan.frame_id},
                "scale": {"x": plan.cell_size, "y": plan.cell_size, "z": 0.01},
            }
            yield filled(Marker(ns=ground.name.lower(), type=Marker.CUBE_LIST, points=points, color=colour), fields)
