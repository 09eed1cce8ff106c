"""What the memory folder holds. docs/memory.md describes its format.

Pictures are written first and never changed. Replacing an index is the one step that makes a change count.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_CAPTIONS, MOST_EXAMPLES, MOST_OBJECTS, MOST_WORDS, within_limit
from attention_nodes.core.task import Keyword, Region, Task, checked_keywords, checked_region
from attention_nodes.long_term.captions import Caption, Learned, Vocabulary, parse_vocabulary, word_counts
from attention_nodes.long_term.examples import Example, Teaching, parse_example
from attention_nodes.long_term.experience import Experience
from attention_nodes.long_term.folder import Folder

_INDEX, _WORDS, _TASK, _EXPERIENCE = "memory.json", "words.json", "task.json", "experience.json"


@dataclass(frozen=True)
class _Index:
    next_id: int = 1
    examples: tuple[Example, ...] = ()


def _parse_index(document: Any) -> _Index:
    return _Index(int(document["next_id"]), tuple(map(parse_example, document["examples"])))


def _parse_task(document: Any) -> Task:
    keywords = checked_keywords(Keyword(**entry) for entry in document["keywords"])
    region = Region(Box(*map(float, document["region"]["box"])), document["region"]["name"])
    return Task(int(document["id"]), keywords, checked_region(region))


class Store:
    """Taught examples and captions, in a folder or, with none, in this process."""

    def __init__(self, path: Path | None) -> None:
        self.folder = Folder(path)
        self._index, self.vocabulary = _Index(), Vocabulary()
        self._refresh()

    @property
    def examples(self) -> tuple[Example, ...]:
        return self._index.examples

    def add(self, teaching: Teaching) -> Example:
        """Teaching the same thing again returns the example that is already there."""
        with self._changing() as saved:
            within_limit(len({teaching.name, *(old.name for old in self.examples)}), MOST_OBJECTS, "objects")
            within_limit(len(self.examples) + 1, MOST_EXAMPLES, "examples")
            mask = None if teaching.mask is None else saved(teaching.mask)
            labels = teaching.parent, teaching.instance, teaching.negative
            new = Example(self._index.next_id, teaching.name, saved(teaching.image), teaching.boxes, mask, *labels)
            same = next((old for old in self.examples if replace(old, id=new.id) == new), None)
            if same is None:
                self._commit(_Index(new.id + 1, (*self.examples, new)))
            return same or new

    def remove(self, unwanted: Callable[[Example], bool]) -> int:
        with self._changing():
            before = self.examples
            self._commit(replace(self._index, examples=tuple(old for old in before if not unwanted(old))))
            return len(before) - len(self.examples)

    def add_captions(self, captioned: Iterable[tuple[Array, tuple[str, ...]]]) -> None:
        """All of them, or none. A picture's new caption replaces its old one."""
        with self._changing() as saved:
            words = {old.picture: old.words for old in self.vocabulary.captions}
            for image, caption in captioned:
                words[saved(image)] = caption
                within_limit(len(words), MOST_CAPTIONS, "captions")
            captions = tuple(Caption(*pair) for pair in words.items())
            within_limit(len(word_counts(captions)), MOST_WORDS, "words")
            self._commit_vocabulary(replace(self.vocabulary, captions=captions))

    @contextmanager
    def changing_vocabulary(self) -> Iterator[Callable[[Learned], None]]:
        """Yields the function that keeps what was learned, once its files are saved."""
        with self._changing():
            yield lambda learned: self._commit_vocabulary(replace(self.vocabulary, learned=learned))

    def remove_word(self, word: str) -> None:
        with self._changing():
            self._commit_vocabulary(self.vocabulary.without(word))

    def file(self, name: str) -> bytes:
        if (content := self.folder.load(name)) is None:
            users = [f"example {old.id} of {old.name!r}" for old in self.examples if name in (old.picture, old.mask)]
            users += [f"the words {list(old.words)}" for old in self.vocabulary.captions if name == old.picture]
            remedy = f"forget {', '.join(users)}" if users else "learn the words again"
            raise AttentionError(
                f"{self.folder.path_of(name)} is missing or damaged; restore it from a backup, or {remedy}",
                Code.STORAGE_ERROR,
            )
        return content

    def picture(self, name: str) -> Array:
        return np.asarray(cv2.imdecode(np.frombuffer(self.file(name), np.uint8), cv2.IMREAD_UNCHANGED))

    def saved_task(self) -> Task:
        return self.folder.read(_TASK, _parse_task, Task())

    def save_task(self, task: Task) -> None:
        with self.folder.locked():
            self.folder.write(_TASK, {key: asdict(task)[key] for key in ("id", "keywords", "region")})

    def saved_experience(self) -> Experience:
        return self.folder.read(_EXPERIENCE, Experience.from_document, Experience())

    def save_experience(self, text: str) -> None:
        with self.folder.locked():
            self.folder.write(_EXPERIENCE, json.loads(text), indent=None)

    @property
    def files(self) -> set[str]:
        own = {name for example in self.examples for name in (example.picture, example.mask) if name}
        return own | self.vocabulary.files

    @contextmanager
    def _changing(self) -> Iterator[Callable[[Array], str]]:
        """Yields the function that saves a picture. Files that the change leaves unused, or fails to use, go."""

        def saved(image: Array) -> str:
            touched.add(name := self.folder.save_picture(image))
            return name

        with self.folder.locked():
            self._refresh()  # another process may have written since
            touched = self.files
            try:
                yield saved
            except BaseException:
                self._refresh()  # an index may have been replaced just before the failure
                raise
            finally:
                self.folder.discard(touched - self.files)

    def _refresh(self) -> None:
        """Keeps what has not changed, so that others can tell by identity that there is nothing new to learn."""
        if self.folder.path is None:
            return
        index = self.folder.read(_INDEX, _parse_index, _Index())
        vocabulary = self.folder.read(_WORDS, parse_vocabulary, Vocabulary())
        if index != self._index:
            self._index = index
        if vocabulary != self.vocabulary:
            self.vocabulary = vocabulary

    def _commit(self, index: _Index) -> None:
        self.folder.write(_INDEX, asdict(index))
        self._index = index

    def _commit_vocabulary(self, vocabulary: Vocabulary) -> None:
        self.folder.write(_WORDS, asdict(vocabulary), indent=None)
        self.vocabulary = vocabulary
