"""Checking, shrinking and cutting BGR uint8 images."""

from __future__ import annotations

import math
import os
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, centre, grown, scaled, shifted, whole_pixels
from attention_nodes.core.limits import MOST_PIXELS, within_limit

Array = NDArray[Any]

if (_threads := os.environ.get("OPENCV_FOR_THREADS_NUM", "")).isdecimal():
    cv2.setNumThreads(int(_threads))  # apt's OpenCV, which is built on TBB, ignores the variable

SMALLEST_SIDE = 16  # pixels: one cell of the coarsest features
CROP_SIDE = 84  # pixels: six of DINOv2's patches
SCREENING_SIDE = 64  # pixels; only verification sees a crop at its full size
_THUMBNAIL_SIDE, THUMBNAIL_CONTEXT = 96, 1.2  # pixels; times the box
_FRAME_JPEG_SIDE = 640  # pixels: enough to teach a thing from
CROP_CONTEXT = 1.3  # a crop shows its box with this much around it, so that the box can be refitted


def checked_image(image: object) -> Array:
    """The image as contiguous BGR; a grey one is accepted too."""
    if not isinstance(image, np.ndarray):
        hint = " (cv2.imread returns None for a file that it cannot read)" if image is None else ""
        raise AttentionError(f"the image is {type(image).__name__}{hint}; pass a NumPy array", Code.BAD_IMAGE)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
        raise AttentionError(
            f"the image is {image.dtype} of shape {image.shape}; convert it to BGR uint8 of shape (height, width, 3)",
            Code.BAD_IMAGE,
        )
    within_limit(image.shape[0] * image.shape[1], MOST_PIXELS, "pixels", Code.BAD_IMAGE)
    if min(image.shape[:2]) < SMALLEST_SIDE:
        raise AttentionError(
            f"the image is {image.shape[1]}x{image.shape[0]} pixels, too small to attend to; "
            f"use a resolution of at least {SMALLEST_SIDE}x{SMALLEST_SIDE}",
            Code.BAD_IMAGE,
        )
    return np.ascontiguousarray(image) if image.shape[2:] == (3,) else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def thumbnail_jpeg(image: Array, box: Box, longest: int = _THUMBNAIL_SIDE) -> bytes:
    x, y, across, down = whole_pixels(box, THUMBNAIL_CONTEXT, image.shape[1], image.shape[0])
    zoom = min(longest / max(across, down), 1)
    size = max(round(across * zoom), 1), max(round(down * zoom), 1)
    small = cv2.resize(image[y : y + down, x : x + across], size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def frame_jpeg(image: Array, longest_side: int = _FRAME_JPEG_SIDE) -> bytes:
    if (zoom := longest_side / max(image.shape[:2])) < 1:
        size = [max(round(length * zoom), 1) for length in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def decoded_jpeg(jpeg: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def is_flat(image: Array) -> bool:
    """Whether the image is one colour, give or take rounding."""
    return all(
        cv2.norm(part, np.full_like(part, image[0, 0]), cv2.NORM_INF) <= 2
        for part in (np.ascontiguousarray(image[::16, ::16]), image)  # the sample settles nearly every frame
    )


class Pyramid:
    """An image at full size (level 0) and halved again and again. The levels are made at first use."""

    def __init__(self, image: Array) -> None:
        self.height, self.width = image.shape[:2]
        self.top = max((min(self.width, self.height) // SMALLEST_SIDE).bit_length() - 1, 0)
        self._levels = {0: image}

    def __getitem__(self, level: int) -> Array:
        if level not in self._levels:  # two threads may both make a level, which does no harm
            last = self[level - 1]
            rows, columns = last.shape[0] // 2, last.shape[1] // 2
            # An exact half takes OpenCV's fast path.
            self._levels[level] = cv2.resize(
                last[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA
            )
        return self._levels[level]

    def level_within(self, pixels: float) -> int:
        """The finest level of at most so many pixels."""
        levels = range(self.top + 1)
        return next((n for n in levels if (self.width >> n) * (self.height >> n) <= pixels), self.top)

    def cut(self, box: Box, width: int, height: int) -> Array:
        """The box resampled to the given size, from a level that does not alias. Edges are continued."""
        level = min(int(math.log2(max(min(box.width / width, box.height / height) * 1.3, 1))), self.top)
        return resampled(self[level], scaled(box, 0.5**level), width, height)

    def excerpt(self, box: Box, width: int, height: int) -> tuple[Array, Box]:
        """Pixels and a box among them, which can be `resampled` later. They are no more than `cut` would give."""
        if box.width * box.height > width * height:
            return self.cut(box, width, height), Box(0, 0, width, height)
        image = self[0]
        # At least two pixels each way, since OpenCV 4.5 cannot warp a single one.
        left, top = (max(min(math.floor(box[n]) - 1, image.shape[1 - n] - 2), 0) for n in (0, 1))
        right, bottom = (max(math.ceil(box[n] + box[n + 2]) + 1, 2) for n in (0, 1))
        return image[top:bottom, left:right].copy(), shifted(box, -left, -top)

    def crop(self, box: Box) -> Array:
        """What recognition sees of a box."""
        return self.cut(grown(box, CROP_CONTEXT), CROP_SIDE, CROP_SIDE)


def resampled(image: Array, box: Box, width: int, height: int) -> Array:
    (x, y), step_x, step_y = centre(box), box.width / width, box.height / height
    to_source = np.array(
        [[step_x, 0, x - 0.5 - step_x * (width - 1) / 2], [0, step_y, y - 0.5 - step_y * (height - 1) / 2]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
