"""Labelled tracks, and a detector's boxes, in the MOTChallenge format."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.geometry import Box
from attention_nodes.core.task import checked_box, checked_name
from attention_nodes.io.datasets.labelled import read_text
from attention_nodes.io.datasets.number_table import read_table

_FORM = "give frame, id, left, top, width and height, in that order"
_HEADING = ("frame", "id|track", r"left|^\W*(bb\w*_)?x_?(1|min)?\W*$", "top|y", "w", "h")  # not middles or corners


class TrackBox(NamedTuple):
    id: int  # below 0 for a box that belongs to no track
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
    heading, rows = read_table(read_text(path))
    if len(heading) >= len(_HEADING) and not all(map(re.search, _HEADING, map(str.lower, heading))):
        raise AttentionError(f"its columns are {', '.join(heading[:6])}; {_FORM}")
    for number, values in rows:
        if len(values) < len(_HEADING) or not (values[0].is_integer() and values[1].is_integer()):
            raise AttentionError(f"line {number}: {_FORM}")
        if (frame := int(values[0])) < 1:
            raise AttentionError(f"line {number}: its frame is {frame}; frames count from 1 in this format")
        yield f"line {number}", frame - 1, values[1:6], values[6:]


def _track_box(track: int, box: list[float], rest: list[float], names: list[str]) -> TrackBox:
    """A box counts whatever its visibility, as in TrackEval. CVAT writes 0 for any that is partly occluded."""
    counts, kind = [*rest, 1, 1][:2] if len(rest) < 4 else (rest[0], 1)  # then a place follows
    if names and kind != -1 and not 1 <= kind <= len(names):
        raise AttentionError(f"there is no class {kind:g}; labels.txt has {len(names)}, which count from 1")
    return TrackBox(track, names[int(kind) - 1] if names and kind != -1 else "", checked_box(tuple(box)), bool(counts))
