"""Image and CompressedImage messages, from rclpy or from a bag, as BGR arrays."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from attention_nodes.errors import AttentionError, Code
from attention_nodes.images import Array

# Encoding: bytes per pixel, and OpenCV's conversion to BGR.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
}


def stamp_ns(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def decode_image(message: Any) -> Array:
    data = np.frombuffer(message.data, np.uint8)
    return _decompressed(data, message.format) if hasattr(message, "format") else _unpacked(data, message)


def _unpacked(data: Array, message: Any) -> Array:
    if message.encoding not in _ENCODINGS:
        raise AttentionError(
            f"the image's encoding is {message.encoding!r}; set the camera to one of {', '.join(_ENCODINGS)}, "
            "or use its compressed topic",
            Code.BAD_IMAGE,
        )
    pixel_bytes, conversion = _ENCODINGS[message.encoding]
    width, height, step = message.width, message.height, message.step
    if not width or not height or step < width * pixel_bytes or len(data) < height * step:
        raise AttentionError(
            f"the image has {len(data)} bytes, but its header says {width}x{height} {message.encoding} in rows of "
            f"{step} bytes; correct the publisher's width, height, step or encoding",
            Code.BAD_IMAGE,
        )
    pixels = data[: height * step].reshape(height, step)[:, : width * pixel_bytes].reshape(height, width, pixel_bytes)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _decompressed(data: Array, image_format: str) -> Array:
    try:
        image = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        image = None
    if image is None:
        raise AttentionError(
            f"the compressed image ({image_format!r}, {len(data)} bytes) cannot be decoded; "
            "publish whole JPEG or PNG pictures, or use the camera's raw topic",
            Code.BAD_IMAGE,
        )
    # The format's first word is the camera's own encoding. Only its last says what order the payload is in.
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image_format.rstrip().endswith("compressed rgb8") else image
