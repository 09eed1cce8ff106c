"""What an MP4 or QuickTime file's headers say, where OpenCV does not tell or its versions disagree."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple


class Turn(NamedTuple):
    """How to show a frame: mirrored from left to right, or not, and then turned clockwise."""

    quarters: int = 0
    is_mirrored: bool = False


class Movie(NamedTuple):
    seconds: float | None  # as it plays. Trimming without re-encoding leaves frames that are never shown.
    turn: Turn
    has_index: bool  # which is written last


def read_movie(path: Path) -> Movie | None:
    """None for another kind of file."""
    seconds, turns, kinds = None, list[Turn](), set[bytes]()
    with path.open("rb") as file, suppress(struct.error, OSError, ValueError):
        for kind in _boxes(file):
            kinds.add(kind)
            if kind == b"mvhd":
                per_second, duration = _fields(file, ">8xII", ">16xIQ")
                seconds = duration / per_second if per_second and duration else None
            elif kind == b"tkhd":
                a, b, c, d, width = _fields(file, ">36xii4xii16xI", ">48xii4xii16xI")
                is_mirrored = a * d < b * c
                quarters = (0 if d > 0 else 2) if abs(d) >= abs(c) and d else (1 if c < 0 else 3) if c else 0
                turns += [Turn(quarters, is_mirrored)] * bool(width)  # sound has no width
    return Movie(seconds, next(iter(turns), Turn()), b"moov" in kinds) if kinds & {b"ftyp", b"moov"} else None


def _boxes(file: BinaryIO) -> Iterator[bytes]:
    """Each box's kind, with the file at its content. Those inside the movie and its tracks are included."""
    while True:
        start, (size, kind) = file.tell(), struct.unpack(">I4s", file.read(8))
        size = struct.unpack(">Q", file.read(8))[0] if size == 1 else size
        if size < 8 or not kind.isalnum():
            return
        yield kind
        if kind not in (b"moov", b"trak"):
            file.seek(start + size)


def _fields(file: BinaryIO, *layouts: str) -> tuple[int, ...]:
    """By the box's version."""
    layout = layouts[file.read(4)[:1] == b"\1"]
    return struct.unpack(layout, file.read(struct.calcsize(layout)))
