"""Frames, maps and examples as the data URLs that the page shows."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, whole_pixels
from attention_nodes.core.images import Array
from attention_nodes.io.drawing import commonest_words, word_colours

_LONGEST_SIDE, _THUMBNAIL_SIDE = 1280, 144


def _data_url(encoded: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"


def _url(image: Array, kind: str) -> str:
    options = [cv2.IMWRITE_JPEG_QUALITY, 80] if kind == "jpeg" else []
    return _data_url(cv2.imencode(f".{kind}", image, options)[1].tobytes(), kind)


def jpeg_url(jpeg: bytes) -> str:
    """Empty for no picture."""
    return _data_url(jpeg, "jpeg") if jpeg else ""


def _fitted(image: Array, longest: int) -> Array:
    zoom = longest / max(image.shape[:2])
    size = [max(round(length * zoom), 1) for length in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR)


def frame_url(image: Array) -> str:
    return _url(_fitted(image, _LONGEST_SIDE) if max(image.shape) > _LONGEST_SIDE else image, "jpeg")


def thumbnail_url(image: Array, boxes: Sequence[Box]) -> str:
    x, y, width, height = whole_pixels(boxes[0], 1.3, image.shape[1], image.shape[0])
    return _url(_fitted(image[y : y + height, x : x + width], _THUMBNAIL_SIDE), "jpeg")


def salience_layer(values: Array) -> dict[str, Any]:
    heat = np.clip(values * 255, 0, 255).astype(np.uint8)
    picture = np.dstack([cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO), np.full_like(heat, 170)])
    return {"picture": _url(picture, "png"), "legend": [["salient", "#f8e35c"], ["not salient", "#2a0b4d"]]}


def relevance_layer(values: Array) -> dict[str, Any]:
    colours = np.where(values[..., None] > 1, (120, 220, 60), (200, 70, 60))
    opacity = np.clip(np.abs(np.log(np.maximum(values, 0.01))) * 260, 0, 180)
    picture = np.dstack([colours, opacity]).astype(np.uint8)
    return {"picture": _url(picture, "png"), "legend": [["relevant", "#3cdc78"], ["suppressed", "#3c46c8"]]}


def word_layer(words: Sequence[str], labels: Array) -> dict[str, Any]:
    palette = word_colours(len(words))
    picture = np.dstack([palette[labels], np.full(labels.shape, 130, np.uint8)])
    legend = [[words[n], "#" + palette[n, ::-1].tobytes().hex()] for n, _ in commonest_words(labels)]
    return {"picture": _url(picture, "png"), "legend": legend}
