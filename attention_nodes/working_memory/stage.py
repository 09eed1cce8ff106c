"""The working-memory stage (Navalpakkam and Itti 2005, sections 3 and 4): tracks and observations in, results out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Feedback, Followed, Neighbours, Observations, Question, Report, Targets
from attention_nodes.core.optics import transformed
from attention_nodes.core.phrases import Phrase
from attention_nodes.core.places import Habit
from attention_nodes.core.relevance_map import NEUTRAL_MAP
from attention_nodes.core.results import Explanation, TaughtObject
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Keyword, Region, Target, Task
from attention_nodes.long_term.catalogue import changed_objects
from attention_nodes.long_term.experience import Experience
from attention_nodes.relevance.bearings import Hope
from attention_nodes.relevance.panorama import Panorama, head_pose
from attention_nodes.working_memory.errands import joint_targets, joint_task
from attention_nodes.working_memory.gaze import Gaze
from attention_nodes.working_memory.lookouts import Lookouts
from attention_nodes.working_memory.ontology import Ontology
from attention_nodes.working_memory.planner import Planner
from attention_nodes.working_memory.recall import Recall
from attention_nodes.working_memory.scene import Scene
from attention_nodes.working_memory.seeking import Seeking
from attention_nodes.working_memory.wanted import Wanted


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
        self.errands: dict[int, Task] = {}  # each find goal's own task, by its id
        self.scene = Scene(settings, self._planner.is_animate, self.phrase_of)
        self.recall = Recall(self.scene, self._planner)
        self._wanted = Wanted(self._planner, self.recall, self.scene.mapper)
        self._lookouts = Lookouts(self._wanted, settings)
        self.seeking = Seeking(self._wanted, self._lookouts, settings)
        self._gazes = defaultdict[int, Gaze](partial(Gaze, settings))
        self._last_task_id, self._restored, self._gaze_range = 0, False, settings.gaze_range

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

    def start_goal(self, keywords: Iterable[Keyword], region: Region, beside: Collection[int] = ()) -> Task:
        """Returns the goal's own task. Of the other goals, those whose tasks' ids are `beside` go on."""
        task = self._new_task(keywords, region)
        if not task.keywords:
            raise AttentionError("there is nothing to find; give at least one keyword")
        self.errands = {one: self.errands[one] for one in beside} | {task.id: task}
        self._switch(joint_task(task.id, self.errands.values()), self.targets.standing)
        return self.errands[task.id]

    def end_goal(self, remaining: Collection[int] = ()) -> None:
        self.errands, standing = {one: self.errands[one] for one in remaining}, self.targets.standing
        self._last_task_id += bool(remaining)
        self._switch(joint_task(self._last_task_id, self.errands.values()) if remaining else standing, standing)

    def explain(self, entity: str, keywords: Iterable[Keyword] | None) -> Explanation:
        return self._planner.explain(entity, self.targets.current.keywords if keywords is None else keywords)

    def reading_of(self, keywords: Iterable[Keyword]) -> str:
        """How they are understood, in plain words."""
        return self._planner.reading_of(keywords)

    def phrase_of(self, label: str) -> Phrase:
        """Of one of the task's `phrases`."""
        return self._planner.read(label)[0].phrase

    def keywords(self) -> list[Keyword]:
        return self._planner.keywords()

    def likely_places(self) -> Array:
        return self.experience.likely_places(self.targets.current)

    def report(self, followed: Followed) -> Report:
        if followed.overview and not self._planner.wants_landmarks:
            self._planner.wants_landmarks = True
            self._plan_again()
        task, frame, mapper = self.targets.current, followed.frame, self.scene.mapper
        report, gaze = self.scene.report(followed, task, self._planner.taught), self._gazes[frame.camera]
        self._lookouts.see(followed, task)
        if followed.overview and (spots := self.seeking.nearby(frame)):
            self.scene.marks[frame.camera].show(spots, frame, task)
        requested = {mapper.ids[one.id] for one in followed.tracks if one.requested and one.id in mapper.ids}
        aim = gaze.step(
            frame, task.id, [*report.tracks.values()], requested, partial(self._relevance, frame), mapper.map.now_s
        )
        return replace(report, gaze_target=aim, gaze_state=gaze.state, gaze_id=gaze.track_id)

    def task_for(self, keywords: Iterable[Keyword] | None) -> Task:
        """The current one, or else one that is only asked about."""
        if keywords is None:
            return self.targets.current
        return Task(0, checked := self._planner.checked(keywords), targets=self._planner.targets(checked, 0))

    def habits(self, name: str) -> list[Habit]:
        return self.seeking.habits(self._wanted.by_label(name))

    def clear(self, name: str, question: Question | None) -> int:
        """The things of a name, or everything. Returns how many went."""
        self._lookouts.forget_looks()  # they may have been of what is no longer known to be there
        return self.recall.clear(name, question)

    def clear_habits(self, name: str) -> int:
        """Of a name, or of everything. Returns how many finds went."""
        object_map = self.scene.mapper.map
        entries = [*chain(*self._wanted.by_label(name).values())] if name else [*object_map.entries.values()]
        count = sum(len(one.history) for one in entries)
        for entry in (one for one in entries if one.history):
            entry.history = []
            object_map.note_change(entry)
        return count

    def _relevance(self, frame: Frame) -> tuple[Panorama, list[Hope]]:
        """With no task, salience alone says what is worth a look."""
        hopes, salient = self.seeking.hopes(frame), self.scene.most_salient.get(frame.camera)
        if not self.targets.current.keywords and salient and salient.bearing:
            hopes = [
                Hope(transformed(head_pose(frame), np.array(salient.bearing) * self._gaze_range), 1.0, is_new=True)
            ]
        return self._lookouts.cameras[frame.camera].panorama, hopes

    def observe(self, batch: Observations) -> Feedback:
        feedback = self.scene.observe(batch, task := self.targets.current)
        self._lookouts.hear(batch)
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
        current = replace(current, targets=self._plan(current))
        # A goal that ends beside another leaves that one's choice as it is. A phrase that is asked for anew is not.
        is_new = current.id != self.targets.current.id
        going_on = [task for task in self.errands.values() if task.id != current.id] if is_new else [current]
        self.scene.answering.keep([one.name for task in going_on for one in task.phrases])
        self.targets = Targets(current, standing, self.experience.likely_places(current) ** self._prior)

    def _plan(self, current: Task) -> tuple[Target, ...]:
        for task in self.errands.values():
            self.errands[task.id] = replace(task, targets=self._planner.targets(task.keywords, self._prior))
        if current.errand:
            return joint_targets(self.errands.values())
        return self._planner.targets(current.keywords, self._prior)

    def _plan_again(self, prior_too: bool = False) -> None:
        current = self.targets.current
        if prior_too and self._prior:
            self.targets = replace(self.targets, likely_places=self.experience.likely_places(current) ** self._prior)
        if (targets := self._plan(current)) != current.targets:
            self.targets = replace(self.targets, current=replace(current, targets=targets))
