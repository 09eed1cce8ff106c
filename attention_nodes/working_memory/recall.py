"""`where_is`: from a user's name for something to the things in the map that answer it."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import MapChanges, Question
from attention_nodes.core.optics import Position
from attention_nodes.core.phrases import plain
from attention_nodes.core.results import Recollection
from attention_nodes.core.task import Task, checked_name, unknown_object
from attention_nodes.object_map.answers import Answer, answers, recollections
from attention_nodes.object_map.entry import Entry, Evidence
from attention_nodes.object_map.mapping import Mapper
from attention_nodes.working_memory.planner import Planner


class Recall:
    """What this profile cannot name is left out of the answers, and stays in the map."""

    def __init__(self, mapper: Mapper, planner: Planner) -> None:
        self._mapper, self._map, self._planner = mapper, mapper.map, planner

    def words_for(self, name: str) -> tuple[str, ...] | None:
        """To have grounding make a question of: none for everything, and None if there is no need."""
        return (self._planner.words(name) or None) if name else () if self._planner.knows_words else None

    def where_is(self, name: str, question: Question | None) -> list[Recollection]:
        """Of an object, of the members of a class, of a phrase, or, with no name, of everything."""
        return recollections(self._answers(name, question), self._mapper.in_view, self._is_animate, name)

    def places_for(self, task: Task, frame: Frame) -> Iterator[tuple[int, Position]]:
        """The ids and places of the task's targets, in the frame's fixed frame; the latest first."""
        for entry in reversed(self._map.entries.values()):
            labels = (label for label, own in entry.labels.items() if task.admits(label, own.instance))
            is_sought = any(not target.cue for target in filter(None, map(task.target, labels)))
            if is_sought and not entry.is_gone and entry.place and entry.place.frame_id == frame.fixed_frame:
                yield entry.id, entry.place.position

    def require_taught(self, name: str) -> None:
        """Refuses a word of the ontology under which nothing is taught."""
        if not self._planner.members(name) and not self._planner.knows_words:
            raise unknown_object(checked_name(name), self._planner.objects)

    def clear(self, name: str, question: Question | None) -> int:
        """With their history. Returns how many things `where_is` gave."""
        count = len(self.where_is(name, question))
        # What was doubted beside a surer one would otherwise take its place.
        while (
            entries := [one.entry for one in self._answers(name, question)] if name else [*self._map.entries.values()]
        ):
            for entry in entries:
                self._map.remove(entry)
        return count

    def forget(self, names: Collection[str]) -> None:
        """Objects that are no longer taught, or have been taught anew."""
        for entry in list(self._map.entries.values()) if names else ():
            self._map.unlabel(entry, [label for label, own in entry.labels.items() if own.taught and label in names])

    def changes(self, most: int | None = None) -> MapChanges | None:
        return self._map.changes(self._is_animate, most)

    def _answers(self, name: str, question: Question | None) -> list[Answer]:
        planner, name = self._planner, name and checked_name(name)
        members, words = (planner.members(name), planner.words(name)) if name else (set(planner.objects), ())
        instance = planner.insisted(name)[1]

        def admits(label: str, evidence: Evidence) -> bool:
            if evidence.taught or label in planner.detected:
                return label in members and instance in ("", evidence.instance)
            return plain(label) in words if name else planner.knows_words

        return answers(self._map, admits, name, question, self._mapper.in_view)

    def _is_animate(self, entry: Entry) -> bool:
        """What has been taught goes by its name alone, since grounding may take a toy for an animal."""
        taught = [label for label, evidence in entry.labels.items() if evidence.taught]
        return any(map(self._planner.is_animate, taught or [*entry.labels, entry.kind]))
