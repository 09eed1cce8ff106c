"""The memory folder. docs/memory.md describes its format.

Pictures are written first and never changed. Replacing the index is the one step that makes a change count.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from filelock import FileLock

from attention_nodes.biasing.examples import Teaching
from attention_nodes.errors import AttentionError, Code
from attention_nodes.files import write_atomically
from attention_nodes.geometry import Box
from attention_nodes.images import Array
from attention_nodes.memory.experience import Experience
from attention_nodes.task import Keyword, Region, Task, checked_box, checked_keywords, checked_name, checked_region

FORMAT = 1
_INDEX, _TASK, _EXPERIENCE, _PICTURES = "memory.json", "task.json", "experience.json", "pictures"
_LOCK_WAIT_S = 30
_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class Example:
    id: int
    name: str
    picture: str
    boxes: tuple[Box, ...]
    mask: str | None
    parent: str
    instance: str


@dataclass(frozen=True)
class _Index:
    next_id: int = 1
    examples: tuple[Example, ...] = ()


def _digest_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:32]}.png"


def _picture_name(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{32}\.png", name):
        raise ValueError(f"{name!r} is not a picture's name")
    return name


def _parse_index(document: Any) -> _Index:
    examples = tuple(
        Example(
            id=int(entry["id"]),
            name=checked_name(entry["name"]),
            picture=_picture_name(entry["picture"]),
            boxes=(checked_box(entry["boxes"][0]), *map(checked_box, entry["boxes"][1:])),
            mask=entry["mask"] and _picture_name(entry["mask"]),
            parent=entry["parent"] and checked_name(entry["parent"]),
            instance=entry["instance"] and checked_name(entry["instance"]),
        )
        for entry in document["examples"]
    )
    return _Index(int(document["next_id"]), examples)


def _parse_task(document: Any) -> Task:
    keywords = checked_keywords(Keyword(**entry) for entry in document["keywords"])
    region = Region(Box(*map(float, document["region"]["box"])), document["region"]["name"])
    return Task(int(document["id"]), keywords, checked_region(region))


class Store:
    """Taught examples, in a folder or, with none, in this process. Opening and reading write nothing."""

    def __init__(self, folder: Path | None) -> None:
        if folder and folder.exists() and not folder.is_dir():
            raise AttentionError(f"the memory {folder} is a file; name a folder", Code.STORAGE_ERROR)
        self.folder = folder
        self._unsaved: dict[str, bytes] = {}
        self._index = self._read(_INDEX, _parse_index, _Index())

    @property
    def examples(self) -> tuple[Example, ...]:
        return self._index.examples

    def add(self, teaching: Teaching) -> Example:
        """Teaching the same thing again returns the example that is already there."""
        with self._changing():
            mask = None if teaching.mask is None else self._save_picture(teaching.mask)
            picture, labels = self._save_picture(teaching.image), (teaching.parent, teaching.instance)
            new = Example(self._index.next_id, teaching.name, picture, teaching.boxes, mask, *labels)
            same = next((old for old in self.examples if replace(old, id=new.id) == new), None)
            if same is None:
                self._commit(_Index(new.id + 1, (*self.examples, new)))
            return same or new

    def remove(self, unwanted: Callable[[Example], bool]) -> int:
        with self._changing():
            before = self.examples
            self._commit(replace(self._index, examples=tuple(old for old in before if not unwanted(old))))
            for name in _pictures_of(before) - _pictures_of(self.examples):
                self._unsaved.pop(name, None)
                if self.folder:
                    (self.folder / _PICTURES / name).unlink(missing_ok=True)
            return len(before) - len(self.examples)

    def picture(self, name: str) -> Array:
        path = (self.folder or Path()) / _PICTURES / name
        try:
            content = path.read_bytes() if self.folder else self._unsaved[name]
        except OSError:
            content = b""
        if _digest_name(content) != name:
            users = ", ".join(f"{old.id} of {old.name!r}" for old in self.examples if name in (old.picture, old.mask))
            raise AttentionError(
                f"{path} is missing or damaged; restore it from a backup, or forget example {users}", Code.STORAGE_ERROR
            )
        return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))

    def kept_task(self) -> Task:
        return self._read(_TASK, _parse_task, Task())

    def keep_task(self, task: Task) -> None:
        with self._changing():
            self._write(_TASK, {key: asdict(task)[key] for key in ("id", "keywords", "region")})

    def kept_experience(self) -> Experience:
        return self._read(_EXPERIENCE, Experience.from_document, Experience())

    def keep_experience(self, text: str) -> None:
        with self._changing():
            self._write(_EXPERIENCE, json.loads(text), indent=None)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        if self.folder is None:
            yield
            return
        try:
            (self.folder / _PICTURES).mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock", timeout=_LOCK_WAIT_S):
                self._index = self._read(_INDEX, _parse_index, _Index())  # another process may have written since
                yield
        except OSError as error:
            raise AttentionError(
                f"the memory folder {self.folder} cannot be written ({error}); check its free space and permissions. "
                "What it held is intact",
                Code.STORAGE_ERROR,
            ) from error

    def _save_picture(self, image: Array) -> str:
        content = cv2.imencode(".png", image)[1].tobytes()
        name = _digest_name(content)
        if self.folder:
            write_atomically(self.folder / _PICTURES / name, content)
        else:
            self._unsaved[name] = content
        return name

    def _commit(self, index: _Index) -> None:
        self._write(_INDEX, asdict(index))
        self._index = index

    def _write(self, name: str, document: dict[str, Any], indent: int | None = 1) -> None:
        if self.folder:
            text = json.dumps({"format": FORMAT, **document}, ensure_ascii=False, indent=indent)
            write_atomically(self.folder / name, f"{text}\n".encode())

    def _read(self, name: str, parse: Callable[[Any], _Parsed], empty: _Parsed) -> _Parsed:
        if self.folder is None:
            return empty
        path = self.folder / name
        try:
            document = json.loads(path.read_bytes())
            if (version := document["format"]) == FORMAT:
                return parse(document)
        except (FileNotFoundError, NotADirectoryError):
            return empty
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise AttentionError(
                f"{path} cannot be read ({type(error).__name__}: {error}); restore it from a backup",
                Code.STORAGE_ERROR,
            ) from error
        raise AttentionError(
            f"{path} has format {version!r} and this release reads format {FORMAT}; upgrade task_attention",
            Code.STORAGE_ERROR,
        )


def _pictures_of(examples: tuple[Example, ...]) -> set[str]:
    return {name for example in examples for name in (example.picture, example.mask) if name}
