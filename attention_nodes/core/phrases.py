"""The little grammar of a phrase: colours, and one thing's place relative to another."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

COLOURS = ("black", "grey", "white", "red", "orange", "brown", "yellow", "green", "blue", "purple", "pink")
_OTHER_NAMES = {"gray": "grey", "silver": "grey", "violet": "purple", "navy": "blue", "golden": "yellow"}
_ANIMATE = {"person", "people", "boy", "girl", "baby", "lady", "worker", "face", "hand", "arm", "leg"}
_ANIMATE |= {"dog", "cat", "bird", "horse", "cow", "sheep", "fish", "kitten", "puppy", "pet"}
_LIFELESS = {"toy", "stuffed", "plush", "teddy", "rocking", "hot", "table", "chair", "robot"}  # as in "hot dog"
_ARTICLES = {"a", "an", "the"}


class Relation(Enum):
    """Each value matches the ways of saying it. Longer ways come first."""

    LEFT = "(?:on |to |at )?left of"
    RIGHT = "(?:on |to |at )?right of"
    ON = "on top of|on"
    IN = "inside of|inside|in(?! front)"
    NEAR = "near|next to|close to|beside"


_RELATION = re.compile("|".join(f" (?P<{one.name}>{one.value}) " for one in Relation))
_SIDE = re.compile(r" (?:on|to|at) (left|right)$")


@dataclass(frozen=True)
class Phrase:
    thing: str  # with its adjectives, colours too
    colours: tuple[str, ...] = ()
    relation: Relation | None = None
    anchor: Phrase | None = None  # what the relation is to; None for a side of the picture

    @property
    def noun(self) -> str:
        return "".join(_head(self.thing)[-1:])

    def is_animate(self, is_subject: Callable[[str], bool] = _ANIMATE.__contains__) -> bool:
        """Whether it names a person or an animal, or a part of one. `is_subject` knows further nouns for them."""
        return (self.noun in _ANIMATE or is_subject(self.noun)) and _LIFELESS.isdisjoint(_head(self.thing))

    @property
    def things(self) -> tuple[str, ...]:
        return (self.thing, *(self.anchor.things if self.anchor else ()))


@lru_cache(maxsize=16384)
def plain(text: str) -> str:
    """Without articles, capitals and a closing mark. The last word stays, as in "letter a"."""
    words = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("_", " ").rstrip(".?! ").split()
    return " ".join([word for word in words[:-1] if word not in _ARTICLES] + words[-1:])


def _head(thing: str) -> list[str]:
    """The noun, after its adjectives."""
    return re.split(r"[ ,-]+", re.split(" with | of | holding | wearing ", thing)[0])


def is_about(correction: str, label: str) -> bool:
    """What is no chair is no red chair either."""
    phrase = parsed(label)
    return plain(correction) in (plain(label), phrase.thing, phrase.noun * bool(phrase.colours))


@lru_cache(maxsize=4096)
def parsed(text: str) -> Phrase:
    thing, relation, anchor = plain(text), None, None
    if (match := _RELATION.search(thing)) and not _SIDE.match(thing, match.start()):
        thing, relation, anchor = thing[: match.start()], Relation[match.lastgroup or ""], parsed(thing[match.end() :])
    elif side := _SIDE.search(thing):
        thing, relation = thing[: side.start()], Relation[side[1].upper()]
    # Only before the noun: an orange is a fruit, and a cup with a red lid need not be red.
    colours = tuple(colour for word in _head(thing)[:-1] if (colour := _OTHER_NAMES.get(word, word)) in COLOURS)
    return Phrase(thing, colours, relation, anchor)
