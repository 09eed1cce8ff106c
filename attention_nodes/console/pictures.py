"""Frames, maps and examples as the data URLs that the page shows."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, scaled, whole_pixels
from attention_nodes.core.images import Array, frame_jpeg, thumbnail_jpeg
from attention_nodes.core.places import Ground
from attention_nodes.core.results import Photo
from attention_nodes.io.drawing import commonest_words, word_colours

_LONGEST_SIDE, _THUMBNAIL_SIDE = 1280, 144
_OUTLINES = ((0, 0, 0), 4), ((140, 220, 95), 2)  # BGR, and pixels
_GROUND = {  # BGR. They differ in lightness too, for those who cannot tell the hues apart.
    Ground.OPEN: ("open space", (58, 48, 40)),
    Ground.SEARCHED: ("searched", (78, 104, 44)),
    Ground.UNSEARCHED: ("not searched", (84, 146, 190)),
    Ground.WALL: ("wall", (214, 204, 196)),
}


def _data_url(encoded: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"


def _png_url(image: Array) -> str:
    return _data_url(cv2.imencode(".png", image)[1].tobytes(), "png")


def jpeg_url(jpeg: bytes) -> str:
    """Empty for no picture."""
    return _data_url(jpeg, "jpeg") if jpeg else ""


def frame_url(image: Array, longest_side: int = _LONGEST_SIDE) -> str:
    return jpeg_url(frame_jpeg(image, longest_side))


def photo_url(photo: Photo, longest_side: int = _LONGEST_SIDE) -> str:
    """With the thing outlined."""
    image = photo.image
    zoom = min(longest_side / max(image.shape), 1)
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    for colour, thickness in _OUTLINES:
        cv2.rectangle(image, whole_pixels(scaled(photo.box, zoom), 1.1, *image.shape[1::-1]), colour, thickness)
    return frame_url(image)


def thumbnail_url(image: Array, boxes: Sequence[Box]) -> str:
    return jpeg_url(thumbnail_jpeg(image, boxes[0], _THUMBNAIL_SIDE))


def salience_layer(values: Array) -> dict[str, Any]:
    heat = np.clip(values * 255, 0, 255).astype(np.uint8)
    picture = np.dstack([cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO), np.full_like(heat, 170)])
    return {"picture": _png_url(picture), "legend": [["salient", "#f8e35c"], ["not salient", "#2a0b4d"]]}


def relevance_layer(values: Array) -> dict[str, Any]:
    colours = np.where(values[..., None] > 1, (120, 220, 60), (200, 70, 60))
    opacity = np.clip(np.abs(np.log(np.maximum(values, 0.01))) * 260, 0, 180)
    picture = np.dstack([colours, opacity]).astype(np.uint8)
    return {"picture": _png_url(picture), "legend": [["relevant", "#3cdc78"], ["suppressed", "#3c46c8"]]}


def floor_layer(cells: Array) -> dict[str, Any]:
    """A pixel for each cell of a floor plan, with y upwards. What is unseen is transparent."""
    palette, legend = np.zeros((len(Ground), 4), np.uint8), []
    for ground, (text, colour) in _GROUND.items():
        palette[ground] = *colour, 255
        legend += [[text, "#" + bytes(colour[::-1]).hex()]] * bool((cells == ground).any())
    return {"picture": _png_url(palette[cells[::-1]]), "legend": legend}


def word_layer(words: Sequence[str], labels: Array) -> dict[str, Any]:
    palette = word_colours(len(words))
    picture = np.dstack([palette[labels], np.full(labels.shape, 130, np.uint8)])
    legend = [[words[n], "#" + palette[n, ::-1].tobytes().hex()] for n, _ in commonest_words(labels)]
    return {"picture": _png_url(picture), "legend": legend}
