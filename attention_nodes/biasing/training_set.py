"""Which objects there are to learn, and from which pictures."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from attention_nodes.biasing.model_cache import cache_key
from attention_nodes.core.geometry import Box
from attention_nodes.core.task import Target
from attention_nodes.long_term.catalogue import grouped, parent_of
from attention_nodes.long_term.examples import Example
from attention_nodes.long_term.store import Store


class Material(NamedTuple):
    taught: tuple[Example, ...]
    words: tuple[Example, ...]


@dataclass(frozen=True)
class LabelledPicture:
    """One object's examples in one picture. Learned apart, each box would be the others' background."""

    file: str
    boxes: tuple[Box, ...]
    masks: tuple[str, ...]  # none unless every example has one
    refused: tuple[Box, ...]
    key: str  # it covers the files' dates too, so that a picture that is damaged later is read, and found out


@dataclass(frozen=True)
class TrainingObject:
    name: str
    parent: str
    instances: dict[str, tuple[LabelledPicture, ...]]  # the empty instance is the whole object
    key: str  # of the whole object's pictures
    is_rival: bool  # a word is not: its examples were located by a guess, and may show anything

    @property
    def pictures(self) -> tuple[LabelledPicture, ...]:
        return self.instances[""]


def material(store: Store, targets: Sequence[Target]) -> Material:
    """All taught examples, and those of the words that are sought. Other words cost nothing."""
    taught, located = store.examples, store.vocabulary.learned.examples
    if not located:
        return Material(taught, ())
    wanted = {target.name for target in targets} - {one.name for one in taught if not one.negative}
    words = tuple(one for one in located if one.name in wanted)
    corrected = {one.name for one in words}
    corrections = tuple(one for one in taught if one.name in corrected)
    return Material(tuple(one for one in taught if one.name not in corrected), words + corrections)


class TrainingSet:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, tuple[tuple[Example, ...], TrainingObject]] = {}

    def objects(self, examples: Material, unusable: Collection[str]) -> dict[str, TrainingObject]:
        """By name, in order, without the examples whose files are unusable."""
        taught, words = (
            grouped("name", (one for one in part if one.picture not in unusable and one.mask not in unusable))
            for part in examples
        )
        known, self._known = self._known, {}
        for name, own in (dict(sorted(words.items())) | dict(sorted(taught.items()))).items():
            if name in known and known[name][0] == own:
                self._known[name] = known[name]
            elif shown := {one.instance for one in own if not one.negative}:
                instances = {
                    instance: self.pictures(one for one in own if one.negative or instance in ("", one.instance))
                    for instance in {"", *shown}
                }
                key = cache_key(*(picture.key for picture in instances[""]))
                self._known[name] = own, TrainingObject(name, parent_of(own), instances, key, name in taught)
        return {name: one for name, (_, one) in self._known.items()}

    def pictures(self, examples: Iterable[Example]) -> tuple[LabelledPicture, ...]:
        """Of one object."""
        return tuple(self._picture(file, own) for file, own in grouped("picture", examples).items())

    def _picture(self, file: str, examples: Sequence[Example]) -> LabelledPicture:
        shown = [one for one in examples if not one.negative]
        boxes = tuple(dict.fromkeys(box for one in shown for box in one.boxes))
        masks = tuple(one.mask for one in shown if one.mask) if all(one.mask for one in shown) else ()
        refused = tuple(box for one in examples if one.negative for box in one.boxes)
        dates = [self._store.folder.fingerprint(name) for name in (file, *masks)]
        return LabelledPicture(file, boxes, masks, refused, cache_key(file, boxes, masks, refused, dates))
