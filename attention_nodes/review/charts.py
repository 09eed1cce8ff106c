"""The pictures of an evaluation: its worst mistakes, and precision against recall."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from attention_nodes.core.geometry import side
from attention_nodes.core.images import Array
from attention_nodes.io.drawing import close_up, word_colours
from attention_nodes.review.scores import Mistake, Point

_COLUMNS, _OF_EACH_KIND = 6, 12
_MARGIN, _SIDE, _LEGEND, _MOST_CURVES = 60, 500, 260, 22
_INK, _GRID = (30, 30, 30), (225, 225, 225)


def sheet(mistakes: Sequence[Mistake], read: Callable[[str], Array]) -> Array:
    """The surest wrong finds, and then the largest objects that were missed."""
    tiles: list[Array] = []
    for kind in ("wrong", "missed"):
        own = sorted((one for one in mistakes if one.kind == kind), key=lambda one: -(one.score or side(one.box)))
        for one in own[:_OF_EACH_KIND]:
            notes = f"{kind}: {one.label}", one.note or f"score {one.score:.2f}", Path(str(one.where)).name
            tiles.append(close_up(read(str(one.where)), one.box, notes))
        tiles += [np.zeros_like(tiles[0]) for _ in range(-len(tiles) % _COLUMNS)]
    return np.vstack([np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)])


def precision_against_recall(curves: Mapping[str, Sequence[Point]]) -> Array:
    """The first is drawn bold, with some of its thresholds."""
    canvas = np.full((_SIDE + 2 * _MARGIN, _SIDE + _MARGIN + _LEGEND, 3), 255, np.uint8)

    def at(recall: float, precision: float) -> tuple[int, int]:
        return round(_MARGIN + recall * _SIDE), round(_MARGIN + (1 - precision) * _SIDE)

    def write(text: str, recall: float, precision: float, colour: Sequence[int] = _INK) -> None:
        cv2.putText(canvas, text, at(recall, precision), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)

    for value in np.linspace(0, 1, 6).tolist():
        cv2.polylines(
            canvas, [*np.array([[at(value, 0), at(value, 1)], [at(0, value), at(1, value)]], np.int32)], False, _GRID
        )
        write(f"{value:.1f}", value - 0.02, -0.04)
        write(f"{value:.1f}", -0.07, value - 0.01)
    write("recall", 0.46, -0.09)
    write("precision", -0.1, 1.05)
    colours = [_INK, *(word_colours(_MOST_CURVES) * 0.85).tolist()]
    for n, (name, curve) in reversed([*enumerate(curves.items())][:_MOST_CURVES]):
        write(name[:28], 1.04, 0.98 - 0.045 * n, colours[n])
        if points := [at(one.recall, one.precision) for one in curve]:
            line = np.array([at(0, curve[0].precision), *points], np.int32)
            cv2.polylines(canvas, [line], False, colours[n], 1 + (not n), cv2.LINE_AA)
    first = next(iter(curves.values()))
    for threshold in (0.1, 0.3, 0.5, 0.7, 0.9):
        if above := [one for one in first if one.threshold >= threshold > first[-1].threshold - 0.05]:
            cv2.circle(canvas, at(above[-1].recall, above[-1].precision), 4, _INK, -1, cv2.LINE_AA)
            write(str(threshold), above[-1].recall + 0.01, above[-1].precision + 0.015)
    return canvas
