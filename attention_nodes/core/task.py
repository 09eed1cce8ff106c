"""Names and tasks."""

from __future__ import annotations

import difflib
import math
import numbers
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import NO_BOX, Box, centre, contains
from attention_nodes.core.limits import LONGEST_NAME, MOST_KEYWORDS, within_limit
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.core.sources import Source

if TYPE_CHECKING:
    from attention_nodes.core.frames import Frame

UNKNOWN = "unknown"
INSTANCE_MARK = ":"  # the keyword "mug:mine" insists on that instance
OPEN_ADVICE = "The profile `open` finds things by their words, with nothing taught"
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # which some scripts, and emoji, are spelled with
_HIGHEST_RELEVANCE = 1000
_LONGEST_SHOWING_S = 600
_NAMED_REGIONS = {  # in shares of the image
    "centre": (0.25, 0.25, 0.5, 0.5),
    "center": (0.25, 0.25, 0.5, 0.5),
    "left": (0, 0, 0.5, 1),
    "right": (0.5, 0, 0.5, 1),
    "top": (0, 0, 1, 0.5),
    "bottom": (0, 0.5, 1, 0.5),
}


class Role(str, Enum):
    """A keyword's part in "who is doing what to whom". The order is that of Keyword.msg's constants."""

    OBJECT = "object"
    SUBJECT = "subject"
    ACTION = "action"


@dataclass(frozen=True)
class Keyword:
    name: str
    relevance: float = DEFAULT_RELEVANCE
    role: Role = Role.OBJECT
    instance: str = ""  # bias the search for this instance of the object


Keywords = Mapping[str, float] | Iterable[Keyword]


@dataclass(frozen=True)
class Region:
    box: Box = NO_BOX
    name: str = ""


@dataclass(frozen=True)
class PhrasePart:
    """A target's part in a phrase that it cannot answer alone, such as "the cup on the table"."""

    label: str  # under which what answers the phrase is reported
    keyword: str
    description: str  # that the target stands for in it
    only: str = ""  # the instance that this insists on


@dataclass(frozen=True)
class Target:
    """What a task makes relevant: a taught object, a detector's label or, in `open`, a phrase."""

    name: str
    relevance: float
    answers: tuple[str, ...]  # the keywords that finding it satisfies
    instance: str = ""
    likely_size: float = 0.0  # as `Frame.log_size`
    size_spread: float = 0.0  # 0 if no size is expected
    words: tuple[str, ...] = ()  # phrases, any of which may describe it; none for a taught object
    only: tuple[str, ...] = ()  # for each answer, the instance that it insists on, or ""
    taught: bool = True
    detected: bool = False  # it is one of the detector's labels
    parts: tuple[PhrasePart, ...] = ()

    @property
    def cue(self) -> bool:
        """It is looked for only because it says where a target may be, and is not reported. A taught one is mapped."""
        return not (self.answers or self.parts)

    @property
    def keywords(self) -> set[str]:
        """Those that need it."""
        return {*self.answers, *(one.keyword for one in self.parts)}

    @property
    def source(self) -> Source:
        """The one that can say whether a thing is this."""
        return Source.GROUNDING if self.words else Source.SEARCH if self.taught else Source.DETECTOR

    def admits(self, instance: str | None) -> bool:
        return not self.only or "" in self.only or instance in self.only


