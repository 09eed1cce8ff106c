"""Names and tasks."""

from __future__ import annotations

import difflib
import math
import numbers
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from attention_nodes.errors import AttentionError, Code
from attention_nodes.geometry import NO_BOX, Box, centre, contains
from attention_nodes.settings import DEFAULT_RELEVANCE

UNKNOWN = "unknown"
_LONGEST_NAME = 200
_HIGHEST_RELEVANCE = 1000


@dataclass(frozen=True)
class Keyword:
    name: str
    relevance: float = DEFAULT_RELEVANCE


@dataclass(frozen=True)
class Task:
    id: int = 0
    keywords: tuple[Keyword, ...] = ()
    region: Box = NO_BOX
    errand: bool = False

    def relevance(self, label: str) -> float:
        """0 for what the task does not ask for."""
        return next((keyword.relevance for keyword in self.keywords if keyword.name == label), 0.0)

    def wants(self, label: str, box: Box) -> bool:
        return self.relevance(label) > 0 and (self.region == NO_BOX or contains(self.region, *centre(box)))


def checked_name(name: object) -> str:
    """The name without surrounding spaces, and in one Unicode form however it was typed."""
    if not isinstance(name, str) or not name.strip():
        raise AttentionError(f"{name!r} is not a name; give some text, such as 'cup'")
    name = unicodedata.normalize("NFC", name.strip()).replace("\N{NO-BREAK SPACE}", " ")
    if len(name) > _LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise AttentionError(f"the name {name[:40]!r} must be one line of at most {_LONGEST_NAME} printable characters")
    if name == UNKNOWN:
        raise AttentionError(f"{UNKNOWN!r} is the label of what was never taught; choose another name")
    return name


def checked_box(values: Any, what: str = "box") -> Box:
    try:
        box = Box(*map(float, values))
        if not all(map(math.isfinite, box)):
            raise ValueError
    except (TypeError, ValueError):
        raise AttentionError(f"the {what} {values!r} is not four numbers; give (x, y, width, height)") from None
    if min(box.width, box.height) <= 0:
        raise AttentionError(f"the {what} {tuple(box)} is empty; give (x, y, width, height) with a size above 0")
    return box


def unknown_object(name: str, known: Collection[str]) -> AttentionError:
    by_lower_case = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name.casefold(), by_lower_case, n=1)
    hint = f" (did you mean {by_lower_case[close[0]]!r}?)" if close else ""
    others = f", or use one of: {', '.join(sorted(known))}" if known else "; nothing has been taught yet"
    return AttentionError(f"{name!r} is not a taught object{hint}; teach it first{others}", Code.UNKNOWN_OBJECT)


def checked_keywords(keywords: Iterable[Keyword], known: Collection[str]) -> tuple[Keyword, ...]:
    relevances: dict[str, float] = {}
    for keyword in keywords:
        name = checked_name(keyword.name)
        if name not in known:
            raise unknown_object(name, known)
        if name in relevances:
            raise AttentionError(f"the task names {name!r} twice; give it once")
        if not isinstance(keyword.relevance, numbers.Real) or not 0 < float(keyword.relevance) <= _HIGHEST_RELEVANCE:
            raise AttentionError(
                f"the relevance of {name!r} is {keyword.relevance!r}; "
                f"give a number above 0 and at most {_HIGHEST_RELEVANCE}, such as {DEFAULT_RELEVANCE}"
            )
        relevances[name] = float(keyword.relevance)
    return tuple(Keyword(name, relevance) for name, relevance in relevances.items())
