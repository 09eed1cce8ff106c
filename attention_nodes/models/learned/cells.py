"""Labelled feature cells from a taught picture: what the gains are learned from."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, box_around, box_codes, centre, scaled, shifted, side
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.models.learned.features import Features

_WHOLE_VIEW_PIXELS = 1_200_000  # a larger photograph is halved first
_WHOLE_VIEW_TURN = threading.Lock()  # ONNX Runtime would keep the memory that two of them take at once
_MOST_VARIED_BOXES = 4  # of one picture, the largest first
# Close-ups span more than an octave around a size that the features see well; the pyramid supplies the rest.
_WELL_SEEN_SIDES = (24, 96)  # pixels
_ZOOMS = (0.6, 0.8, 1.2, 1.6)
_MOST_CELLS_PER_BOX = 40  # in each view; bounds the time of a fit


@dataclass(frozen=True)
class View:
    """A part of a picture, resampled and described."""

    cells: Array
    boxes: list[Box]  # in the view's pixels
    mask: Array | None
    zoom: float


class LabelledCells(NamedTuple):
    target: Array
    weights: Array  # per target cell, so that a large box does not outvote a small one
    boxes: Array  # per target cell: its box, in the form of `box_codes`
    background: Array


def whole_views(features: Features, picture: Pyramid, boxes: Sequence[Box], mask: Pyramid | None) -> list[View]:
    finest = picture.level_within(_WHOLE_VIEW_PIXELS)
    with _WHOLE_VIEW_TURN:
        return [
            View(features.cells(picture[n]), [scaled(box, 0.5**n) for box in boxes], mask[n] if mask else None, 0.5**n)
            for n in range(finest, min(finest + 1, picture.top) + 1)
        ]


def close_ups(
    features: Features, picture: Pyramid, boxes: Sequence[Box], mask: Pyramid | None, random: np.random.Generator
) -> Iterator[View]:
    """Each box at other sizes and in other light, and every second time mirrored."""
    for box in sorted(boxes, key=side, reverse=True)[:_MOST_VARIED_BOXES]:
        for n, factor in enumerate(_ZOOMS):
            zoom = min(factor * float(np.clip(side(box), *_WELL_SEEN_SIDES)) / side(box), 2.5)
            width, height = (int(min(length * zoom, 200) + 96) for length in box[2:])
            x, y = np.array(centre(box)) + random.uniform(-8, 8, 2) / zoom
            window = box_around(x, y, width / zoom, height / zoom)
            image = relit(picture.cut(window, width, height), random)
            shape = mask.cut(window, width, height) if mask else None
            moved = [scaled(shifted(other, -window.x, -window.y), zoom) for other in boxes]
            if n % 2:
                image, shape = cv2.flip(image, 1), None if shape is None else cv2.flip(shape, 1)
                moved = [other._replace(x=width - other.x - other.width) for other in moved]
            yield View(features.cells(image), moved, shape, zoom)


def relit(image: Array, random: np.random.Generator) -> Array:
    gamma, gain = np.exp(random.normal(0, 0.3, 2))
    return cv2.LUT(image, np.clip(255 * gain * (np.arange(256) / 255) ** gamma, 0, 255).astype(np.uint8))


def labelled(features: Features, views: Sequence[View]) -> LabelledCells:
    """The middle of each box is target, what lies clear of all boxes is background, and the rest is left out."""
    target, weights, codes, background = [], [], [], []
    reach = features.stride / 2
    for view in views:
        y, x = np.indices(view.cells.shape[:2]).reshape(2, -1) * features.stride + features.origin
        cells = view.cells.reshape(len(x), -1)
        near, on_mask = np.zeros(len(x), bool), np.ones(len(x), bool)
        if view.mask is not None:
            on_mask = view.mask[y.astype(int), x.astype(int)] > 127
        for box in view.boxes:
            dx, dy = np.abs(x - centre(box)[0]), np.abs(y - centre(box)[1])
            around = (dx <= box.width / 2 + reach) & (dy <= box.height / 2 + reach)
            near |= around
            middle = (dx <= max(box.width / 4, reach)) & (dy <= max(box.height / 4, reach))
            # A ring, or the sky, is not in the middle of its box.
            choices = (np.flatnonzero(choice) for choice in (middle & on_mask, around & on_mask, middle))
            chosen = next((choice for choice in choices if len(choice)), None)
            if chosen is not None:
                chosen = chosen[:: len(chosen) // _MOST_CELLS_PER_BOX + 1]
                target.append(cells[chosen])
                weights.append(np.full(len(chosen), len(chosen) ** -0.5))
                codes.append(box_codes(box, np.column_stack([x[chosen], y[chosen]]), 1))
        if view.mask is not None:
            spread = cv2.dilate(view.mask, np.ones((2 * features.stride + 1,) * 2, np.uint8))
            near &= spread[y.astype(int), x.astype(int)] > 0
        background.append(cells[~near])
    return LabelledCells(np.vstack(target), np.concatenate(weights), np.vstack(codes), np.vstack(background))
