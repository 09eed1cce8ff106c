"""From a task's keywords to what the ontology and the object map know of each."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

from attention_nodes.core.frames import Frame
from attention_nodes.core.labels import is_among
from attention_nodes.core.messages import Question
from attention_nodes.core.phrases import Relation
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Keyword, Target, Task
from attention_nodes.object_map.answers import answers
from attention_nodes.object_map.entry import Entry, Evidence
from attention_nodes.object_map.mapping import Mapper
from attention_nodes.relevance.sought import Sought, measured_size
from attention_nodes.working_memory.planner import Planner
from attention_nodes.working_memory.recall import Recall
from attention_nodes.working_memory.whereabouts import Whereabouts

# A thing is recognised down to this share of the picture's width. At 640 pixels that is 32, below which COCO calls it
# small, and detectors lose half of their precision. The search needs as many pixels whatever the width.
_LEAST_SHARE, _LEAST_PIXELS = 1 / 20, 32
# The detector reports all its labels all the time, so its looks are kept for things of every size.
DETECTOR_REACHES: dict[Hashable, float] = {step: 0.5 * 2 ** (step / 4) for step in range(18)}
_BESIDE = {Relation.ON, Relation.IN, Relation.NEAR, Relation.LEFT, Relation.RIGHT, Relation.BEHIND, Relation.FRONT}


class Wanted:
    def __init__(self, planner: Planner, recall: Recall, mapper: Mapper) -> None:
        self._planner, self._recall, self._mapper, self.map = planner, recall, mapper, mapper.map
        self.has_detector = bool(planner.detected)

    @property
    def whereabouts(self) -> Whereabouts:
        return self._planner.whereabouts

    def is_animate(self, label: str) -> bool:
        return self._planner.is_animate(label)

    def of(
        self, task: Task, frame: Frame | None, question: Question | None = None, idle_s: float = 0.0
    ) -> list[Sought]:
        """One for each keyword that is more than a cue. With a question, what grounding has seen unasked counts too."""
        needed = {name for target in task.targets for name in target.keywords}
        return [self._sought(one, task, frame, question, idle_s) for one in task.keywords if one.name in needed]

    def by_label(self, name: str) -> dict[str, list[Entry]]:
        """The entries of a name, also those that have gone. With no name, of each label that is not furniture."""
        if name:
            targets = self._planner.targets(self._planner.checked([Keyword(name)]), 0)
            return {name: self._entries([one for one in targets if one.answers])}
        own: dict[str, list[Entry]] = {}
        for entry in self.map.entries.values():
            if (
                entry.history
                and entry.label
                and not (self.whereabouts.is_furniture(entry.label) or self.is_animate(entry.label))
            ):
                own.setdefault(entry.label, []).append(entry)
        return own

    def _sought(
        self, keyword: Keyword, task: Task, frame: Frame | None, question: Question | None, idle_s: float
    ) -> Sought:
        targets, anchors = [one for one in task.targets if keyword.name in one.answers], list[str]()
        is_plain, in_view = bool(targets), self._mapper.in_view
        for part, target in ((part, one) for one in task.targets for part in one.parts if part.keyword == keyword.name):
            phrase = self._planner.read(part.label)[0].phrase
            targets += [target] * (part.description in map(str, phrase.descriptions))
            beside = (one for one in phrase.conditions if one.relation in _BESIDE and not one.negated)
            anchors += (own.noun for one in beside for anchor in one.anchors for own in anchor.descriptions)
        entries = self._entries(targets)
        if is_plain or not targets:
            candidates = [one for one in entries if any(_answers(targets, *pair) for pair in one.labels.items())]
            words = {word for one in targets for word in one.words}
            if question and (terms := tuple(one for one in question.terms if one.text in words)):
                found = answers(
                    self.map, partial(_answers, targets), keyword.name, replace(question, terms=terms), in_view
                )
                entries = candidates = [one.entry for one in found]
        else:
            candidates = [self.map.entries[one.id] for one in self._recall.where_is(keyword.name, question)]
        names = [name for one in targets for name in one.words or [one.name]]
        size = measured_size(entries) or min(
            map(self.whereabouts.size, names), default=self.whereabouts.size(keyword.name)
        )
        is_searched_for = frame and any(one.source is Source.SEARCH and not one.detected for one in targets)
        reach = size / max(_LEAST_SHARE, _LEAST_PIXELS / frame.width if frame and is_searched_for else 0.0)
        step = min(DETECTOR_REACHES, key=lambda one: abs(DETECTOR_REACHES[one] / reach - 1))
        looks = {step if one.detected else (one.source, one.name) for one in targets}
        animate = bool(names) and all(map(self.is_animate, names))
        return Sought(
            keyword.name,
            keyword.relevance,
            min(reach, DETECTOR_REACHES[step]) if step in looks else reach,
            tuple(looks),
            [] if animate else entries,
            candidates,
            in_view,
            self.whereabouts.usual_for(names, anchors),
            bool(anchors) or any(map(self.whereabouts.usual_places, names)),
            animate,
            self.map.now_s + idle_s,
            frame.stamp_ns if frame else 0,
        )

    def _entries(self, targets: Sequence[Target]) -> list[Entry]:
        names, words = {one.name for one in targets}, {word for one in targets for word in one.words}
        return [
            entry
            for entry in self.map.entries.values()
            if not names.isdisjoint(entry.labels)
            or (words and (entry.label in words or any(_answers(targets, *pair) for pair in entry.labels.items())))
        ]


def _answers(targets: Sequence[Target], label: str, evidence: Evidence) -> bool:
    return any(
        not evidence.taught and is_among(label, one.words)
        if one.words
        else label == one.name and one.admits(evidence.instance)
        for one in targets
    )
