"""The files of a memory folder: JSON indexes, and pictures and models that are named by their content.

Two kinds of empty file record what is under way. They take no block of the disk, so a full one has room for them.
`NAME.pending` says that the file NAME is to go unless an index names it. `forgotten-WHAT` is a tombstone.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.files import PARTIAL_SUFFIX, flush_folder, write_atomically

FORMAT = 1
_SHELVES = {".png": "pictures", ".npz": "models"}
_FILE_NAME = re.compile(r"[0-9a-f]{32}\.(png|npz)")
_PENDING, _TOMBSTONE = ".pending", "forgotten-"
# Only what this class writes matches, since the folder may hold a user's files too.
_MARK = re.compile(rf"{_TOMBSTONE}(\d+|word-[0-9a-f]{{32}})")
_PARTIAL = re.compile(rf"({_FILE_NAME.pattern}|(memory|words|task|experience|places)\.json){re.escape(PARTIAL_SUFFIX)}")
_LOCK_WAIT_S = 30
_Parsed = TypeVar("_Parsed")


class UnreadableError(AttentionError):
    """An index that is damaged, and not merely of a later format."""


def file_name(name: str) -> str:
    if not _FILE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not the name of a picture or a model")
    return name


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208, as a Path for each of thousands of pictures is slow
    except OSError:
        return []


class Folder:
    """With no path, files live in this process and indexes nowhere. Opening and reading write nothing."""

    def __init__(self, path: Path | None) -> None:
        if path and path.exists() and not path.is_dir():
            raise AttentionError(f"the memory {path} is a file; name a folder", Code.STORAGE_ERROR)
        self.path = path
        self._existed = False
        self._unsaved: dict[str, bytes] = {}

    def path_of(self, name: str) -> Path:
        return (self.path or Path()) / _SHELVES.get(name[-4:], "") / name

    def require_present(self) -> None:
        """A folder that has gone is not made again, which would hide the loss."""
        if self.path and self.path.is_dir():
            self._existed = True
        elif self._existed:
            raise AttentionError(
                f"the memory folder {self.path} has been moved or removed; put it back, or start again with its "
                "new place as `memory`",
                Code.STORAGE_ERROR,
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Every change happens inside this."""
        if self.path is None:
            yield
            return
        try:
            self.make()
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
        self._claim = FileLock(self.path / ".running", timeout=1)  # another may be asking `is_claimed`
        try:
            self.make()
            self._claim.acquire()
        except OSError as error:  # a folder that cannot be written is reported when something is to be stored
            return not isinstance(error, Timeout)
        return True

    def is_claimed(self) -> bool:
        """Whether a running system has the folder."""
        try:
            with (
                FileLock(self.path / ".running", timeout=0.05)
                if self.path and self.has(".running")
                else contextlib.nullcontext()
            ):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def make(self) -> None:
        assert self.path
        self.require_present()
        self.path.mkdir(parents=True, exist_ok=True)
        self._existed = True

    def save(self, content: bytes, suffix: str) -> str:
        name = digest(content) + suffix
        if not self.path:
            self._unsaved[name] = content
        elif self.load(name) is None:
            self.path_of(name).parent.mkdir(exist_ok=True)
            self.mark_pending([name])
            write_atomically(self.path_of(name), content)
        return name

    def load(self, name: str) -> bytes | None:
        """None if it is missing or damaged."""
        try:
            content = self.path_of(name).read_bytes() if self.path else self._unsaved[name]
        except (OSError, KeyError):
            return None
        return content if name.startswith(digest(content)) else None

    def fingerprint(self, name: str) -> tuple[int, ...]:
        """It changes when the file does, which is known without reading it."""
        with contextlib.suppress(OSError):
            if self.path:
                return (status := self.path_of(name).stat()).st_size, status.st_mtime_ns
        return ()

    def settled_files(self) -> set[str]:
        """The pictures and models on disk that no change is working on."""
        names = {name for shelf in _SHELVES.values() for name in (_names_in(self.path / shelf) if self.path else ())}
        return {name for name in names if _FILE_NAME.fullmatch(name) and name + _PENDING not in names}

    def mark_pending(self, names: Iterable[str]) -> None:
        for name in names if self.path else ():
            with contextlib.suppress(FileNotFoundError):  # the whole shelf is missing
                self.path_of(name).with_name(name + _PENDING).touch()

    def sweep(self, in_use: Collection[str] | None) -> None:
        """Removes what a change, or a kill in the middle of one, has left unused. With None, only partial files."""
        if self.path is None:
            self._unsaved = {name: content for name, content in self._unsaved.items() if name in (in_use or ())}
            return
        for shelf in (self.path, *(self.path / name for name in _SHELVES.values())):
            for entry in _names_in(shelf):
                name = entry.removesuffix(_PENDING)
                if _PARTIAL.fullmatch(entry):
                    (shelf / entry).unlink()
                elif in_use is not None and name != entry and _FILE_NAME.fullmatch(name):
                    if name not in in_use:
                        (shelf / name).unlink(missing_ok=True)
                    (shelf / entry).unlink()

    def tombstones(self) -> set[str]:
        marks = filter(None, map(_MARK.fullmatch, _names_in(self.path) if self.path else ()))
        return {mark[1] for mark in marks if self._is_empty(mark[0])}

    def _is_empty(self, name: str) -> bool:
        with contextlib.suppress(FileNotFoundError):  # another process has just dealt with it
            return not ((self.path or Path()) / name).stat().st_size
        return True

    def add_tombstones(self, marks: Iterable[str]) -> None:
        if self.path:
            for mark in marks:
                (self.path / (_TOMBSTONE + mark)).touch()
            flush_folder(self.path)

    def remove_tombstones(self, marks: Iterable[str]) -> None:
        if self.path:
            for mark in marks:
                (self.path / (_TOMBSTONE + mark)).unlink()

    def has(self, name: str) -> bool:
        return bool(self.path and (self.path / name).exists())

    def remove(self, name: str) -> None:
        assert self.path
        (self.path / name).unlink(missing_ok=True)

    def set_aside(self, name: str) -> str:
        """Renames a damaged index to a name that is free, and returns what to tell the user."""
        assert self.path
        names = (self.path / f"{name}.damaged{n or ''}" for n in itertools.count())
        moved = (self.path / name).rename(next(one for one in names if not one.exists()))
        return f"the damaged {name} is now {moved}; remove it when you like"

    def write(self, name: str, document: dict[str, Any]) -> None:
        if self.path:
            text = json.dumps({"format": FORMAT, **document}, ensure_ascii=False)  # indenting is many times slower
            write_atomically(self.path / name, f"{text}\n".encode())

    def read(self, name: str, parse: Callable[[Any], _Parsed]) -> _Parsed | None:
        """None if there is no such index."""
        if self.path is None:
            return None
        path = self.path / name
        try:
            document = json.loads(path.read_bytes())
            if (version := document["format"]) == FORMAT:
                return parse(document)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise UnreadableError(
                f"{path} cannot be read ({type(error).__name__}: {error}); restore it from a backup",
                Code.STORAGE_ERROR,
            ) from error
        raise AttentionError(
            f"{path} has format {version!r} and this release reads format {FORMAT}; upgrade task_attention",
            Code.STORAGE_ERROR,
        )
