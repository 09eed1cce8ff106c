"""The examples and captions of a memory folder. docs/memory.md describes its format.

Pictures are written first and never changed. Replacing an index is the one step that makes an addition count.
"""

from __future__ import annotations

import errno
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_CAPTIONS, MOST_EXAMPLES, MOST_OBJECTS, MOST_WORDS, within_limit
from attention_nodes.long_term.captions import (
    Caption,
    Learned,
    Vocabulary,
    checked_words,
    parse_vocabulary,
    word_counts,
)
from attention_nodes.long_term.damage import Damage, Warn, log_warning
from attention_nodes.long_term.examples import Example, Teaching, parse_example
from attention_nodes.long_term.folder import Folder, digest
from attention_nodes.long_term.map_file import MapFile
from attention_nodes.long_term.places_format_1 import PLACES
from attention_nodes.long_term.saved_state import SavedState

_INDEX, _WORDS = "memory.json", "words.json"
_UPDATING = threading.RLock()  # or a thread that read an index before another's change would put the old one back


class MissingFileError(AttentionError):
    """A picture or a model is lost, damaged or has been forgotten."""

    name = ""


@dataclass(frozen=True)
class _Index:
    next_id: int = 1
    examples: tuple[Example, ...] = ()


def _word_tombstone(word: str) -> str:
    return f"word-{digest(word.encode())}"


def _files(index: _Index, vocabulary: Vocabulary) -> set[str]:
    return {name for one in index.examples for name in (one.picture, one.mask) if name} | vocabulary.files


