"""Labelled tracks, and a detector's boxes, in the MOTChallenge format."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.geometry import Box
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.labelled import read_text


class TrackBox(NamedTuple):
    id: int
    name: str  # empty if the file names no classes
    box: Box
    counts: bool  # otherwise it is neither to be found nor wrong to find


def read_tracks(path: Path) -> dict[int, list[TrackBox]]:
    """By the frame's index from 0. A labels.txt beside the file, as CVAT writes it, names the classes."""
    tracks, names = defaultdict(list), []
    if (listing := path.with_name("labels.txt")).is_file() and listing != path:
        with about(str(listing)):
            names = list(map(checked_name, read_text(listing).rstrip().splitlines()))
    with about(str(path)):
        for place, frame, (track, *box), rest in _rows(path):
            with about(place):
                tracks[frame].append(_track_box(int(track), box, rest, names))
        if not tracks:
            raise AttentionError("it has no boxes; label at least one object")
    return dict(tracks)


def read_detections(path: Path) -> dict[int, list[tuple[Box, float]]]:
    """Boxes and scores, by the frame's index from 0. A file with no scores, or with -1 for all, is certain."""
    found = defaultdict(list)
    with about(str(path)):
        rows = list(_rows(path))
    has_scores = any(rest and rest[0] != -1 for *_, rest in rows)
    for _, frame, (_, *box), rest in rows:
        found[frame].append((Box(*box), rest[0] if rest and has_scores else 1.0))
    return dict(found)


def _rows(path: Path) -> Iterator[tuple[str, int, list[float], list[float]]]:
    """Each line's name, its frame from 0, its id and box, and the numbers after them."""
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line := line.strip(",; \t"):
            # Where something else parts the cells, a comma is a spreadsheet's decimal mark.
            delimiter = ";" if ";" in line else "\t" if re.search(r"[^,]\t", line) else "," if "," in line else " "
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                numbers = (float(one if delimiter == "," else one.replace(",", ".")) for one in cells)
                frame, track, x, y, width, height, *rest = numbers
                row = f"line {number}", int(frame) - 1, [int(track), x, y, width, height], rest
            except (ValueError, OverflowError, csv.Error):
                raise AttentionError(
                    f"line {number}: give frame, id, left, top, width and height as numbers, with no header"
                ) from None
            if frame < 1:
                raise AttentionError(f"line {number}: its frame is {frame:g}; frames count from 1 in this format")
            yield row


def _track_box(track: int, box: list[float], rest: list[float], names: list[str]) -> TrackBox:
    counts, kind, visible = [*rest, 1, 1, 1][:3] if len(rest) < 4 else (rest[0], 1, 1)  # then a place follows
    if names and not 1 <= kind <= len(names):
        raise AttentionError(f"there is no class {kind:g}; labels.txt has {len(names)}, which count from 1")
    return TrackBox(track, names[int(kind) - 1] if names else "", checked_box(tuple(box)), bool(counts and visible))
