"""Examples of an object: as a user gives them, and as they are stored."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, clipped
from attention_nodes.core.images import Array, checked_image, is_flat, thumbnail_jpeg
from attention_nodes.core.limits import MOST_BOXES, within_limit
from attention_nodes.core.messages import Correction
from attention_nodes.core.task import checked_box, checked_name, checked_new_name
from attention_nodes.long_term.folder import file_name

_SMALLEST_BOX_SIDE = 2  # pixels


@dataclass(frozen=True)
class Teaching:
    name: str
    image: Array
    boxes: tuple[Box, ...]
    mask: Array | None  # 255 on the object
    parent: str
    instance: str
    negative: bool

    @property
    def corrections(self) -> list[Correction]:
        return [Correction(self.name, thumbnail_jpeg(self.image, box)) for box in self.boxes if self.negative]


@dataclass(frozen=True)
class Example:
    id: int
    name: str
    picture: str
    boxes: tuple[Box, ...]
    mask: str | None
    parent: str = ""
    instance: str = ""
    negative: bool = False  # a correction: the boxes are not this object


def parse_example(entry: Any) -> Example:
    return Example(
        id=int(entry["id"]),
        name=checked_name(entry["name"]),
        picture=file_name(entry["picture"]),
        boxes=(checked_box(entry["boxes"][0]), *map(checked_box, entry["boxes"][1:])),
        mask=entry["mask"] and file_name(entry["mask"]),
        parent=entry["parent"] and checked_name(entry["parent"]),
        instance=entry["instance"] and checked_name(entry["instance"]),
        negative=bool(entry["negative"]),
    )


def checked_teaching(
    name: str,
    image: Array,
    boxes: Iterable[Any] | None,
    mask: Array | None,
    parent: str = "",
    instance: str = "",
    negative: bool = False,
) -> Teaching:
    name, image = checked_new_name(name), checked_image(image)
    labels = parent and checked_new_name(parent), instance and checked_new_name(instance), bool(negative)
    if negative and (parent or instance):
        raise AttentionError("a correction has no parent and no instance; leave them out")
    if labels[0] == name:
        raise AttentionError(f"{name!r} cannot be its own parent; name a class, or leave the parent out")
    if is_flat(image):
        raise AttentionError("the image is one flat colour; teach from a picture that shows the object", Code.BAD_IMAGE)
    height, width = image.shape[:2]
    given = [] if boxes is None else list(boxes)
    within_limit(len(given), MOST_BOXES, "boxes")
    if bool(given) == (mask is not None):
        raise AttentionError(f"say where {name!r} is in the picture: give either boxes or a mask")
    if mask is None:
        if np.isscalar(given[0]):
            raise AttentionError(f"boxes is {given}, but must be a list of boxes: [(x, y, width, height)]")
        return Teaching(name, image, tuple(_inside(checked_box(box), width, height) for box in given), None, *labels)
    if np.shape(mask) != (height, width):
        raise AttentionError(f"the mask has shape {np.shape(mask)}; give one of the image's shape, {(height, width)}")
    mask = np.where(mask, 255, 0).astype(np.uint8)
    return Teaching(name, image, mask_parts(mask), mask, *labels)


def _inside(box: Box, width: int, height: int) -> Box:
    inside = clipped(box, width, height)
    if min(inside.width, inside.height) < _SMALLEST_BOX_SIDE:
        raise AttentionError(
            f"the box {tuple(box)} covers less than {_SMALLEST_BOX_SIDE}x{_SMALLEST_BOX_SIDE} pixels of the "
            f"{width}x{height} image; give (x, y, width, height) in pixels from its top-left corner"
        )
    return inside


def mask_parts(mask: Array) -> tuple[Box, ...]:
    """A box around each connected part, leaving out specks."""
    parts = cv2.connectedComponentsWithStats(mask)[2][1:]
    parts = parts[parts[:, 2:4].min(axis=1) >= _SMALLEST_BOX_SIDE]
    if not len(parts):
        raise AttentionError("the mask is empty or only specks; make it true (not 0) on the object's pixels")
    large = parts[parts[:, 4] >= parts[:, 4].max() / 20][:MOST_BOXES]
    return tuple(Box(*map(float, part[:4])) for part in large)
