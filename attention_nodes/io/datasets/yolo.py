"""Labels in YOLO format: a text file for each picture, in shares of its sides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.geometry import box_around
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.labelled import Mark, PictureFile, located, read_text, refused_as
from attention_nodes.io.pictures import PICTURE_SUFFIXES, in_counting_order, picture_size

NAME_LISTS = ("classes.txt", "obj.names")  # of labelImg and Label Studio, and of Darknet and CVAT
_SLACK = 0.5  # by which a share may lie outside the picture


def read_yolo(path: Path, splits: Sequence[str]) -> dict[PictureFile, list[Mark]]:
    """From a data.yaml, the first of the splits that it has; or from a list of names, every picture under it."""
    with about(str(path)):
        if path.name in NAME_LISTS:
            names, has_keypoints = numbered(read_text(path).rstrip().splitlines()), False
            beside = path.absolute().parent.with_name("images")
            pictures = _pictures_in(path.parent) or _pictures_in(beside)
        else:
            with refused_as("it is not a YOLO data file", "it needs `names` and `train`", yaml.YAMLError):
                document = yaml.load(read_text(path), yaml.BaseLoader)
                names, has_keypoints = numbered(document["names"]), "kpt_shape" in document
                pictures = _split(document, path, splits)
    return {PictureFile(one, (0, 0)): _marks(one, names, has_keypoints) for one in pictures}


def numbered(names: Any) -> dict[int, Any]:
    """Classes' names, from a list, which counts from 0, or from a mapping."""
    if isinstance(names, str):
        raise TypeError("the names are one text and not a list")
    return {int(n): name for n, name in (names.items() if isinstance(names, dict) else enumerate(names))}


def _pictures_in(folder: Path) -> list[Path]:
    files = (one for one in folder.rglob("*") if one.suffix.lower() in PICTURE_SUFFIXES and one.name[0] != ".")
    return sorted(files, key=lambda one: (one.parent, in_counting_order(one)))


def _split(document: Any, path: Path, splits: Sequence[str]) -> list[Path]:
    """`path` is often a folder of the machine that it was made on, and Roboflow writes a ../ too many."""
    given, pictures = document[next((one for one in splits if document.get(one)), splits[0])], []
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
    before, images, after = picture.absolute().as_posix().rpartition("/images/")
    places = [Path(f"{before}/labels/{after}")] * bool(images) + [picture]
    return next((one.with_suffix(".txt") for one in places if one.with_suffix(".txt").is_file()), None)


def _marks(picture: Path, names: Mapping[int, Any], has_keypoints: bool) -> list[Mark]:
    """A picture with no file of labels shows none of the objects."""
    if (file := label_file(picture)) is None:
        return []
    with about(str(file)):
        rows = map(str.split, read_text(file).splitlines())
    marks, size = [], picture_size(picture)
    for number, row in enumerate(rows, start=1):
        if row:
            with about(f"{file}, line {number}"):
                marks.append(_mark(row[:5] if has_keypoints else row, names, size))
    return marks


def _mark(row: list[str], names: Mapping[int, Any], size: tuple[int, int]) -> Mark:
    """A class, and then a box's middle and size, or a polygon's corners. A confidence may follow."""
    try:
        name, shares = names[int(float(row[0]))], np.array(row[1 : 1 + (len(row) - 1) // 2 * 2], float).reshape(-1, 2)
    except KeyError:
        raise AttentionError(
            f"there is no class {row[0]}; the names count from 0, and there are {len(names)}"
        ) from None
    except (ValueError, OverflowError):
        shares = np.zeros((0, 2))
    if len(shares) < 2 or not (np.abs(shares - 0.5) <= 0.5 + _SLACK).all():
        raise AttentionError("give a class's number, and then x, y, width and height as shares of the picture's sides")
    name, points = checked_name(name), shares * size
    mark = Mark.around(name, points) if len(points) > 2 else Mark(name, box_around(*points.ravel()))
    return mark._replace(box=checked_box(mark.box))
