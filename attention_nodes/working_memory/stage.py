"""The working-memory stage (Navalpakkam and Itti 2005, sections 3 and 4): tracks and sightings in, results out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Correction, Feedback, Followed, Neighbours, Report, Sightings, Targets
from attention_nodes.core.phrases import plain
from attention_nodes.core.relevance_map import NEUTRAL_MAP
from attention_nodes.core.results import Detection, Explanation, Recollection, TaughtObject
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import UNKNOWN, Keyword, Region, Target, Task, checked_name, unknown_object
from attention_nodes.long_term.catalogue import changed_objects
from attention_nodes.long_term.experience import Experience
from attention_nodes.long_term.places import Place
from attention_nodes.working_memory.marks import Marks
from attention_nodes.working_memory.ontology import Ontology
from attention_nodes.working_memory.planner import Planner
from attention_nodes.working_memory.recollections import merged, surest_first
from attention_nodes.working_memory.scene import Scene

_Seen = TypeVar("_Seen", bound=Detection)


class WorkingMemory:
    """`targets` is replaced by a new object whenever biasing has to hear of a change."""

    def __init__(
        self, ontology: Ontology, settings: Settings, check_words: Callable[[str], None] | None = None
    ) -> None:
        """`check_words` is given in `open`. It refuses a text that grounding cannot read."""
        self._planner, self._prior = (
            Planner(ontology, Experience(), check_words, settings.profile != "paper"),
            settings.prior,
        )
        self.targets = Targets(Task(), Task(), NEUTRAL_MAP)
        self.scene = Scene(settings)
        self._last_task_id, self._last_correction, self._restored = 0, 0, False

    @property
    def experience(self) -> Experience:
        return self._planner.experience

    @property
    def knows_words(self) -> bool:
        return self._planner.knows_words

    def restore(self, standing: Task, experience: Experience) -> None:
        """Call it after the first `set_objects`."""
        self._planner.experience, self._last_task_id, self._restored = experience, standing.id, True
        self._switch(standing, standing)

    def set_objects(self, objects: Sequence[TaughtObject], neighbours: Sequence[Neighbours] | None = None) -> None:
        before, changed = self._planner.neighbours, changed_objects(self._planner.objects.values(), objects)
        self._planner.neighbours = before if neighbours is None else neighbours
        if self._restored:  # otherwise the objects are not new, only new to us
            self.experience.forget(changed)
            self.scene.remembered.clear(self.scene.remembered.where_is(changed))
        if self._planner.set_objects(objects) or self._planner.neighbours != before:
            self._plan_again(prior_too=bool(changed))
        if not self.knows_words:
            self._drop_untaught()

    def correct(self, corrections: Iterable[Correction], are_new: bool = True) -> None:
        """Forgets the places of the finds that they are about. Each counts once."""
        for one in corrections:
            for box in one.boxes if are_new and one.example_id > self._last_correction else ():
                self.scene.remembered.drop_wrong(one.name, box)
            self._last_correction = max(self._last_correction, one.example_id)

    def restore_places(self, places: Collection[Place]) -> None:
        self.scene.restore(places)
        if self._restored and not self.knows_words:
            self._drop_untaught()

    def targets_of(self, keywords: Iterable[Keyword]) -> tuple[Target, ...]:
        """What a task would search for. It refuses what `set_task` would, and changes nothing."""
        return self._planner.targets(self._planner.checked(keywords), self._prior)

    def set_task(self, keywords: Iterable[Keyword], region: Region) -> Task:
        """The standing task. During a find goal it waits its turn."""
        task, current = self._new_task(keywords, region), self.targets.current
        self._switch(current if current.errand else task, task)
        return task

    def start_goal(self, keywords: Iterable[Keyword], region: Region) -> Task:
        task = self._new_task(keywords, region)
        if not task.keywords:
            raise AttentionError("there is nothing to find; give at least one keyword")
        self._switch(replace(task, errand=True), self.targets.standing)
        return self.targets.current

    def end_goal(self) -> None:
        self._switch(self.targets.standing, self.targets.standing)

    def explain(self, entity: str, keywords: Iterable[Keyword] | None) -> Explanation:
        return self._planner.explain(entity, self.targets.current.keywords if keywords is None else keywords)

    def keywords(self) -> list[Keyword]:
        return self._planner.keywords()

    def where_is(self, name: str) -> list[Detection]:
        """Of an object, of the members of a class, of a phrase, or, with no name, of everything."""
        return self._named(name, self.scene.remembered.where_is)

    def recorded_as(self, name: str) -> tuple[str, ...] | None:
        """The words to ask grounding's record for: none for everything, and None if it is not to be asked."""
        return (self._planner.words(name) or None) if name else () if self.knows_words else None

    def recall(self, name: str, recorded: Sequence[Recollection]) -> list[Recollection]:
        """The full record of `where_is`, with grounding's answer: each object once, and the surest first."""
        return surest_first(self._with(recorded, self._named(name, self.scene.remembered.recollections)))

    def last_seen(self, name: str, recorded: Sequence[Recollection]) -> list[Recollection]:
        """As `recall`, but with each object's last score and position, and the most recently seen first."""
        evidence = {one.id: one for one in self._named(name, self.scene.remembered.recollections)}
        return self._with(recorded, [replace(evidence[one.id], **vars(one)) for one in self.where_is(name)])

    def require_taught(self, name: str) -> None:
        """Refuses a word of the ontology under which nothing is taught."""
        if not self._planner.members(name) and not self.knows_words:
            raise unknown_object(checked_name(name), self._planner.objects)

    def clear_remembered(self, name: str, recorded: Sequence[Recollection] = ()) -> int:
        """`recorded` has been cleared from grounding's record. Returns how many objects went in all."""
        count = len(self.recall(name, recorded))
        self.scene.remembered.clear(self.where_is(name))
        return count

    def likely_places(self) -> Array:
        return self.experience.likely_places(self.targets.current)

    def report(self, followed: Followed) -> Report:
        return self.scene.report(followed, self.targets.current)

    def observe(self, sightings: Sightings) -> Feedback:
        task = self.targets.current
        answer = self.scene.observe(sightings, task, self._planner.objects)
        if task.keywords and self.experience.observe(sightings, task, self.scene.marks.relevance):
            self._plan_again()
        return answer

    def observe_look(self, sightings: Sightings) -> None:
        """Grounding's, which is about an earlier frame than the search's last."""
        places = [one.box for one in sightings.sightings if one.label == UNKNOWN]
        self.scene.remembered.drop_at(places, sightings.frame, self._planner.objects)
        if sightings.task_id == self.targets.current.id:
            self.scene.marks.observe(sightings, self.targets.current)

    def _with(self, recorded: Sequence[Recollection], tracked: Sequence[Recollection]) -> list[Recollection]:
        return merged(tracked, [one for one in recorded if self.scene.remembered.is_fresh(one)])

    def _named(self, name: str, of_labels: Callable[[set[str] | None], list[_Seen]]) -> list[_Seen]:
        instance = name and self._planner.insisted(checked_name(name))[1]
        return [one for one in of_labels(self._labels(name)) if instance in ("", one.instance)]

    def _drop_untaught(self) -> None:
        self.scene.remembered.clear([one for one in self.where_is("") if one.label not in self._planner.objects])

    def _labels(self, name: str) -> set[str] | None:
        if not name:
            return None
        words, seen = self._planner.words(name), {one.label for one in self.scene.remembered.where_is()}
        return self._planner.members(name) | {one for one in seen - set(self._planner.objects) if plain(one) in words}

    def _new_task(self, keywords: Iterable[Keyword], region: Region) -> Task:
        checked = self._planner.checked(keywords)
        self._last_task_id += 1
        return Task(self._last_task_id, checked, region)

    def _switch(self, current: Task, standing: Task) -> None:
        if current.id != self.targets.current.id:
            self.scene.marks = Marks()
            self.experience.begin(None)
        current = replace(current, targets=self._planner.targets(current.keywords, self._prior))
        self.targets = Targets(current, standing, self.experience.likely_places(current) ** self._prior)

    def _plan_again(self, prior_too: bool = False) -> None:
        current = self.targets.current
        if prior_too and self._prior:
            self.targets = replace(self.targets, likely_places=self.experience.likely_places(current) ** self._prior)
        if (targets := self._planner.targets(current.keywords, self._prior)) != current.targets:
            self.targets = replace(self.targets, current=replace(current, targets=targets))
