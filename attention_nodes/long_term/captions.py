"""Captions, and what was learned from them, as the memory folder keeps them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array, Pyramid, checked_image
from attention_nodes.core.limits import MOST_KEYWORDS, within_limit
from attention_nodes.core.messages import Neighbours, Recipe
from attention_nodes.core.task import checked_name, checked_new_name
from attention_nodes.long_term.examples import Example, parse_example
from attention_nodes.long_term.folder import file_name

_MOST_PIXELS = 1_000_000  # words are learned at a far lower resolution, and there may be thousands of pictures


@dataclass(frozen=True)
class Caption:
    picture: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Learned:
    """The examples and neighbours serve every profile. The model serves only the features that it was fitted on."""

    captions: tuple[Caption, ...] = ()
    recipe: Recipe = field(default_factory=Recipe)
    feature_version: str = ""
    model: str = ""
    examples: tuple[Example, ...] = ()  # where each word was located best: what its gains are learned from
    neighbours: tuple[Neighbours, ...] = ()


@dataclass(frozen=True)
class Vocabulary:
    captions: tuple[Caption, ...] = ()
    learned: Learned = Learned()

    @property
    def files(self) -> set[str]:
        pictures = {caption.picture for caption in (*self.captions, *self.learned.captions)}
        return pictures | {self.learned.model, *(example.mask or "" for example in self.learned.examples)} - {""}

    def without(self, word: str) -> Vocabulary:
        def others(captions: Iterable[Caption]) -> tuple[Caption, ...]:
            kept = (Caption(one.picture, tuple(other for other in one.words if other != word)) for one in captions)
            return tuple(caption for caption in kept if caption.words)

        old = self.learned
        examples = tuple(example for example in old.examples if example.name != word)
        neighbours = tuple(pair for pair in old.neighbours if word not in (pair.sought, pair.seen))
        learned = Learned(others(old.captions), old.recipe, examples=examples, neighbours=neighbours)
        return Vocabulary(others(self.captions), learned)


def parse_vocabulary(document: Any) -> Vocabulary:
    def captions(entries: Any) -> tuple[Caption, ...]:
        return tuple(Caption(file_name(one["picture"]), checked_words(one["words"])) for one in entries)

    entry = document["learned"]
    learned = Learned(
        captions=captions(entry["captions"]),
        recipe=Recipe(**entry["recipe"]),
        feature_version=str(entry["feature_version"]),
        model=entry["model"] and file_name(entry["model"]),
        examples=tuple(map(parse_example, entry["examples"])),
        neighbours=tuple(Neighbours(**pair) for pair in entry["neighbours"]),
    )
    return Vocabulary(captions(document["captions"]), learned)


def checked_words(words: Any) -> tuple[str, ...]:
    """In lower case, since "Floor" at the start of a caption is the "floor" of the next."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise AttentionError(f"the caption is {words!r}; give a list of words, such as ['floor', 'door']")
    given = (" ".join(word.lower().split()) if isinstance(word, str) else word for word in words)
    if not (checked := tuple(sorted({checked_name(word) for word in given if word != ""}))):
        raise AttentionError("the caption is empty; name at least one thing in the picture")
    within_limit(len(checked), MOST_KEYWORDS, "words in a caption")
    return checked


def checked_caption(image: Array, words: Any) -> tuple[Array, tuple[str, ...]]:
    pyramid = Pyramid(checked_image(image))
    return pyramid[pyramid.level_within(_MOST_PIXELS)], tuple(map(checked_new_name, checked_words(words)))


def word_counts(captions: Iterable[Caption]) -> dict[str, int]:
    return dict(sorted(Counter(word for caption in captions for word in caption.words).items()))


def inseparable(captions: Sequence[Caption]) -> list[list[str]]:
    """Groups of words that are in just the same captions."""
    by_pictures = defaultdict(list)
    for word in word_counts(captions):
        by_pictures[tuple(word in caption.words for caption in captions)].append(word)
    return [group for group in by_pictures.values() if len(group) > 1]