@dataclass(frozen=True)
class Task:
    id: int = 0
    keywords: tuple[Keyword, ...] = ()
    region: Region = Region()
    errand: bool = False  # Task.msg's name for the task of a find goal
    targets: tuple[Target, ...] = ()

    def target(self, label: str) -> Target | None:
        own = next((target for target in self.targets if target.name == label), None)
        return own or next((target for target in self.phrases if target.name == label), None)

    @property
    def phrases(self) -> list[Target]:
        """Those that no source can find. Working memory answers them from the finds of their parts."""
        answers: dict[str, dict[str, float]] = {}
        for part in (part for target in self.targets for part in target.parts):
            relevance = next((one.relevance for one in self.keywords if one.name == part.keyword), DEFAULT_RELEVANCE)
            answers.setdefault(part.label, {})[part.keyword] = relevance
        return [Target(label, max(own.values()), tuple(own), taught=False) for label, own in answers.items()]

    @property
    def reported(self) -> list[Target]:
        """Those whose labels its detections may have."""
        return [*(target for target in self.targets if target.answers), *self.phrases]

    @property
    def words(self) -> list[str]:
        """By which grounding knows what it asks for."""
        return list(dict.fromkeys(word for target in self.targets if not target.cue for word in target.words))

    def relevance(self, label: str) -> float:
        """0 for what is irrelevant."""
        return target.relevance if (target := self.target(label)) else 0.0

    def admits(self, label: str, instance: str | None) -> bool:
        return not (target := self.target(label)) or target.admits(instance)

    def needs(self, source: Source) -> bool:
        """With nothing to find, the search attends bottom-up."""
        if source is Source.DETECTOR:
            return any(target.detected and not target.cue for target in self.targets)
        return source in ({target.source for target in self.targets if not target.cue} or {Source.SEARCH})

    @property
    def is_the_detectors(self) -> bool:
        """Whether the detector alone can find all that it asks for, so that there is nothing to search for."""
        return {target.source for target in self.targets if not target.cue} == {Source.DETECTOR}

    def stands_for(self, name: str, phrase: str) -> bool:
        """Whether it is a taught object or a detector's label that answers all the keywords that the phrase does."""
        taught, worded = self.target(name), self.target(phrase)
        if not (taught and worded and worded.words) or taught.words:
            return False
        return {*worded.answers} <= {*taught.answers} and {*worded.parts} <= {*taught.parts}

    def emptiness(self, known: Collection[str] | None = None) -> str:
        """Why there is nothing to search for, given which objects are known; empty if there is."""
        sought = (one for one in self.targets if not one.cue)
        if not self.keywords or any(one.words or one.detected or known is None or one.name in known for one in sought):
            return ""
        names = ", ".join(repr(keyword.name) for keyword in self.keywords)
        return f"nothing that is taught answers the task ({names}) any more; teach it again, or set another task"

    def area(self, frame: Frame) -> Box:
        """The region in the frame's pixels, or NO_BOX for everywhere."""
        if not self.region.name:
            return self.region.box
        x, y, width, height = _NAMED_REGIONS[self.region.name]
        return Box(x * frame.width, y * frame.height, width * frame.width, height * frame.height)

    def wants(self, label: str, box: Box, frame: Frame) -> bool:
        """Whether it is to be held. What a relation is to may lie outside the region, and so may a landmark."""
        if (target := self.target(label)) and target.cue:
            return target.source is Source.SEARCH and bool(frame.typical_depth)
        return target is not None and (bool(target.parts) or self._covers(box, frame))

    def shows(self, label: str, box: Box, frame: Frame) -> bool:
        """Whether it is reported. With no keywords all of a detector's boxes are, since they cost no search."""
        return self.answers_with(label) and self._covers(box, frame)

    def answers_with(self, label: str) -> bool:
        return not self.keywords or ((target := self.target(label)) is not None and bool(target.answers))

    def _covers(self, box: Box, frame: Frame) -> bool:
        return (area := self.area(frame)) == NO_BOX or contains(area, *centre(box))


def checked_name(name: object) -> str:
    """The name without surrounding spaces, and in one Unicode form however it was typed."""
    if not isinstance(name, str) or not name.strip():
        raise AttentionError(f"{name!r} is not a name; give some text, such as 'cup'")
    name = unicodedata.normalize("NFC", name.strip()).replace("\N{NO-BREAK SPACE}", " ")
    if len(name) > LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise AttentionError(f"the name {name[:40]!r} must be one line of at most {LONGEST_NAME} printable characters")
    if name == UNKNOWN:
        raise AttentionError(f"{UNKNOWN!r} is the label of what was never taught; choose another name")
    return name


