"""The standing task and experience in a memory folder. Each can be done without, so damage only warns."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import Any, TypeVar

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.task import Keyword, Region, Task, checked_keywords, checked_region
from attention_nodes.long_term.damage import Damage
from attention_nodes.long_term.experience import Experience, merged
from attention_nodes.long_term.folder import Folder, UnreadableError

_TASK, _EXPERIENCE = "task.json", "experience.json"
_Parsed = TypeVar("_Parsed")


def _parse_task(document: Any) -> Task:
    keywords = checked_keywords(Keyword(**entry) for entry in document["keywords"])
    region = Region(Box(*map(float, document["region"]["box"])), document["region"]["name"])
    return Task(int(document["id"]), keywords, checked_region(region))


class SavedState:
    def __init__(self, folder: Folder, damage: Damage) -> None:
        self._folder, self._damage = folder, damage
        self._earlier = Experience().to_document()  # this process's experience when it last read or saved it

    def task(self) -> Task:
        return self._read(_TASK, _parse_task, "there is no standing task") or Task()

    def experience(self) -> Experience:
        stored = self._read(_EXPERIENCE, Experience.from_document, "what streams have taught is not used")
        self._earlier = (experience := stored or Experience()).to_document()
        return experience

    def save_task(self, task: Task) -> None:
        self._replace(_TASK, _parse_task, lambda _: {key: asdict(task)[key] for key in ("id", "keywords", "region")})

    def save_experience(self, document: dict[str, Any]) -> None:
        """What other processes have saved meanwhile stays, unless this one has changed the same entry."""
        self._replace(
            _EXPERIENCE,
            Experience.from_document,
            lambda stored: merged(self._earlier, document, stored.to_document()) if stored else document,
        )
        self._earlier = document

    def forget(self, names: Collection[str]) -> None:
        """The caller holds the folder's lock."""
        with contextlib.suppress(AttentionError):  # a file that cannot be read passes nothing on
            if (experience := self._folder.read(_EXPERIENCE, Experience.from_document)) and experience.forget(names):
                self._folder.write(_EXPERIENCE, experience.to_document())

    def _read(self, name: str, parse: Callable[[Any], _Parsed], loss: str) -> _Parsed | None:
        try:
            return self._folder.read(name, parse)
        except UnreadableError as error:
            self._damage.note(name, f"{error}, or remove it. Meanwhile {loss}")
        except AttentionError as error:
            self._damage.note(name, f"{error}. Meanwhile {loss}")
        return None

    def _replace(
        self, name: str, parse: Callable[[Any], _Parsed], revised: Callable[[_Parsed | None], dict[str, Any]]
    ) -> None:
        """A damaged file is set aside first. One of a later format stays, and the saving fails."""
        with self._folder.locked():
            try:
                stored = self._folder.read(name, parse)
            except UnreadableError:
                stored = None
                self._damage.warn(self._folder.set_aside(name))
            self._folder.write(name, revised(stored))
            self._damage.clear(name)
