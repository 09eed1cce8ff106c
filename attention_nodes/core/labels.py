"""What a label says of its thing. A label may be any text, so nothing is refused here."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import lru_cache

from attention_nodes.core.english import ANIMATE, LIFELESS
from attention_nodes.core.grammar import read
from attention_nodes.core.phrases import Description, Phrase, plain


@lru_cache(maxsize=4096)
def phrase_of(label: str) -> Phrase:
    """One that is not a phrase is a noun as it stands."""
    try:
        (item,) = read(label)
    except ValueError:  # also an AttentionError
        return Phrase((Description(plain(label)),))
    return item.phrase


def is_animate(label: str, is_subject: Callable[[str], bool] = ANIMATE.__contains__) -> bool:
    """Whether it names a person or an animal, or a part of one. `is_subject` knows further nouns for them."""
    heads = (one.noun.partition(" of ")[0].replace("-", " ").split() for one in phrase_of(label).descriptions)
    return any(
        words and (words[-1] in ANIMATE or is_subject(words[-1])) and LIFELESS.isdisjoint(words) for words in heads
    )


def is_among(label: str, words: Collection[str]) -> bool:
    """Whether all that it describes is one of these."""
    return {*map(str, phrase_of(label).descriptions)} <= {*words}


def is_about(correction: str, label: str) -> bool:
    """What is no chair is no red chair either."""
    corrected = phrase_of(correction)
    own = {one for thing in phrase_of(label).descriptions for one in (thing, Description(thing.noun))}
    return plain(correction) == plain(label) or (
        corrected == Phrase(corrected.descriptions) and bool(own & {*corrected.descriptions})
    )