class Store:
    """In a folder or, with none, in this process. Only damage to the index of examples stops it from opening."""

    def __init__(self, path: Path | None, warn: Warn = log_warning) -> None:
        self.folder, self.damage = Folder(path), Damage(warn)
        self.saved = SavedState(self.folder, self.damage)
        self.map = MapFile(self.folder, self.damage, self.names)
        self._index, self.vocabulary = _Index(), Vocabulary()
        self._has_index, self._fingerprint = False, tuple[int, ...]()
        self._entries: dict[int, tuple[Any, Example]] = {}  # each example with its JSON, so that it is parsed once
        on_disk = self.folder.settled_files()  # before the indexes, which another process may be adding to
        self.refresh()
        if path:
            self._compare_with(on_disk)

    @property
    def examples(self) -> tuple[Example, ...]:
        return self._index.examples

    @property
    def is_outdated(self) -> bool:
        """Whether the index has been replaced since it was read."""
        return self.folder.fingerprint(_INDEX) != self._fingerprint

    @property
    def files(self) -> set[str]:
        return _files(self._index, self.vocabulary)

    def add(self, teaching: Teaching) -> Example:
        """Teaching the same thing again returns the example that is already there."""
        with self._adding():
            within_limit(len({teaching.name, *(old.name for old in self.examples)}), MOST_OBJECTS, "objects")
            within_limit(len(self.examples) + 1, MOST_EXAMPLES, "examples")
            mask = None if teaching.mask is None else self.save_picture(teaching.mask)
            picture, labels = self.save_picture(teaching.image), (teaching.parent, teaching.instance, teaching.negative)
            new = Example(self._index.next_id, teaching.name, picture, teaching.boxes, mask, *labels)
            same = next(
                (old for old in self.examples if old.picture == picture and replace(old, id=new.id) == new), None
            )
            if same is None:
                self._commit(_Index(new.id + 1, (*self.examples, new)))
            return same or new

    def add_captions(self, captioned: Iterable[tuple[Array, tuple[str, ...]]], keep_old: bool = False) -> None:
        """All of them, or none. A picture's new caption replaces its old one, or with `keep_old` joins it."""
        with self._adding(to_words=True):
            words = {old.picture: old.words for old in self.vocabulary.captions}
            for image, caption in captioned:
                picture = self.save_picture(image)
                words[picture] = checked_words([*words.get(picture, ()), *caption]) if keep_old else caption
                within_limit(len(words), MOST_CAPTIONS, "captions")
            self._commit_captions(tuple(Caption(*pair) for pair in words.items()))

    def edit_caption(self, picture: str, words: tuple[str, ...]) -> None:
        """No words removes it."""
        with self._adding(to_words=True):
            if all(old.picture != picture for old in self.vocabulary.captions):
                raise AttentionError(f"there is no caption {picture[:40]!r}; list them again", Code.UNKNOWN_OBJECT)
            edited = (Caption(picture, words) if old.picture == picture else old for old in self.vocabulary.captions)
            self._commit_captions(tuple(one for one in edited if one.words))

    @contextmanager
    def changing_vocabulary(self) -> Iterator[Callable[[Learned], None]]:
        """Yields the function that keeps what was learned, once its files are saved."""
        with self._adding(to_words=True):
            yield lambda learned: self._commit_vocabulary(replace(self.vocabulary, learned=learned))

    def save_picture(self, image: Array) -> str:
        """Only inside a change."""
        self.damage.clear(name := self.folder.save(cv2.imencode(".png", image)[1].tobytes(), ".png"))
        return name

    def remove(self, unwanted: Callable[[Example], bool], word: str = "") -> int:
        """By tombstones, and then the pictures, and only then the indexes, so that it works on a full disk."""
        with self._changing(), _UPDATING:
            gone = [str(old.id) for old in self.examples if unwanted(old)]
            index, vocabulary = _without({*gone, _word_tombstone(word)}, self._index, self.vocabulary)
            self.folder.mark_pending(unused := self.files - _files(index, vocabulary))
            self.folder.add_tombstones(gone + [_word_tombstone(word)] * (vocabulary != self.vocabulary))
            self._index, self.vocabulary = index, vocabulary
        for name in unused:
            self.damage.clear(name)
        return len(gone)

    def file(self, name: str) -> bytes:
        if (content := self.folder.load(name)) is not None:
            self.damage.clear(name)
            return content
        try:
            self.refresh()
            text = self._note_loss(name) if name in self.files else "another process has just forgotten that example"
        except AttentionError as cause:
            self.damage.note(name, text := str(cause))
        (error := MissingFileError(text, Code.STORAGE_ERROR)).name = name
        raise error

    def is_intact(self, name: str) -> bool:
        try:
            return bool(self.file(name))
        except MissingFileError:
            return False

    def picture(self, name: str) -> Array:
        return np.asarray(cv2.imdecode(np.frombuffer(self.file(name), np.uint8), cv2.IMREAD_UNCHANGED))

    def require_index(self) -> None:
        """Raises if the folder, or its index, has gone since it was opened."""
        self.folder.require_present()
        if self._has_index and not self.folder.has(_INDEX):
            raise self._lost_index("it was there before")

    def refresh(self) -> None:
        """Takes in other processes' changes. What is unchanged stays the same object, which is quick to compare."""
        if self.folder.path is None:
            return
        with _UPDATING:
            self._fingerprint = self.folder.fingerprint(_INDEX)
            self.require_index()
            tombstones, index = self.folder.tombstones(), self.folder.read(_INDEX, self._parse_index)
            self._has_index = index is not None
            try:
                vocabulary = self.folder.read(_WORDS, parse_vocabulary) or Vocabulary()
                self.damage.clear(_WORDS)
            except AttentionError as error:
                vocabulary = Vocabulary()
                self.damage.note(_WORDS, f"{error}, or move it away and caption again. Meanwhile no word is known")
            index, vocabulary = _without(tombstones, index or _Index(), vocabulary)
            if index != self._index:
                self._index = index
            if vocabulary != self.vocabulary:
                self.vocabulary = vocabulary

    def _parse_index(self, document: Any) -> _Index:
        def parsed(entry: Any) -> tuple[Any, Example]:
            known = self._entries.get(entry["id"])
            return known if known and known[0] == entry else (entry, parse_example(entry))

        entries = list(map(parsed, document["examples"]))
        self._entries = {example.id: (entry, example) for entry, example in entries}
        return _Index(int(document["next_id"]), tuple(example for _, example in entries))

    def _compare_with(self, on_disk: set[str]) -> None:
        strays = sorted(path for name in on_disk - self.files if (path := self.folder.path_of(name)).exists())
        if strays and not self._has_index:
            raise self._lost_index(f"{strays[0].parent} holds {len(strays)} files that nothing names")
        for path in strays if _WORDS not in self.damage else ():
            self.damage.note(path.name, f"no index names {path}; restore the index that did, or remove the file")
        for name in sorted(self.files - on_disk):
            self.is_intact(name)

    def _lost_index(self, evidence: str) -> AttentionError:
        return AttentionError(
            f"{self.folder.path}/{_INDEX} is missing, although {evidence}; restore it from a backup, or move the "
            "folder away to start a new one",
            Code.STORAGE_ERROR,
        )

    def _note_loss(self, name: str) -> str:
        users = [f"example {old.id} of {old.name!r}" for old in self.examples if name in (old.picture, old.mask)]
        users += [f"the words {list(old.words)}" for old in self.vocabulary.captions if name == old.picture]
        remedy = f"forget {', '.join(users)}" if users else "learn the words again"
        text = f"{self.folder.path_of(name)} is missing or damaged; restore it from a backup, or {remedy}"
        self.damage.note(name, text)
        return text

    @contextmanager
    def _adding(self, to_words: bool = False) -> Iterator[None]:
        with self._changing():
            if to_words and _WORDS in self.damage:
                raise AttentionError(self.damage.about(_WORDS), Code.STORAGE_ERROR)
            if not self._has_index:  # before any picture, so that pictures without an index always mean a loss
                self._commit(self._index)
            self._clear_tombstones()
            yield

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Files that the change leaves unused, or fails to use, go. So do those that a kill has left."""
        with self.folder.locked():
            self.refresh()
            before = self.names()
            # Format 1 does not say which of its places are of taught names, so it migrates before those change.
            if self.folder.has(PLACES):
                with suppress(AttentionError):
                    self.map.forget(())
            try:
                yield
            except BaseException:
                self.refresh()  # an index may have been replaced just before the failure
                self._sweep()
                raise
            self._sweep()
            try:
                self._clear_tombstones()
                # What was learned about a forgotten object must not pass to a new one of its name.
                if changed := before ^ self.names():
                    self.saved.forget(changed)
                    with suppress(AttentionError):  # what is left is never shown, and goes if the name is taught again
                        self.map.forget(changed)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise

    def names(self) -> set[str]:
        """Of the taught objects and the located words."""
        return {one.name for one in (*self.examples, *self.vocabulary.learned.examples) if not one.negative}

    def _sweep(self) -> None:
        self.folder.sweep(None if _WORDS in self.damage else self.files)  # damaged captions may use any picture

    def _clear_tombstones(self) -> None:
        """Writes the indexes without what has been forgotten."""
        tombstones = self.folder.tombstones()
        if examples := set(filter(str.isdecimal, tombstones)):
            self._commit(self._index)
            self.folder.remove_tombstones(examples)
        if tombstones - examples and _WORDS not in self.damage:
            self._commit_vocabulary(self.vocabulary)
            self.folder.remove_tombstones(tombstones - examples)

    def _commit(self, index: _Index) -> None:
        with _UPDATING:
            self.folder.write(_INDEX, {"next_id": index.next_id, "examples": list(map(vars, index.examples))})
            self._index, self._has_index = index, bool(self.folder.path)

    def _commit_captions(self, captions: tuple[Caption, ...]) -> None:
        within_limit(len(word_counts(captions)), MOST_WORDS, "words")
        self._commit_vocabulary(replace(self.vocabulary, captions=captions))

    def _commit_vocabulary(self, vocabulary: Vocabulary) -> None:
        self.folder.mark_pending(self.vocabulary.files - vocabulary.files)
        with _UPDATING:
            self.folder.write(_WORDS, asdict(vocabulary))
            self.vocabulary = vocabulary


def _without(tombstones: set[str], index: _Index, vocabulary: Vocabulary) -> tuple[_Index, Vocabulary]:
    if not tombstones:
        return index, vocabulary
    for word in word_counts(vocabulary.captions + vocabulary.learned.captions):
        if _word_tombstone(word) in tombstones:
            vocabulary = vocabulary.without(word)
    return replace(index, examples=tuple(one for one in index.examples if str(one.id) not in tombstones)), vocabulary