def checked_new_name(name: object) -> str:
    """Also refuses what would not show as it is. Names that are already stored have only to pass `checked_name`."""
    name = checked_name(name)
    hidden = [one for one in name if unicodedata.category(one) in ("Cf", "Zl", "Zp") and one not in _JOINERS]
    if hidden or not any(unicodedata.category(one)[0] in "LNPS" for one in name):
        letter = next(iter(hidden), name[0])
        raise AttentionError(f"the name {name[:40]!a} has the invisible character U+{ord(letter):04X}; type it without")
    return name


def check_labels(name: str, parent: str, instance: str) -> None:
    """For teaching by following, which must refuse a bad one before the showing and not after it."""
    for label in (name, *filter(None, (parent, instance))):
        checked_new_name(label)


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


def checked_region(region: Any) -> Region:
    """From a box, a name, None, or a Region with at most one of the two."""
    if isinstance(region, Region):
        if region.name and region.box != NO_BOX:
            raise AttentionError("the region has both a name and a box; give one")
        region = region.name or (None if region.box == NO_BOX else region.box)
    if not isinstance(region, str):
        return Region() if region is None else Region(checked_box(region, "region"))
    if (name := region.strip().lower()) not in _NAMED_REGIONS:
        raise AttentionError(f"there is no region {region!r}; give a box, or one of {', '.join(_NAMED_REGIONS)}")
    return Region(name=name)


def unknown_object(name: str, taught: Collection[str], also_valid: Collection[str] = ()) -> AttentionError:
    by_lower_case = {other.casefold(): other for other in (*also_valid, *taught)}
    close = difflib.get_close_matches(name.casefold(), by_lower_case, n=1, cutoff=0.75)
    hint = f" (did you mean {by_lower_case[close[0]]!r}?)" if close else ""
    others = f", or use one of: {', '.join(sorted(taught))}" if taught else "; nothing has been taught yet"
    return AttentionError(f"{name!r} is not a taught object{hint}; teach it first{others}", Code.UNKNOWN_OBJECT)


def checked_showing_time(seconds: float) -> float:
    if not 0 < seconds <= _LONGEST_SHOWING_S:
        raise AttentionError(f"the time to follow is {seconds}; give seconds above 0 and at most {_LONGEST_SHOWING_S}")
    return seconds


def unknown_track(track_id: int) -> AttentionError:
    return AttentionError(
        f"no track has the id {track_id} now; give one of the current tracks' ids", Code.UNKNOWN_OBJECT
    )


def as_keywords(given: Keywords) -> list[Keyword]:
    if isinstance(given, Mapping):
        return [Keyword(name, relevance) for name, relevance in given.items()]
    keywords: list[Any] = list(given) if isinstance(given, Iterable) else [None]
    if not all(isinstance(keyword, Keyword) for keyword in keywords):
        raise AttentionError(f"the task is {given!r}; give names with relevances, such as {{'cup': 2.0}}, or Keywords")
    return keywords


def checked_keywords(keywords: Iterable[Keyword]) -> tuple[Keyword, ...]:
    checked: dict[str, Keyword] = {}
    for keyword in keywords:
        within_limit(len(checked) + 1, MOST_KEYWORDS, "keywords")
        name = checked_name(keyword.name)
        if name in checked:
            raise AttentionError(f"the task names {name!r} twice; give it once")
        if not isinstance(keyword.relevance, numbers.Real) or not 0 < float(keyword.relevance) <= _HIGHEST_RELEVANCE:
            raise AttentionError(
                f"the relevance of {name!r} is {keyword.relevance!r}; "
                f"give a number above 0 and at most {_HIGHEST_RELEVANCE}, such as {DEFAULT_RELEVANCE}"
            )
        if keyword.role not in list(Role):
            raise AttentionError(f"the role of {name!r} is {keyword.role!r}; give object, subject or action")
        instance = keyword.instance and checked_name(keyword.instance)
        checked[name] = Keyword(name, float(keyword.relevance), Role(keyword.role), instance)
    return tuple(checked.values())
