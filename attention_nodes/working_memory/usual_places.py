"""What an ontology says of where things are kept, and of how large they are."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_FURTHER_DOWN = 0.75  # each place in a list is this much less usual than the one before it


@dataclass(frozen=True)
class UsualPlaces:
    """The names are plain words, and need not be entities."""

    on: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the most usual first
    near: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sizes: Mapping[str, float] = field(default_factory=dict)  # metres
    same_as: Mapping[str, str] = field(default_factory=dict)

    def names_for(self, lineage: Iterable[str]) -> list[str]:
        """For a noun and then its classes. A "kitchen table" is also a "table", and a "couch" a "sofa"."""
        tails = (" ".join(words[n:]) for words in map(str.split, map(str.casefold, lineage)) for n in range(len(words)))
        return list(dict.fromkeys(self.same_as.get(one, one) for one in tails))

    def weights(self, names: Iterable[str]) -> dict[str, float]:
        """From 0 to 1, by place. They are those of the first name that has any."""
        name = next((one for one in names if one in self.on or one in self.near), "")
        lists = self.near.get(name, ()), self.on.get(name, ())
        return {self.same_as.get(one, one): _FURTHER_DOWN**rank for own in lists for rank, one in enumerate(own)}

    @property
    def furniture(self) -> set[str]:
        return {self.same_as.get(one, one) for own in self.on.values() for one in own}

    @property
    def neighbours(self) -> set[str]:
        """Those that things are kept near, and not on."""
        return {self.same_as.get(one, one) for own in self.near.values() for one in own} - self.furniture
