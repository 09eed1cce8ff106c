"""What every label format comes to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box, centre
from attention_nodes.core.images import Array
from attention_nodes.io.datasets.coco_shapes import shape_mask
from attention_nodes.io.pictures import read_picture

_LEAST_FILL = 0.5  # of its boxes. A shape that fills less is taught by its outline.


@dataclass(frozen=True)
class PictureFile:
    path: Path
    stated_size: tuple[int, int]  # height and width; zeros if the file does not say

    def read(self) -> Array:
        """As the labelling tool showed it: some follow a photograph's EXIF rotation, and some do not."""
        image = read_picture(self.path)
        if all(self.stated_size) and image.shape[:2] != self.stated_size:
            image = read_picture(self.path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
            if image.shape[:2] != self.stated_size:
                raise AttentionError(
                    f"{self.path} is {image.shape[1]}x{image.shape[0]}, but was labelled at "
                    f"{self.stated_size[1]}x{self.stated_size[0]}; use the picture that was labelled"
                )
        return image


@dataclass(frozen=True)
class Labelled:
    name: str
    picture: PictureFile
    boxes: list[Box]
    shapes: list[Any]  # each box's segmentation, or nothing

    def shown(self) -> tuple[Array, list[Box] | None, Array | None]:
        """What to teach from: the picture with the boxes, or with a mask if they would be mostly background."""
        image = self.picture.read()
        if all(self.shapes):
            mask = np.any([checked_mask(shape, image.shape[:2]) for shape in self.shapes], axis=0)
            inside = np.zeros(image.shape[:2], bool)
            for x, y, width, height in np.rint(self.boxes).clip(0).astype(int).tolist():
                inside[y : y + height, x : x + width] = True
            if 0 < mask.sum() < _LEAST_FILL * inside.sum():
                return image, None, mask
        return image, self.boxes, None


class Mark(NamedTuple):
    name: str
    box: Box
    shape: Any = None  # as COCO's `segmentation`

    @staticmethod
    def around(name: str, corners: Array) -> Mark:
        low, high = corners.min(axis=0), corners.max(axis=0)
        return Mark(name, Box(*low.tolist(), *(high - low).tolist()), [corners.ravel().tolist()])

    def turned(self, degrees: float) -> Mark:
        """CVAT gives the box as it was before it was turned clockwise about its middle."""
        if not degrees % 360:
            return self
        return Mark.around(self.name, cv2.boxPoints((centre(self.box), self.box[2:], degrees)).astype(float))


def located(name: str, places: Iterable[Path]) -> Path:
    """A labelling server puts its own folders, or a URL, in front of a name. The longest tail that exists counts."""
    places, name = list(places), name.replace("\\", "/")
    parts = [*unquote(name.rpartition("?d=")[2]).partition("?")[0].split("/")]
    tails = [name, *("/".join(parts[n:]) for n in range(len(parts)) if parts[n])]
    return next((place / tail for tail in tails for place in places if (place / tail).is_file()), places[0] / name)


@contextmanager
def refused_as(fault: str, remedy: str, library_error: type[Exception] = ValueError) -> Iterator[None]:
    """Labels are read as if they were well formed. This explains whatever breaks where they are not."""
    try:
        yield
    except AttentionError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError, library_error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise AttentionError(f"{fault} ({cause}); {remedy}") from error


def checked_mask(shape: Any, size: tuple[int, ...]) -> Array:
    with refused_as("a segmentation is neither polygons nor RLE", "export the labels again", cv2.error):
        return shape_mask(shape, *size)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise AttentionError(f"it cannot be read as UTF-8 text ({error})") from error
