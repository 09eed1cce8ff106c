"""A floor plan as a picture, with the remembered things and the places to look."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.places import FloorPlan, Ground, Place
from attention_nodes.core.results import Recollection

_GROUNDS = {
    Ground.UNSEEN: ((200, 200, 200), "unseen"),
    Ground.OPEN: ((255, 255, 255), "open"),
    Ground.WALL: ((70, 70, 70), "wall"),
    Ground.UNSEARCHED: ((110, 200, 250), "to search"),
    Ground.SEARCHED: ((190, 225, 180), "searched"),
}
_INK, _THING, _PLACE, _CAMERA, _PAPER = (20, 20, 20), (120, 90, 40), (40, 40, 200), (200, 110, 0), (255, 255, 255)
_SIDE, _LEGEND_WIDTH, _LINE = 800, 560, 22  # pixels
_MOST_PLACES = 12
_FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.45


def plan_picture(plan: FloorPlan, places: Sequence[Place], things: Sequence[Recollection], summary: str) -> Array:
    """x is to the right and y is up. The places are numbered as in the list beside it."""
    places = [one for one in places if one.position.frame_id == plan.frame_id][:_MOST_PLACES]
    placed = [(one, one.position) for one in things if one.position and one.position.frame_id == plan.frame_id]
    far_corner = np.add(plan.origin, np.multiply(plan.cells.shape[::-1], plan.cell_size))
    points = np.array([plan.origin, far_corner, *(one.position[:2] for one in places), *(at[:2] for _, at in placed)])
    low, high = points.min(axis=0), points.max(axis=0)
    zoom = _SIDE / (high - low).max()

    def pixel(point: Any) -> tuple[int, int]:
        return round((point[0] - low[0]) * zoom), round((high[1] - point[1]) * zoom)

    colours, step = np.array([colour for colour, _ in _GROUNDS.values()], np.uint8), plan.cell_size * zoom
    x, y = pixel(np.add(plan.origin, plan.cell_size / 2))
    size = pixel((high[0], low[1]))[0], max(pixel((high[0], low[1]))[1], _LINE * (_MOST_PLACES + 11))
    cells: Array = cv2.warpAffine(plan.cells, np.array([[step, 0, x], [0, -step, y]]), size, flags=cv2.INTER_NEAREST)
    canvas = colours[cells]
    taken = np.zeros(canvas.shape[:2], bool)
    for thing, position in placed:  # the surest first, so those get their names
        cv2.circle(canvas, (at := pixel(position)), 3, _THING, -1, cv2.LINE_AA)
        room = taken[max(at[1] - 14, 0) : at[1], at[0] : at[0] + cv2.getTextSize(thing.label, *_FONT, 1)[0][0] + 4]
        if not room.any():
            room[:] = True
            _write(canvas, thing.label, (at[0] + 4, at[1] - 4), _THING)
    for camera in plan.cameras:
        turns = camera.heading + np.array([-0.5, 0.5]) * camera.field_of_view
        left, right = (pixel((camera.x + math.cos(one), camera.y + math.sin(one))) for one in turns)
        cv2.polylines(canvas, [np.array([left, pixel((camera.x, camera.y)), right])], False, _CAMERA, 2, cv2.LINE_AA)
    for number, place in reversed(list(enumerate(places, start=1))):
        at = pixel(place.position)
        if number == 1:
            cv2.circle(canvas, at, round(place.within * zoom), _PLACE, 1, cv2.LINE_AA)
        cv2.circle(canvas, at, 11, _PLACE, -1, cv2.LINE_AA)
        _write(canvas, str(number), (at[0] - 5 * len(str(number)), at[1] + 5), _PAPER)
    return np.hstack([canvas, _legend(len(canvas), places, summary, zoom)])


def _legend(height: int, places: Sequence[Place], summary: str, zoom: float) -> Array:
    legend = np.full((height, _LEGEND_WIDTH, 3), _PAPER, np.uint8)
    lines = [f"{n}. {one.probability:.0%}  {one.reason}" for n, one in enumerate(places, start=1)]
    for row, text in enumerate(lines or summary.split("; "), start=1):
        _write(legend, text, (10, row * _LINE), _INK)
    for row, (colour, name) in enumerate(reversed(_GROUNDS.values()), start=2):
        cv2.rectangle(legend, (10, bottom := height - row * _LINE), (24, bottom - 14), colour, -1)
        cv2.rectangle(legend, (10, bottom), (24, bottom - 14), _INK, 1)
        _write(legend, name, (32, bottom - 2), _INK)
    cv2.line(legend, (10, height - 14), (10 + round(zoom), height - 14), _INK, 2)
    _write(legend, "1 m", (18 + round(zoom), height - 10), _INK)
    return legend


def _write(canvas: Array, text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    cv2.putText(canvas, text, at, *_FONT, colour, 1, cv2.LINE_AA)
