"""Labelled pictures from a COCO file."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.coco_shapes import shape_mask
from attention_nodes.io.pictures import read_picture

_LEAST_FILL = 0.5  # of its boxes. A shape that fills less is taught by its outline.


@dataclass(frozen=True)
class Picture:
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
    picture: Picture
    boxes: list[Box]
    shapes: list[Any]  # each box's segmentation, or nothing

    def shown(self) -> tuple[Array, list[Box] | None, Array | None]:
        """What to teach from: the picture with the boxes, or with a mask if they would be mostly background."""
        image = self.picture.read()
        if all(self.shapes):
            mask = np.any([_mask(shape, image.shape[:2]) for shape in self.shapes], axis=0)
            inside = np.zeros(image.shape[:2], bool)
            for x, y, width, height in np.rint(self.boxes).clip(0).astype(int).tolist():
                inside[y : y + height, x : x + width] = True
            if 0 < mask.sum() < _LEAST_FILL * inside.sum():
                return image, None, mask
        return image, self.boxes, None


def read_coco(path: Path, shots: int | None = None) -> list[Labelled]:
    """Each object in each picture, or in only the first `shots` pictures that show it."""
    if not (found := [one for objects in read_scenes(path).values() for one in objects]):
        raise AttentionError(f"{path} has no boxes; label at least one object")
    shown: Counter[str] = Counter()
    chosen = []
    for one in found:
        shown[one.name] += 1
        if shots is None or shown[one.name] <= shots:
            if not one.picture.path.is_file():
                raise AttentionError(
                    f"{path} names {one.picture.path}, which is missing; file_name is relative to the file"
                )
            chosen.append(one)
    return chosen


def read_scenes(path: Path) -> dict[Picture, list[Labelled]]:
    """Every picture with the objects in it, if any."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise AttentionError(f"{path} cannot be read ({error.strerror}); check the path") from error
    except ValueError as error:
        raise AttentionError(f"{path} is not JSON ({error}); export the labels as COCO again") from error
    try:
        with about(str(path)):
            return _scenes(document, path)
    except AttentionError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise AttentionError(
            f"{path} is not a COCO file ({cause}); it needs images, categories, and annotations with a bbox"
        ) from error


def _picture(entry: Any, labels: Path) -> Picture:
    """Beside the file, or where COCO itself and CVAT put it."""
    name, subset, above = (
        entry["file_name"].replace("\\", "/"),
        labels.stem.partition("_")[2],
        labels.absolute().parent.parent,
    )
    places = [labels.parent, labels.parent / "images", above / "images", above / "images" / subset, above / subset]
    path = next((place / name for place in places if (place / name).is_file()), labels.parent / name)
    return Picture(path, (int(entry.get("height") or 0), int(entry.get("width") or 0)))


def _scenes(document: Any, path: Path) -> dict[Picture, list[Labelled]]:
    names = {str(category["id"]): category["name"] for category in document["categories"]}
    pictures = {str(image["id"]): _picture(image, path) for image in document["images"]}
    marks: dict[Picture, dict[str, list[tuple[Box, Any]]]] = {one: defaultdict(list) for one in pictures.values()}
    for position, annotation in enumerate(document["annotations"], start=1):
        # One box around many is an example of none. CVAT, which adds `attributes`, calls every mask a crowd.
        if annotation.get("iscrowd") in (1, "1") and "attributes" not in annotation:
            continue
        image_id, category_id = str(annotation["image_id"]), str(annotation["category_id"])
        if image_id not in pictures or category_id not in names:
            raise AttentionError(
                f"annotation number {position} has image_id {image_id} and category_id {category_id}; "
                "list both under images and categories"
            )
        picture, shape, box = pictures[image_id], annotation.get("segmentation"), annotation.get("bbox")
        shape = shape if shape and any(shape) else None
        if shape and not (box and any(box)):
            size = picture.stated_size if all(picture.stated_size) else picture.read().shape[:2]
            box = cv2.boundingRect(_mask(shape, size).astype(np.uint8))
        box = checked_box(box, f"bbox of annotation number {position},")
        marks[picture][checked_name(names[category_id])].append((box, shape))
    return {
        picture: [Labelled(name, picture, *map(list, zip(*own, strict=True))) for name, own in by_name.items()]
        for picture, by_name in marks.items()
    }


def _mask(shape: Any, size: tuple[int, ...]) -> Array:
    try:
        return shape_mask(shape, *size)
    except (KeyError, TypeError, ValueError, cv2.error) as error:
        raise AttentionError(
            f"a segmentation is neither polygons nor RLE ({error}); export the labels again"
        ) from error
