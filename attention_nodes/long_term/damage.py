"""The files of a memory folder that cannot be used, each with what to do about it."""

from __future__ import annotations

import logging
from collections.abc import Callable

_MOST_WARNINGS = 10  # a lost folder of pictures would give thousands
Warn = Callable[[str], object]


def log_warning(text: str) -> None:
    logging.getLogger("attention_nodes").warning(text)


class Damage:
    def __init__(self, warn: Warn) -> None:
        self.warn = warn
        self._by_file: dict[str, str] = {}

    @property
    def notes(self) -> list[str]:
        return list(self._by_file.values())

    def __contains__(self, file: str) -> bool:
        return file in self._by_file

    def about(self, file: str) -> str:
        return self._by_file[file]

    def note(self, file: str, text: str) -> None:
        """Warns once for each file."""
        is_new, self._by_file[file] = file not in self._by_file, text
        if is_new and len(self._by_file) <= _MOST_WARNINGS:
            self.warn(text)
        elif is_new and len(self._by_file) == _MOST_WARNINGS + 1:
            self.warn("more files of the memory folder cannot be used; `attention doctor` lists them")

    def clear(self, file: str) -> None:
        self._by_file.pop(file, None)
