"""Writing pictures with a model's boxes as a COCO or a YOLO data set."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from attention_nodes.core.geometry import Box, centre

_NOTICE = (
    "Model-labelled by task_attention. Check the boxes, and look for objects without one, before you rely on them."
)


class LabelledFrame(NamedTuple):
    picture: Path
    name: str  # for its files, with no suffix
    size: Sequence[int]  # width and height
    marks: Sequence[tuple[str, Box, float]]  # each with its score


def written_paths(path: Path) -> list[Path]:
    """COCO for a name that ends in .json, and otherwise YOLO."""
    if path.suffix.lower() == ".json":
        return [path, path.with_name(f"{path.stem}_images")]
    if _is_yaml(path):
        return [path, path.with_name("images"), path.with_name("labels")]
    return [path, *(written_paths(path / "data.yaml") if path.is_dir() else ())]


def is_free(path: Path) -> bool:
    """Whether one of `written_paths` that exists is empty, and is a file or a folder as its name says."""
    if path.suffix.lower() == ".json" or _is_yaml(path):
        return path.is_file() and not path.stat().st_size
    return path.is_dir() and not any(path.iterdir())


def write_labels(path: Path, frames: Sequence[LabelledFrame]) -> None:
    names = sorted({name for frame in frames for name, _, _ in frame.marks})
    if path.suffix.lower() == ".json":
        _write_coco(path, frames, names)
    else:
        _write_yolo(path if _is_yaml(path) else path / "data.yaml", frames, names)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _copy_pictures(frames: Sequence[LabelledFrame], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for frame in frames:
        shutil.copyfile(frame.picture, folder / f"{frame.name}.jpg")


def _write_coco(path: Path, frames: Sequence[LabelledFrame], names: list[str]) -> None:
    _copy_pictures(frames, folder := written_paths(path)[1])
    images, annotations = [], list[dict[str, Any]]()
    for number, (_, name, (width, height), marks) in enumerate(frames, start=1):
        images.append({"id": number, "file_name": f"{folder.name}/{name}.jpg", "width": width, "height": height})
        for label, box, score in marks:
            own = {"id": len(annotations) + 1, "image_id": number, "category_id": names.index(label) + 1}
            extent = {"bbox": [round(value, 1) for value in box], "area": round(box.width * box.height, 1)}
            annotations.append({**own, **extent, "segmentation": [], "iscrowd": 0, "score": round(score, 3)})
    categories = [{"id": number, "name": name} for number, name in enumerate(names, start=1)]
    document = {
        "info": {"description": _NOTICE},
        "images": images,
        "categories": categories,
        "annotations": annotations,
    }
    path.write_text(json.dumps(document) + "\n")


def _write_yolo(path: Path, frames: Sequence[LabelledFrame], names: list[str]) -> None:
    _copy_pictures(frames, path.with_name("images"))
    (folder := path.with_name("labels")).mkdir(exist_ok=True)
    for _, name, (width, height), marks in frames:
        with (folder / f"{name}.txt").open("w") as file:
            for label, box, _ in marks:
                shares = (
                    value / whole for value, whole in zip((*centre(box), *box[2:]), (width, height) * 2, strict=True)
                )
                print(names.index(label), *(f"{share:.6f}" for share in shares), file=file)
    document = {"train": "images", "val": "images", "names": dict(enumerate(names))}  # CVAT takes a key for a subset
    path.write_text(f"# {_NOTICE}\n{yaml.safe_dump(document, allow_unicode=True, sort_keys=False)}", encoding="utf-8")
