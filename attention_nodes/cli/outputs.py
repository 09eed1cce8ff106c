"""No output may replace an input, or a file that is not of its own kind. docs/formats.md has the rules.

An output's kind is the command and option that write it, such as "run --events".
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO

import cv2

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.datasets.export import is_free
from attention_nodes.io.pictures import WRITABLE_SUFFIXES
from attention_nodes.io.recordings.outputs import VIDEO_FORMATS, VIDEO_MARK

# How a file of each kind begins. Parsing would refuse one that a kill has cut short.
_BEGINNINGS = {
    "run --jsonl": rb'\{("input": ".*?", )?"stamp": [^,]+, "frame": \d+, "fixations": \[',
    "run --events": rb'\{"input": ".*?", "label": ".*?", "id": \d+, "instance": .*?, "start": ',
    "run --report": rb'<!doctype html><html lang="en"><meta charset="utf-8">.*?<title>What was found</title><style>',
    "evaluate --json": rb'\{\n "all": \{[^}]*"f1": [^}]*\},\n "objects": \{',
    "prepare --weights": rb"(?s)PK\x03\x04.{26}(model\.onnx|vocab\.json|merges\.txt)",
}
# Nothing in a picture or a video tells ours from a user's, so ours end in a mark.
_PICTURE_MARKS = {
    kind: f"\nwritten by attention {kind}\n".encode()
    for kind in (
        "evaluate --sheet",
        "evaluate --curve",
        "annotate --output",
        "where-is --thumbnails",
        "where-to-look --plan",
    )
}
_MARKS = {**_PICTURE_MARKS, "run --video": VIDEO_MARK}
_SUFFIXES = {**dict.fromkeys(_PICTURE_MARKS, WRITABLE_SUFFIXES), "run --video": tuple(VIDEO_FORMATS)}
_BEGINNING_BYTES = 1 << 16


def check_outputs(
    outputs: Mapping[str, Path | list[Path] | None], inputs: Iterable[Path | None] = (), memory: Path | None = None
) -> None:
    """`outputs` are by kind. An input that cannot pass for an output, and is never empty, need not be listed."""
    taken = {_identity(one): "is an input" for one in inputs if one}
    for kind, given in outputs.items():
        for path in given if isinstance(given, list) else filter(None, [given]):
            if memory and is_inside(path, memory.expanduser()):
                raise AttentionError(f"{path} is inside the memory folder, which is only read; write it elsewhere")
            if cause := taken.get(_identity(path)) or _fault(kind, path):
                raise AttentionError(f"{path} {cause}; give {kind.split()[1]} another name")
            if not (path.parent.is_dir() and _real(path).parent.is_dir()):
                raise AttentionError(f"the folder of {path} does not exist; make it first")
            if path.is_file() or not is_stream(path):
                taken[_identity(path)] = f"is also written by {kind.split()[1]}"


def _fault(kind: str, path: Path) -> str:
    if kind in _SUFFIXES and path.suffix.lower() not in _SUFFIXES[kind]:
        return f"is not in a format that can be written (end it in {', '.join(_SUFFIXES[kind])})"
    if kind == "run --bag":
        return "exists, and a bag is never overwritten" * os.path.lexists(path)
    if not path.exists():
        return ""
    if kind == "run --labels-out":  # they may have been corrected since they were written
        return "exists, and labels are never overwritten" * (not is_free(path))
    if is_stream(path) or (path.is_file() and _is_empty_or_own(kind, path)):
        return ""
    return f"exists and was not written by `attention {kind}`, so it is kept"


def _is_empty_or_own(kind: str, path: Path) -> bool:
    with path.open("rb") as file:
        if kind in _MARKS:
            file.seek(max(path.stat().st_size - len(_MARKS[kind]), 0))
            return file.read() in (b"", _MARKS[kind])
        return not (beginning := file.read(_BEGINNING_BYTES)) or bool(re.match(_BEGINNINGS[kind], beginning))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a circle of links before Python 3.13


def _identity(path: Path) -> object:
    """The same for all names of a file, whether it exists yet or not."""
    try:
        return (status := path.stat()).st_dev, status.st_ino
    except FileNotFoundError:
        return _real(path)


def is_inside(path: Path, folder: Path) -> bool:
    return _real(path).is_relative_to(_real(folder))


def is_stream(path: Path) -> bool:
    """/dev/stdout is one even if the shell has pointed it at a file."""
    return path.is_char_device() or path.is_fifo() or bool(re.match(r"/dev/(std|fd/)|/proc/self/fd/", str(path)))


def tell(*notes: str) -> None:
    for note in notes:
        print(f"attention: {note}", file=sys.stderr)


def open_text(path: Path) -> TextIO:
    """Emptying a stream would undo the shell's `>>`."""
    return path.open("a" if is_stream(path) else "w", encoding="utf-8", errors="backslashreplace")


def write_picture(kind: str, path: Path, picture: Array | bytes) -> None:
    """Decoders stop at the picture's end, before the mark."""
    content = picture if isinstance(picture, bytes) else cv2.imencode(path.suffix, picture)[1].tobytes()
    path.write_bytes(content + _PICTURE_MARKS[kind])
