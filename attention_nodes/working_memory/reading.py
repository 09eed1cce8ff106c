"""From keywords that are phrases to the nouns that sources can look for, and from the nouns' targets back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from attention_nodes.core.phrases import Description, Phrase
from attention_nodes.core.task import Keyword, PhrasePart, Target
from attention_nodes.working_memory.errands import answers_of, joined


class Noun(NamedTuple):
    """One of a phrase's descriptions."""

    description: Description
    name: str  # what a source is to look for: a taught name, a label, a word of the ontology, or words


class Reading(NamedTuple):
    """Of a keyword, or of one item if it is a list."""

    label: str
    phrase: Phrase
    nouns: tuple[Noun, ...]

    @property
    def is_plain(self) -> bool:
        """Whether a find of any of its nouns answers it."""
        is_coloured = any(one.description.has_colour and one.name == one.description.noun for one in self.nouns)
        return not (self.phrase.conditions or self.phrase.choice or is_coloured)


Readings = Sequence[tuple[Keyword, Reading]]


def nouns_of(readings: Readings) -> list[Keyword]:
    """Each as the most relevant keyword that has it."""
    nouns: dict[str, Keyword] = {}
    for keyword, reading in readings:
        for name in (noun.name for noun in reading.nouns):
            if name not in nouns or keyword.relevance > nouns[name].relevance:
                nouns[name] = replace(keyword, name=name)
    return list(nouns.values())


def for_keywords(targets: Sequence[Target], readings: Readings) -> tuple[Target, ...]:
    """The nouns' targets, each with what it does for the keywords."""
    return joined(one for target in targets for one in ([target] if target.cue else _uses(target, readings)))


def _uses(target: Target, readings: Readings) -> Iterator[Target]:
    for name, only in answers_of(target):
        for keyword, reading in readings:
            for noun in (one for one in reading.nouns if one.name == name):
                is_typed = bool(target.words) and target.name == name  # so it is labelled as the phrase was typed
                # Alternatives are sought apart: under one label, a knife on a cake would be a part of the cake.
                if reading.is_plain and not (is_typed and len(reading.nouns) > 1):
                    label = reading.label if is_typed else target.name
                    yield replace(target, name=label, answers=(keyword.name,), only=(only,) * bool(only))
                else:
                    part = PhrasePart(reading.label, keyword.name, str(noun.description), only)
                    yield replace(target, answers=(), only=(), parts=(part,))
