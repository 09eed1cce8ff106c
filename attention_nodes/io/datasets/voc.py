"""Labels in Pascal VOC format: an XML file for each picture."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from attention_nodes.core.errors import about
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.labelled import Mark, PictureFile, located, refused_as
from attention_nodes.io.pictures import PICTURE_SUFFIXES


def read_voc(files: Iterable[Path]) -> dict[PictureFile, list[Mark]]:
    marks: dict[PictureFile, list[Mark]] = {}
    for file in files:
        with about(str(file)), refused_as("it is not a Pascal VOC file", "export the labels again", ParseError):
            root = parse(file).getroot()
            marks.setdefault(_picture(root, file), []).extend(map(_mark, root.findall("object")))
    return marks


def _picture(root: Element, file: Path) -> PictureFile:
    """By the name that it states; or else by its own, since pictures are often renamed together with their labels."""
    if root.tag != "annotation":
        raise ValueError(f"it starts with <{root.tag}> and not <annotation>")
    above = file.absolute().parent.parent
    places = [file.parent, above / "JPEGImages", above / "images", above]
    suffixes = [*PICTURE_SUFFIXES, *map(str.upper, PICTURE_SUFFIXES)]
    names = [(root.findtext("filename") or "").strip() or file.stem, *(file.stem + suffix for suffix in suffixes)]
    path = next((one for name in names if (one := located(name, places)).is_file()), file.parent / names[0])
    height, width = (int(float(root.findtext(f"size/{side}") or 0)) for side in ("height", "width"))
    return PictureFile(path, (height, width))


def _mark(element: Element) -> Mark:
    """The corners are pixels that count from 1, and both belong to the box."""
    corners = (element.findtext(f"bndbox/{name}") or f"no {name}" for name in ("xmin", "ymin", "xmax", "ymax"))
    left, top, right, bottom = map(float, corners)
    mark = Mark(
        checked_name(element.findtext("name")), checked_box((left - 1, top - 1, right - left + 1, bottom - top + 1))
    )
    return mark.turned(float(element.findtext("attributes/attribute[name='rotation']/value") or 0))
