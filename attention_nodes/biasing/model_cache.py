"""What has been learned from a memory folder, on disk. Losing any of it costs only the time to learn it again."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np

from attention_nodes.core.files import cache_folder
from attention_nodes.core.model import Arrays
from attention_nodes.long_term.damage import Warn
from attention_nodes.long_term.folder import digest

_REVISION = 3  # raise it when a learner makes something else of the same pictures
_OWNER = "memory"  # a link to the folder that a cache belongs to
_LEAST_FREE_BYTES = 200_000_000  # the pictures need the disk more


def cache_key(*parts: object) -> str:
    return digest(repr(parts).encode())


class ModelCache:
    """Arrays by key. They stay in this process if there is no memory folder, or the cache cannot be written."""

    def __init__(self, memory: Path | None, version: str, warn: Warn) -> None:
        self._memory, self._warn = memory and memory.resolve(), warn
        self._path = cache_folder() / "models" / cache_key(str(self._memory)) / f"{version}.{_REVISION}"
        self._unsaved: dict[str, Arrays] = {}

    def get(self, key: str) -> Arrays | None:
        if key in self._unsaved or not self._memory:
            return self._unsaved.get(key)
        try:
            with zipfile.ZipFile(self._path / key) as archive:  # its checksums show damage
                return tuple(np.lib.format.read_array(archive.open(name)) for name in archive.namelist())
        except Exception:  # a damaged archive raises from several unrelated families
            return None

    def put(self, key: str, arrays: Arrays) -> None:
        try:
            if self._memory:
                self._write(key, arrays, self._memory)
                return
        except OSError as error:
            if not self._unsaved:
                self._warn(
                    f"the cache {self._path} cannot be written ({error}), so the next start will learn again; "
                    "free some space, or set XDG_CACHE_HOME"
                )
        self._unsaved[key] = arrays

    def keep_only(self, keys: Collection[str]) -> None:
        """Also removes the caches of memory folders that no longer exist."""
        self._unsaved = {key: arrays for key, arrays in self._unsaved.items() if key in keys}
        if not self._memory:
            return
        with contextlib.suppress(OSError):
            for name in set(os.listdir(self._path)).difference(keys):  # noqa: PTH208
                (self._path / name).unlink()
            for owner in self._path.parents[1].iterdir():
                if (owner / _OWNER).is_symlink() and not (owner / _OWNER).exists() and owner != self._path.parent:
                    shutil.rmtree(owner)

    def _write(self, key: str, arrays: Arrays, memory: Path) -> None:
        self._path.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            (self._path.parent / _OWNER).symlink_to(memory)
        if shutil.disk_usage(self._path).free < _LEAST_FREE_BYTES:
            raise OSError("its disk is nearly full")
        with tempfile.NamedTemporaryFile(dir=self._path, delete=False) as file:
            np.savez(file, *arrays)
        with contextlib.suppress(FileNotFoundError):  # another process has tidied up meanwhile
            Path(file.name).replace(self._path / key)
