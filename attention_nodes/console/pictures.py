"""Frames, maps and examples as the data URLs that the page shows."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, thumbnail_jpeg
from attention_nodes.io.drawing import commonest_words, word_colours

_LONGEST_SIDE, _THUMBNAIL_SIDE = 1280, 144


def _data_url(encoded: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"


def _png_url(image: Array) -> str:
    return _data_url(cv2.imencode(".png", image)[1].tobytes(), "png")


def jpeg_url(jpeg: bytes) -> str:
    """Empty for no picture."""
    return _data_url(jpeg, "jpeg") if jpeg else ""


def frame_url(image: Array) -> str:
    if (zoom := _LONGEST_SIDE / max(image.shape[:2])) < 1:
        size = [max(round(length * zoom), 1) for length in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR)
    return jpeg_url(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())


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


def word_layer(words: Sequence[str], labels: Array) -> dict[str, Any]:
    palette = word_colours(len(words))
    picture = np.dstack([palette[labels], np.full(labels.shape, 130, np.uint8)])
    legend = [[words[n], "#" + palette[n, ::-1].tobytes().hex()] for n, _ in commonest_words(labels)]
    return {"picture": _png_url(picture), "legend": legend}
