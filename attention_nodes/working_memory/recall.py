"""`where_is`: from a user's name for something to the things in the map that answer it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.labels import is_among
from attention_nodes.core.messages import MapChanges, Question
from attention_nodes.core.phrases import Description, Phrase, plain
from attention_nodes.core.results import Recollection
from attention_nodes.core.task import checked_name, unknown_object
from attention_nodes.object_map.answers import Answer, answers, distinct
from attention_nodes.object_map.entry import Entry, Evidence
from attention_nodes.object_map.layouts import layout_of
from attention_nodes.questions.colours import has_colours
from attention_nodes.questions.selection import chosen, meeting
from attention_nodes.working_memory.planner import Planner
from attention_nodes.working_memory.reading import Noun, Reading
from attention_nodes.working_memory.scene import Scene


class Recall:
    """What this profile cannot name is left out of the answers, and stays in the map."""

    def __init__(self, scene: Scene, planner: Planner) -> None:
        self._scene, self._mapper, self._map, self._planner = scene, scene.mapper, scene.mapper.map, planner

    def words_for(self, name: str) -> tuple[str, ...] | None:
        """To have grounding make a question of: none for everything, and None if there is no need."""
        if not name:
            return () if self._planner.knows_words else None
        return (
            tuple(dict.fromkeys(word for noun in self._nouns(name) for word in self._planner.words(noun.name))) or None
        )

    def where_is(self, name: str, question: Question | None) -> list[Recollection]:
        """Of an object, of the members of a class, of a phrase, or, with no name, of everything."""
        in_view = self._mapper.in_view
        return [
            one.entry.recollection(one.label, one.evidence, one.entry.id in in_view)
            for one in self._things(name, question)
        ]

    def require_taught(self, name: str) -> None:
        """Refuses a word of the ontology under which nothing is taught."""
        for noun in () if self._planner.knows_words else self._nouns(name):
            if not self._planner.members(noun.name):
                raise unknown_object(noun.name, self._planner.objects)

    def clear(self, name: str, question: Question | None) -> int:
        """With their history. Returns how many things `where_is` gave."""
        things = self._things(name, question)
        for entry in [one.entry for one in things] if name else [*self._map.entries.values()]:
            self._map.remove(entry)
        for reading in (one for one in (self._planner.read(checked_name(name)) if name else ()) if one.is_plain):
            # What was doubted beside a surer one would otherwise take its place.
            while found := {
                one.entry.id: one for noun in reading.nouns for one in self._answers(noun.name, "", question)
            }:
                for one in found.values():
                    self._map.remove(one.entry)
        return len(things)

    def remove(self, entry_id: int) -> int:
        if entry_id not in self._map.entries:
            raise AttentionError(f"nothing with the id {entry_id} is remembered", Code.UNKNOWN_OBJECT)
        self._map.remove(self._map.entries[entry_id])
        return 1

    def forget(self, names: Collection[str]) -> None:
        """Objects that are no longer taught, or have been taught anew."""
        for entry in list(self._map.entries.values()) if names else ():
            self._map.unlabel(entry, [label for label, own in entry.labels.items() if own.taught and label in names])

    def changes(self, most: int | None = None) -> MapChanges | None:
        return self._map.changes(self._is_animate, most)

    def _nouns(self, name: str) -> list[Noun]:
        return [noun for reading in self._planner.read(checked_name(name)) for noun in reading.nouns]

    def _things(self, name: str, question: Question | None) -> list[Answer]:
        """One for each thing, the surest first."""
        if not name:
            return self._distinct(self._answers("", "", question), "")
        found = (one for reading in self._planner.read(checked_name(name)) for one in self._read(reading, question))
        things: dict[int, Answer] = {}
        for one in sorted(found, key=lambda one: -one.sureness):
            things.setdefault(one.entry.id, one)
        return list(things.values())

    def _read(self, reading: Reading, question: Question | None) -> list[Answer]:
        label, phrase = reading.label, reading.phrase
        each = {noun: self._answers(noun.name, label, question) for noun in reading.nouns}
        if reading.is_plain:
            return self._distinct([one for own in each.values() for one in own], label)
        kinds = {
            noun.description: {
                one.entry.id: one
                for one in self._distinct(own, label)
                if noun.name != noun.description.noun
                or not noun.description.has_colour
                or has_colours(one.entry.thumbnail_jpeg, noun.description)
            }
            for noun, own in each.items()
        }
        heads = {key: one._replace(label=label) for kind in phrase.descriptions for key, one in kinds[kind].items()}
        if kept := self._scene.answering.choices.get(label, set()) & heads.keys():
            return [heads[key] for key in kept]
        # A folder may have places that were stored under the whole phrase.
        stored = answers(self._map, lambda own, _: plain(own) == plain(label), label, None, ())
        return [heads[key] for key in self._selected(phrase, kinds) if key in heads] + self._distinct(stored, label)

    def _selected(self, phrase: Phrase, kinds: dict[Description, dict[int, Answer]]) -> list[int]:
        """A thing's relations are judged from where it was last seen, and a choice from where the camera is."""
        entries = list({key: one.entry for own in kinds.values() for key, one in own.items()}.values())
        ids = np.array([one.id for one in entries])

        def is_a(description: Description) -> Array:
            return np.isin(ids, list(kinds[description]))

        fits = np.any([is_a(one) for one in phrase.descriptions], axis=0)
        for frame in {entries[row].frame for row in np.flatnonzero(fits)} if phrase.conditions else ():
            is_its = np.array([one.frame == frame for one in entries])
            fits &= ~is_its | (meeting(phrase, layout_of(entries, frame), is_a) if frame else False)
        if not (phrase.choice and fits.any()):
            return list(ids[fits].tolist())
        last, now = max((entries[row] for row in np.flatnonzero(fits)), key=lambda one: one.seen_s), self._scene.latest
        is_current = last.place and now.pose and last.place.frame_id == now.fixed_frame
        layout = layout_of(entries, now if is_current else last.frame or now)
        return list(ids[chosen(phrase.choice, fits, layout, is_a)].tolist())

    def _distinct(self, found: list[Answer], name: str) -> list[Answer]:
        return distinct(found, self._mapper.in_view, self._is_animate, name)

    def _answers(self, name: str, label: str, question: Question | None) -> list[Answer]:
        """For one noun, or for none. What only its words have found gets the label."""
        planner = self._planner
        members, words = (planner.members(name), planner.words(name)) if name else (set(planner.objects), ())
        instance = planner.insisted(name)[1]
        if question and name:
            question = (
                replace(question, terms=tuple(one for one in question.terms if one.text in words)) if words else None
            )

        def admits(own: str, evidence: Evidence) -> bool:
            if evidence.taught or own in planner.detected:
                return own in members and instance in ("", evidence.instance)
            return is_among(own, words) if name else planner.knows_words

        return answers(self._map, admits, label or name, question, self._mapper.in_view)

    def _is_animate(self, entry: Entry) -> bool:
        """What has been taught goes by its name alone, since grounding may take a toy for an animal."""
        taught = [label for label, evidence in entry.labels.items() if evidence.taught]
        return any(map(self._planner.is_animate, taught or [*entry.labels, entry.kind]))
