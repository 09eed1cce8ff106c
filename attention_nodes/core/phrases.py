"""What a phrase asks for, once it has been read. `str` of each part says it in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

COLOURS = ("black", "grey", "white", "red", "orange", "brown", "yellow", "green", "blue", "purple", "pink")
_ARTICLES = {"a", "an", "the"}


class Relation(Enum):
    LEFT = "left of"
    RIGHT = "right of"
    ABOVE = "above"
    UNDER = "under"
    ON = "on"
    IN = "in"
    WITH = "with"
    NEAR = "near"
    BEHIND = "behind"
    FRONT = "in front of"
    BETWEEN = "between"


class Order(Enum):
    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"
    HIGHEST = "highest"
    LOWEST = "lowest"
    MIDDLE = "middle"
    BIGGEST = "biggest"
    SMALLEST = "smallest"
    TALLEST = "tallest"
    SHORTEST = "shortest"
    NEAREST = "nearest"
    FURTHEST = "furthest"


_HALVES = {Relation.LEFT: "left", Relation.RIGHT: "right", Relation.ABOVE: "upper", Relation.UNDER: "lower"}


@dataclass(frozen=True)
class Description:
    """What one thing is, whatever is around it."""

    noun: str  # singular, and with any adjectives but colours; or a known name
    colours: tuple[str, ...] = ()  # it has all of these
    not_colours: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        """For a model, which cannot read a negation."""
        return f"{' and '.join(self.colours)} {self.noun}".strip()

    @property
    def has_colour(self) -> bool:
        return bool(self.colours or self.not_colours)

    def __str__(self) -> str:
        return " ".join([*(f"non-{colour}" for colour in self.not_colours), self.words])


@dataclass(frozen=True)
class Condition:
    relation: Relation
    anchors: tuple[Phrase, ...] = ()  # none for a half of the picture; for BETWEEN, two, or one for two of a kind
    negated: bool = False

    def __str__(self) -> str:
        anchors = " and ".join(f"({one})" for one in self.anchors)
        where = f"{self.relation.value} {anchors}" if anchors else f"in the {_HALVES[self.relation]} half"
        return "not " * self.negated + where


@dataclass(frozen=True)
class Choice:
    order: Order
    skipped: int = 0  # 1 for "the second"
    count: int = 1
    anchor: Phrase | None = None  # that it is nearest to, or furthest from; None for the camera

    def __str__(self) -> str:
        which = f"the {self.count} " * (self.count > 1) or f"number {self.skipped + 1} from the " * bool(self.skipped)
        return f"{which or 'the '}{self.order.value}" + (f", measured from ({self.anchor})" if self.anchor else "")


@dataclass(frozen=True)
class Phrase:
    descriptions: tuple[Description, ...]  # any of them will do
    conditions: tuple[Condition, ...] = ()  # all of them must hold
    choice: Choice | None = None  # among the things that are left

    @property
    def anchors(self) -> list[Phrase]:
        own = [anchor for condition in self.conditions for anchor in condition.anchors]
        return own + ([self.choice.anchor] if self.choice and self.choice.anchor else [])

    @property
    def is_exclusive(self) -> bool:
        """Whether a further find could rule out one that answers it now."""
        return (
            bool(self.choice)
            or any(one.negated for one in self.conditions)
            or any(a.is_exclusive for a in self.anchors)
        )

    def all_descriptions(self) -> Iterator[Description]:
        yield from self.descriptions
        for anchor in self.anchors:
            yield from anchor.all_descriptions()

    def __str__(self) -> str:
        things = " or ".join(repr(str(one)) for one in self.descriptions)
        text = " ".join(filter(None, [things, " and ".join(map(str, self.conditions))]))
        return f"{text}, and of those {self.choice}" if self.choice else text


@lru_cache(maxsize=16384)
def plain(text: str) -> str:
    """Without articles, capitals and a closing mark. The last word stays, as in "letter a"."""
    words = lowered(text).rstrip(".?! ").split()
    return " ".join([word for word in words[:-1] if word not in _ARTICLES] + words[-1:])


def lowered(text: str) -> str:
    return " ".join(text.lower().translate(str.maketrans("\u2019\u201c\u201d_", '\'"" ')).split())
