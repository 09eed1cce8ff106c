"""Labelled pictures, in whichever format the user names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.datasets.coco import read_coco
from attention_nodes.io.datasets.labelled import Labelled, Mark, PictureFile
from attention_nodes.io.datasets.voc import read_voc
from attention_nodes.io.datasets.yolo import NAME_LISTS, read_yolo
from attention_nodes.io.pictures import in_counting_order

TO_TEACH, _TO_EVALUATE = ("train", "val", "test"), ("val", "test", "train")


def read_examples(path: Path, shots: int | None = None) -> list[Labelled]:
    """Each object in each picture, or in only the first `shots` pictures that show it."""
    if not (found := [one for objects in read_scenes(path, TO_TEACH).values() for one in objects]):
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


def read_scenes(path: Path, splits: Sequence[str] = _TO_EVALUATE) -> dict[PictureFile, list[Labelled]]:
    """Every picture with the objects in it, if any."""
    return {
        picture: [
            Labelled(name, picture, [one.box for one in own], [one.shape for one in own])
            for name in dict.fromkeys(mark.name for mark in marks)
            for own in [[one for one in marks if one.name == name]]
        ]
        for picture, marks in _marks(path, splits).items()
    }


def _marks(path: Path, splits: Sequence[str]) -> dict[PictureFile, list[Mark]]:
    if path.is_dir():
        usual = (path / name for name in ("data.yaml", "dataset.yaml", *NAME_LISTS, "labels/classes.txt"))
        indexes = chain(usual, sorted(path.glob("*.y*ml")))
        files = [one for folder in (path, path / "Annotations") for one in folder.glob("[!.]*.[xX][mM][lL]")]
        if files:
            return read_voc(sorted(files, key=in_counting_order))
        if (index := next((one for one in indexes if one.is_file()), None)) is None:
            raise AttentionError(f"{path} has no VOC files, data.yaml or classes.txt; for COCO, name the JSON file")
        path = index
    if path.suffix.lower() in (".yaml", ".yml") or path.name in NAME_LISTS:
        return read_yolo(path, splits)
    return read_voc([path]) if path.suffix.lower() == ".xml" else read_coco(path)
