"""Labels in YOLO format: a text file for each picture, in shares of its sides."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.geometry import box_around
from attention_nodes.core.images import Array
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.labelled import Mark, PictureFile, located, read_text, refused_as
from attention_nodes.io.datasets.yolo_rows import Row, shares_in
from attention_nodes.io.pictures import PICTURE_SUFFIXES, in_counting_order, picture_size

NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels")  # of labelImg and Label Studio, CVAT, and Roboflow
_SPLITS = {"valid": "val", "validation": "val"}


def read_yolo(path: Path, splits: Sequence[str]) -> dict[PictureFile, list[Mark]]:
    """From a data.yaml, the first of the splits that it has; or from a list of names, every picture under it."""
    with about(str(path)):
        if path.name in NAME_LISTS:
            names, has_keypoints = numbered(read_text(path).rstrip().splitlines()), False
            beside = [path.absolute().parent.with_name(name) for name in ("images", "Images", "JPEGImages")]
            pictures = next(filter(None, map(_pictures_in, [path.parent, *beside])), [])
            pictures = pictures or [one for one in _pictures_in(path.absolute().parent.parent, "*") if label_file(one)]
        else:
            with refused_as("it is not a YOLO data file", "it needs `names` and `train`", yaml.YAMLError):
                document = yaml.load(read_text(path), yaml.BaseLoader)
                names, has_keypoints = numbered(document["names"]), "kpt_shape" in document
                pictures = _split(document, path, splits)
    rows = {picture: _rows(picture) for picture in pictures}
    shares = shares_in([row for own in rows.values() for row in own], has_keypoints)
    return {
        PictureFile(picture, (0, 0)): [_mark(row, shares[row], names, size) for row in own]
        for picture, own in rows.items()
        for size in [picture_size(picture) if own else (0, 0)]
    }


def numbered(names: Any) -> dict[int, Any]:
    """Classes' names, from a list, which counts from 0, or from a mapping."""
    if isinstance(names, str):
        raise TypeError("the names are one text and not a list")
    return {int(n): name for n, name in (names.items() if isinstance(names, dict) else enumerate(names))}


def _pictures_in(folder: Path, pattern: str = "**/*") -> list[Path]:
    files = (one for one in folder.glob(pattern) if one.suffix.lower() in PICTURE_SUFFIXES and one.name[0] != ".")
    return sorted(files, key=lambda one: (one.parent, in_counting_order(one)))


def _split(document: Any, path: Path, splits: Sequence[str]) -> list[Path]:
    """`path` is often a folder of the machine that it was made on, and Roboflow writes a ../ too many."""
    known = {_SPLITS.get(key.lower(), key.lower()): value for key, value in document.items() if value}
    lists = [key for key, value in known.items() if str(value).endswith(".txt")]  # CVAT's subsets have any name
    given, pictures = known[next((one for one in (*splits, *lists) if one in known), splits[0])], []
    roots = [path.parent / document.get("path", ""), path.parent]
    for name in [given] if isinstance(given, str) else given:
        parts = Path(name.replace("\\", "/")).parts
        tails = (root.joinpath(*parts[n:]) for n in range(len(parts) or 1) for root in roots)
        if (source := next((one for one in tails if one.exists()), None)) is None:
            raise AttentionError(f"it names {name}, which is missing; give the path from the data file's folder")
        if source.is_dir():
            pictures += _pictures_in(source)
        else:
            lines = map(str.strip, read_text(source).splitlines())
            pictures += [located(line, [source.parent, *roots]) for line in lines if line]
    return pictures


def label_file(picture: Path) -> Path | None:
    """In the folder of labels that mirrors that of the pictures; beside it; or below it, as a prediction is saved."""
    mirror = re.fullmatch("(.*)/(?:images|Images|JPEGImages)/(.*)", picture.absolute().as_posix())
    places = [Path(mirror[1], name, mirror[2]) for name in ("labels", "Labels")] if mirror else []
    places += [picture, picture.parent / "labels" / picture.name]
    return next((one.with_suffix(".txt") for one in places if one.with_suffix(".txt").is_file()), None)


def _rows(picture: Path) -> list[Row]:
    """A picture with no file of labels shows none of the objects."""
    if (file := label_file(picture)) is None:
        return []
    with about(str(file)):
        lines = enumerate(read_text(file).splitlines(), start=1)
    return [Row.of(line, f"{file}, line {number}") for number, line in lines if line.strip()]


def _mark(row: Row, shares: Array, names: Mapping[int, Any], size: tuple[int, int]) -> Mark:
    with about(row.place):
        if row.kind not in names:
            raise AttentionError(f"there is no class {row.kind}; the names count from 0, and there are {len(names)}")
        name, points = checked_name(names[row.kind]), shares * size
        mark = Mark.around(name, points) if len(points) > 2 else Mark(name, box_around(*points.ravel()))
        return mark._replace(box=checked_box(mark.box))
