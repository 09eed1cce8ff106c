"""The files of a memory folder: JSON indexes, and pictures and models that are named by their content."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import cv2
from filelock import FileLock, Timeout

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.files import write_atomically
from attention_nodes.core.images import Array

FORMAT = 1
_SHELVES = {".png": "pictures", ".npz": "models"}
_LOCK_WAIT_S = 30
_Parsed = TypeVar("_Parsed")


def file_name(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{32}\.(png|npz)", name):
        raise ValueError(f"{name!r} is not the name of a picture or a model")
    return name


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Folder:
    """With no path, files live in this process and indexes nowhere. Opening and reading write nothing."""

    def __init__(self, path: Path | None) -> None:
        if path and path.exists() and not path.is_dir():
            raise AttentionError(f"the memory {path} is a file; name a folder", Code.STORAGE_ERROR)
        self.path = path
        self._unsaved: dict[str, bytes] = {}

    def path_of(self, name: str) -> Path:
        return (self.path or Path()) / _SHELVES[name[-4:]] / name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Every change happens inside this."""
        if self.path is None:
            yield
            return
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".lock", timeout=_LOCK_WAIT_S):
                yield
        except Timeout as error:
            raise AttentionError(
                f"another process has held {self.path} for {_LOCK_WAIT_S} s; try again when it has finished",
                Code.STORAGE_ERROR,
            ) from error
        except OSError as error:
            raise AttentionError(
                f"the memory folder {self.path} cannot be written ({error}); check its free space and permissions. "
                "What it held is intact",
                Code.STORAGE_ERROR,
            ) from error

    def claim(self) -> bool:
        """False if another running system has the folder. The claim ends with the process."""
        assert self.path
        self._claim = FileLock(self.path / ".running", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._claim.acquire()
        except OSError as error:  # a folder that cannot be written is reported when something is to be stored
            return not isinstance(error, Timeout)
        return True

    def save(self, content: bytes, suffix: str) -> str:
        name = _digest(content) + suffix
        if self.path:
            self.path_of(name).parent.mkdir(exist_ok=True)
            write_atomically(self.path_of(name), content)
        else:
            self._unsaved[name] = content
        return name

    def save_picture(self, image: Array) -> str:
        return self.save(cv2.imencode(".png", image)[1].tobytes(), ".png")

    def load(self, name: str) -> bytes | None:
        """None if it is missing or damaged."""
        try:
            content = self.path_of(name).read_bytes() if self.path else self._unsaved[name]
        except OSError:
            return None
        return content if name.startswith(_digest(content)) else None

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            self._unsaved.pop(name, None)
            if self.path:
                self.path_of(name).unlink(missing_ok=True)

    def write(self, name: str, document: dict[str, Any], indent: int | None = 1) -> None:
        if self.path:
            text = json.dumps({"format": FORMAT, **document}, ensure_ascii=False, indent=indent)
            write_atomically(self.path / name, f"{text}\n".encode())

    def read(self, name: str, parse: Callable[[Any], _Parsed], empty: _Parsed) -> _Parsed:
        if self.path is None:
            return empty
        path = self.path / name
        try:
            document = json.loads(path.read_bytes())
            if (version := document["format"]) == FORMAT:
                return parse(document)
        except (FileNotFoundError, NotADirectoryError):
            return empty
        except (OSError, ValueError, LookupError, TypeError, OverflowError) as error:
            raise AttentionError(
                f"{path} cannot be read ({type(error).__name__}: {error}); restore it from a backup",
                Code.STORAGE_ERROR,
            ) from error
        raise AttentionError(
            f"{path} has format {version!r} and this release reads format {FORMAT}; upgrade task_attention",
            Code.STORAGE_ERROR,
        )
