"""The working-memory stage (Navalpakkam and Itti 2005, sections 3 and 4): tracks and observations in, results out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Feedback, Followed, Neighbours, Observations, Report, Targets
from attention_nodes.core.relevance_map import NEUTRAL_MAP
from attention_nodes.core.results import Explanation, TaughtObject
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Keyword, Region, Target, Task
from attention_nodes.long_term.catalogue import changed_objects
from attention_nodes.long_term.experience import Experience
from attention_nodes.working_memory.ontology import Ontology
from attention_nodes.working_memory.planner import Planner
from attention_nodes.working_memory.recall import Recall
from attention_nodes.working_memory.scene import Scene


class WorkingMemory:
    """`targets` is replaced by a new object whenever biasing has to hear of a change."""

    def __init__(
        self,
        ontology: Ontology,
        settings: Settings,
        check_words: Callable[[str], None] | None = None,
        detected: Collection[str] = (),
    ) -> None:
        """`check_words` is given in `open`. It refuses a text that grounding cannot read.

        `detected` are the labels of the user's detector.
        """
        self._planner = Planner(ontology, Experience(), check_words, settings.profile != "paper", detected)
        self._prior = settings.prior
        self.targets = Targets(Task(), Task(), NEUTRAL_MAP)
        self.scene = Scene(settings, self._planner.is_animate)
        self.recall = Recall(self.scene.mapper, self._planner)
        self._last_task_id, self._restored = 0, False

    @property
    def experience(self) -> Experience:
        return self._planner.experience

    def restore(self, standing: Task, experience: Experience) -> None:
        """Call it after the first `set_objects`."""
        self._planner.experience, self._last_task_id, self._restored = experience, standing.id, True
        self._switch(standing, standing)

    def set_objects(self, objects: Sequence[TaughtObject], neighbours: Sequence[Neighbours] | None = None) -> None:
        before, changed = self._planner.neighbours, changed_objects(self._planner.taught.values(), objects)
        self._planner.neighbours = before if neighbours is None else neighbours
        if self._restored:  # otherwise the objects are not new, only new to us
            self.experience.forget(changed)
            self.recall.forget(changed)
        if self._planner.set_objects(objects) or self._planner.neighbours != before:
            self._plan_again(prior_too=bool(changed))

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

    def likely_places(self) -> Array:
        return self.experience.likely_places(self.targets.current)

    def report(self, followed: Followed) -> Report:
        task = self.targets.current
        return self.scene.report(followed, task, self._planner.taught, self.recall.places_for(task, followed.frame))

    def observe(self, batch: Observations) -> Feedback:
        feedback = self.scene.observe(batch, task := self.targets.current)
        # Likely places are fixed to a camera, so only the first one learns them.
        camera = batch.frame.camera
        is_first = batch.source is Source.SEARCH and camera == min([camera, *self.scene.mapper.cameras])
        if is_first and task.keywords and self.experience.observe(batch, task, self.scene.marks[camera].relevance):
            self._plan_again()
        return feedback

    def _new_task(self, keywords: Iterable[Keyword], region: Region) -> Task:
        checked = self._planner.checked(keywords)
        self._last_task_id += 1
        return Task(self._last_task_id, checked, region)

    def _switch(self, current: Task, standing: Task) -> None:
        if current.id != self.targets.current.id:
            self.scene.marks.clear()
            self.experience.begin(None)
        current = replace(current, targets=self._planner.targets(current.keywords, self._prior))
        self.targets = Targets(current, standing, self.experience.likely_places(current) ** self._prior)

    def _plan_again(self, prior_too: bool = False) -> None:
        current = self.targets.current
        if prior_too and self._prior:
            self.targets = replace(self.targets, likely_places=self.experience.likely_places(current) ** self._prior)
        if (targets := self._planner.targets(current.keywords, self._prior)) != current.targets:
            self.targets = replace(self.targets, current=replace(current, targets=targets))
