"""Labels in COCO format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.labelled import Mark, PictureFile, checked_mask, located, refused_as
from attention_nodes.io.pictures import picture_size


def read_coco(path: Path) -> dict[PictureFile, list[Mark]]:
    try:
        with refused_as(f"{path} is not JSON", "give COCO, YOLO or VOC labels"):
            document = json.loads(path.read_bytes())
    except OSError as error:
        raise AttentionError(f"{path} cannot be read ({error.strerror}); check the path") from error
    needs = "it needs images, categories, and annotations with a bbox"
    with refused_as(f"{path} is not a COCO file", needs), about(str(path)):
        return _scenes(document, path)


def _picture(entry: Any, labels: Path) -> PictureFile:
    """Beside the file, or where COCO itself and CVAT put it."""
    subset, above = labels.stem.partition("_")[2], labels.absolute().parent.parent
    places = [labels.parent, labels.parent / "images", above / "images", above / "images" / subset, above / subset]
    return PictureFile(
        located(entry["file_name"], places), (int(entry.get("height") or 0), int(entry.get("width") or 0))
    )


def _scenes(document: Any, path: Path) -> dict[PictureFile, list[Mark]]:
    names = {str(category["id"]): category["name"] for category in document["categories"]}
    pictures = {str(image["id"]): _picture(image, path) for image in document["images"]}
    marks: dict[PictureFile, list[Mark]] = {one: [] for one in pictures.values()}
    by_label_studio = isinstance(info := document.get("info"), dict) and info.get("contributor") == "Label Studio"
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
            box = cv2.boundingRect(checked_mask(shape, size).astype(np.uint8))
        box = checked_box(box, f"bbox of annotation number {position},")
        mark, extras = Mark(checked_name(names[category_id]), box, shape), annotation.get("attributes")
        marks[picture].append(mark.turned(float(extras.get("rotation") or 0)) if isinstance(extras, dict) else mark)
    return dict(_as_labelled(picture, own, by_label_studio) for picture, own in marks.items())


def _as_labelled(picture: PictureFile, marks: list[Mark], by_label_studio: bool) -> tuple[PictureFile, list[Mark]]:
    """Label Studio shows a photograph upright, but states its size as it is stored, and scales polygons by that."""
    height, width = picture.stated_size
    overflows = any(x + across > width + 1 or y + down > height + 1 for _, (x, y, across, down), _ in marks)
    if not (width and (by_label_studio or overflows) and picture.path.is_file()):
        return picture, marks
    if picture_size(picture.path) != (height, width):
        return picture, marks
    stretch = np.array([height / width, width / height])
    return PictureFile(picture.path, (width, height)), [
        Mark.around(one.name, np.reshape(one.shape[0], (-1, 2)) * stretch)
        if by_label_studio and isinstance(one.shape, list)
        else one
        for one in marks
    ]
