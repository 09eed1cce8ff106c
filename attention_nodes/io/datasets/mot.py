"""Labelled tracks in the MOTChallenge format."""

from __future__ import annotations

import re
from collections import defaultdict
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
        for number, line in enumerate(read_text(path).splitlines(), start=1):
            if line := line.replace('"', "").strip(",; \t"):
                row = re.split(r"\s*[,;]\s*|\s+", line)
                with about(f"line {number}"):
                    frame, one = _parsed(row, names)
                tracks[frame - 1].append(one)
        if not tracks:
            raise AttentionError("it has no boxes; label at least one object")
    return dict(tracks)


def _parsed(row: list[str], names: list[str]) -> tuple[int, TrackBox]:
    try:
        frame, track, x, y, width, height, *rest = map(float, row)
        counts, kind, visible = [*rest, 1, 1, 1][:3] if len(rest) < 4 else (rest[0], 1, 1)  # then a place follows
        numbers = int(frame), int(track), int(kind)
    except (ValueError, OverflowError):
        raise AttentionError("give frame, id, left, top, width and height as numbers, with no header") from None
    if frame < 1:
        raise AttentionError(f"its frame is {frame:g}; frames count from 1 in this format")
    if names and not 1 <= kind <= len(names):
        raise AttentionError(f"there is no class {kind:g}; labels.txt has {len(names)}, which count from 1")
    name = names[numbers[2] - 1] if names else ""
    return numbers[0], TrackBox(numbers[1], name, checked_box((x, y, width, height)), bool(counts and visible))
