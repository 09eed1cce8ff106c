"""The task's phrases, answered from the finds of their parts: in a still, and frame by frame in a stream."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Portrait
from attention_nodes.core.phrases import Description, Phrase
from attention_nodes.core.results import Detection
from attention_nodes.core.task import Task
from attention_nodes.questions.colours import has_colours
from attention_nodes.questions.layout import Layout, depth_range
from attention_nodes.questions.selection import chosen, meeting

PhraseOf = Callable[[str], Phrase]
_ONE_THING = 0.6  # the overlap of two finds
_SETTLED_S, _LONGEST_WAIT_S = 0.6, 2.0  # with no new find, and in all; a search finds things one by one


class PartFind(NamedTuple):
    found: Detection
    depth: float
    portrait: Portrait | None
    is_seen: bool = True


class Finds:
    """Those of one picture, the best first. Two that are of one thing count once."""

    def __init__(self, finds: Sequence[PartFind], task: Task, frame: Frame) -> None:
        self._finds, self._task, boxes = finds, task, [one.found.box for one in finds]
        depths = [depth_range(one.depth, one.portrait.surface if one.portrait else None, frame) for one in finds]
        self.layout = Layout.of(frame, np.array(boxes), np.array(depths))
        self.ids = ids = np.array([one.found.id for one in finds], int)
        self.are_seen = np.array([one.is_seen for one in finds], bool)
        self._repeats = np.tril((overlaps(boxes, boxes) > _ONE_THING) | (ids[:, None] == ids), -1)
        self._kinds: dict[tuple[str, Description], Array] = {}

    def is_a(self, label: str, description: Description) -> Array:
        """For each, whether it stands for that description in the phrase of that label."""
        if (key := (label, description)) not in self._kinds:
            self._kinds[key] = np.array([self._fits(one, label, description) for one in self._finds], bool)
        return self._kinds[key]

    def are_any(self, label: str, descriptions: Iterable[Description]) -> Array:
        return np.asarray(np.any([self.is_a(label, one) for one in descriptions], axis=0))

    def meeting(self, label: str, phrase: Phrase) -> Array:
        fits = meeting(phrase, self.layout, partial(self.is_a, label))
        fits &= np.array([self._task.shows(label, one.found.box, self.layout.frame) for one in self._finds], bool)
        return np.asarray(fits & ~(self._repeats & fits).any(axis=1))

    def chosen(self, label: str, phrase: Phrase, fits: Array) -> list[int]:
        return chosen(phrase.choice, fits, self.layout, partial(self.is_a, label))

    def _fits(self, find: PartFind, label: str, description: Description) -> bool:
        if not (target := self._task.target(find.found.label)):
            return False
        parts = (one for one in target.parts if (one.label, one.description) == (label, str(description)))
        if not any(one.only in ("", find.found.instance) for one in parts):
            return False
        is_judged = target.words or not description.has_colour  # grounding has seen to the colours
        return bool(is_judged or (find.portrait and has_colours(find.portrait.thumbnail_jpeg, description)))


class _Progress:
    """Of one phrase, in one epoch of one camera."""

    def __init__(self, epoch: int) -> None:
        self.epoch, self._parts, self._meeting = epoch, set[int](), set[int]()  # ids
        self._first_s, self._newest_s = -math.inf, -math.inf

    def meeting(self, label: str, phrase: Phrase, finds: Finds) -> Array:
        """Like `Finds.meeting`. What a further find could rule out has to wait until those have stopped coming."""
        now_s, ids = finds.layout.frame.age_s, finds.ids
        parts = set(ids[finds.are_any(label, phrase.all_descriptions())].tolist())
        if parts - self._parts:
            self._first_s, self._newest_s = now_s if now_s - self._newest_s > _LONGEST_WAIT_S else self._first_s, now_s
        was_meeting = np.isin(ids, list(self._meeting)) & finds.are_any(label, phrase.descriptions)
        lacks_anchor = not all(finds.are_any(label, one.descriptions).any() for one in phrase.anchors)
        # A hidden thing stays as it was. So does one whose relation is to something that is no longer held.
        fits = np.where(finds.are_seen, finds.meeting(label, phrase) | (was_meeting & lacks_anchor), was_meeting)
        is_settled = now_s - self._first_s >= _LONGEST_WAIT_S or (
            now_s - self._newest_s >= _SETTLED_S and not lacks_anchor
        )
        if phrase.is_exclusive and not is_settled:
            fits &= was_meeting & (phrase.choice is None)
        self._parts, self._meeting = parts, set(ids[fits].tolist())
        return fits


class Answering:
    """For a stream. A choice stays on its object for as long as any camera holds that."""

    def __init__(self, phrase_of: PhraseOf) -> None:
        self._phrase_of = phrase_of
        self._progress: dict[tuple[str, int], _Progress] = {}  # by label and camera
        self.choices: dict[str, set[int]] = {}  # the ids, by label

    def keep(self, labels: Collection[str]) -> None:
        """The other phrases are no longer asked for."""
        self._progress = {key: own for key, own in self._progress.items() if key[0] in labels}
        self.choices = {label: ids for label, ids in self.choices.items() if label in labels}

    def answers(self, label: str, finds: Finds, held: Collection[int]) -> list[int]:
        """Rows of the finds. `held` are the ids of all cameras' tracks that are not lost."""
        phrase, frame = self._phrase_of(label), finds.layout.frame
        if kept := self.choices.get(label, set()).intersection(held):
            rows = np.flatnonzero(finds.are_any(label, phrase.descriptions) & np.isin(finds.ids, list(kept)))
            return list(rows[np.sort(np.unique(finds.ids[rows], return_index=True)[1])].tolist())
        self.choices.pop(label, None)
        if not (progress := self._progress.get((label, frame.camera))) or progress.epoch != frame.epoch:
            self._progress[label, frame.camera] = progress = _Progress(frame.epoch)
        fits = progress.meeting(label, phrase, finds)
        if not phrase.choice:
            return list(np.flatnonzero(fits).tolist())
        picked = finds.chosen(label, phrase, fits & finds.are_seen)
        self.choices[label] = set(finds.ids[picked].tolist())
        return picked
