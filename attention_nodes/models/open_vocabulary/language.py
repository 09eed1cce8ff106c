"""Telling the words that the model has learned from those of other languages, which it finds nothing for."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Container
from functools import cache, lru_cache
from unicodedata import combining, normalize

from attention_nodes.models.open_vocabulary.queries import everyday_words

_OTHER_LANGUAGES = ("de", "es", "fr", "it", "pt", "nl")


def foreign_word(text: str, is_common: Callable[[str], bool]) -> str:
    """The first, if any. The noun must be English or common. A word before it may be a brand, as in "pringles can"."""
    words = re.findall(r"[^\W\d_]+", text)
    noun = words[words.index("of") - 1] if "of" in words[1:] else "".join(words[-1:])
    for word in words:
        bare = "".join(letter for letter in normalize("NFKD", word) if not combining(letter))
        is_known = bare.isascii() and (is_common(bare) or bare in _english())
        if not is_known and (word == noun or not word.isascii() or _is_of_another_language(word)):
            return str(word)
    return ""


def _dictionary(language: str) -> Collection[str]:
    from spellchecker import SpellChecker  # here, so that the other profiles run without it

    return SpellChecker(language, distance=1).word_frequency.dictionary


@cache
def _english() -> Container[str]:
    return {*" ".join(everyday_words()).split(), *_dictionary("en")}


@lru_cache(maxsize=1024)
def _is_of_another_language(word: str) -> bool:
    return any(word in _dictionary(language) for language in _OTHER_LANGUAGES)
