"""Boxes from a COCO file."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_nodes.errors import AttentionError
from attention_nodes.geometry import Box
from attention_nodes.task import checked_box, checked_name


@dataclass(frozen=True)
class Labelled:
    name: str
    picture: Path
    boxes: list[Box]


def read_coco(path: Path, shots: int | None = None) -> list[Labelled]:
    """Each object in each picture, or in only the first `shots` pictures that show it."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise AttentionError(f"{path} cannot be read ({error.strerror}); check the path") from error
    except ValueError as error:
        raise AttentionError(f"{path} is not JSON ({error}); export the labels as COCO again") from error
    try:
        found = _labelled(document, path.parent)
    except AttentionError as error:
        raise AttentionError(f"{path}: {error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise AttentionError(
            f"{path} is not a COCO file ({cause}); it needs images, categories, and annotations with a bbox"
        ) from error
    if not found:
        raise AttentionError(f"{path} has no boxes; label at least one object")

    shown: Counter[str] = Counter()
    chosen = []
    for one in found:
        shown[one.name] += 1
        if shots is None or shown[one.name] <= shots:
            if not one.picture.is_file():
                raise AttentionError(f"{path} names {one.picture}, which is missing; file_name is relative to the file")
            chosen.append(one)
    return chosen


def _labelled(document: Any, folder: Path) -> list[Labelled]:
    names = {str(category["id"]): category["name"] for category in document["categories"]}
    pictures = {str(image["id"]): folder / image["file_name"].replace("\\", "/") for image in document["images"]}
    boxes: dict[str, dict[str, list[Box]]] = {image_id: defaultdict(list) for image_id in pictures}
    for position, annotation in enumerate(document["annotations"], start=1):
        if annotation.get("iscrowd") in (1, "1"):  # one box around many is an example of none
            continue
        image_id, category_id = str(annotation["image_id"]), str(annotation["category_id"])
        if image_id not in pictures or category_id not in names:
            raise AttentionError(
                f"annotation number {position} has image_id {image_id} and category_id {category_id}; "
                "list both under images and categories"
            )
        box = checked_box(annotation["bbox"], f"bbox of annotation number {position},")
        boxes[image_id][checked_name(names[category_id])].append(box)
    return [Labelled(name, pictures[key], own) for key, by_name in boxes.items() for name, own in by_name.items()]
