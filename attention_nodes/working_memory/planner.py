"""From a user's keywords to the taught objects that answer them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import networkx as nx

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.limits import MOST_KEYWORDS
from attention_nodes.core.messages import Neighbours
from attention_nodes.core.results import Explanation, TaughtObject
from attention_nodes.core.task import Keyword, Role, Target, checked_keywords, checked_name, unknown_object
from attention_nodes.long_term.experience import Experience
from attention_nodes.working_memory.ontology import Ontology
from attention_nodes.working_memory.task_graph import TaskGraph

_FURTHEST = 4  # edges from a taught object to a word that is offered
_MOST_CUES = 2  # more would crowd the targets out of the fixations


class Planner:
    def __init__(self, ontology: Ontology, experience: Experience) -> None:
        self._written, self._ontology = ontology, ontology.with_taught(())
        self.experience = experience
        self.objects: dict[str, TaughtObject] = {}
        self.neighbours: Sequence[Neighbours] = ()

    def set_objects(self, objects: Sequence[TaughtObject]) -> bool:
        """Returns whether they differ from the last."""
        if (by_name := {one.name: one for one in objects}) == self.objects:
            return False
        self.objects, self._ontology = by_name, self._written.with_taught(objects)
        return True

    def checked(self, keywords: Iterable[Keyword]) -> tuple[Keyword, ...]:
        """Each object keyword must lead to something taught. Subjects and actions need do so only between them."""
        checked = self._known(keywords)
        answered = {name for target in self.targets(checked, 0) for name in target.answers}
        for keyword in checked:
            is_object = self._ontology.entities[keyword.name].role is Role.OBJECT
            if keyword.name not in answered and (is_object or not answered):
                raise AttentionError(
                    f"{keyword.name!r} is not a taught object, and nothing taught answers it in the ontology; "
                    f"teach it, or give it as a parent. Taught so far: {', '.join(self.objects) or 'nothing'}",
                    Code.UNKNOWN_OBJECT,
                )
            own = self.objects.get(keyword.name, TaughtObject(keyword.name, ())).instances
            if keyword.instance and keyword.instance not in own:
                raise AttentionError(
                    f"{keyword.name!r} has no instance {keyword.instance!r}; teach it, or use one of {list(own)}",
                    Code.UNKNOWN_OBJECT,
                )
        return checked

    def targets(self, keywords: Sequence[Keyword], prior: float) -> tuple[Target, ...]:
        """Every taught object that is relevant, the most relevant first. A fixated object then needs only a look-up."""
        graph, instances = self._graph(keywords), {keyword.name: keyword.instance for keyword in keywords}
        targets = []
        for name in self.objects:
            if reasons := [one for one in graph.explanations(name) if one.relevant]:
                # A cue's relevance is rounded, or every tally would make a new task.
                relevance = round(reasons[0].relevance, 1) if reasons[0].cue else reasons[0].relevance
                size, spread = self.experience.likely_size(name) if prior else (0.0, 0.0)
                answers = tuple(one.keyword for one in reasons if not one.cue)
                spread, corrections = spread / (prior or 1) ** 0.5, len(self.objects[name].negative_example_ids)
                targets.append(Target(name, relevance, answers, instances.get(name, ""), size, spread, corrections))
        targets.sort(key=lambda target: -target.relevance)
        spare = [target for target in targets if target.cue][_MOST_CUES:]
        return tuple(target for target in targets if target not in spare)

    def members(self, name: str) -> set[str]:
        """The taught objects that are, or are of the class, `name`."""
        name = self._entity(name)
        return {one for one in self.objects if name in (one, *self._ontology.ancestors(one))}

    def keywords(self) -> list[Keyword]:
        """The taught names, and then the words of the ontology that one of them answers."""
        entities, graph = self._ontology.entities, self._ontology.graph
        near = {word for name in self.objects for word in nx.single_source_shortest_path_length(graph, name, _FURTHEST)}
        words = [Keyword(word, role=entities[word].role) for word in sorted(near - set(self.objects))[:MOST_KEYWORDS]]
        answered = [word for word in words if any(target.answers for target in self.targets([word], 0))]
        return [Keyword(name, role=entities[name].role) for name in self.objects] + answered

    def explain(self, entity: str, keywords: Iterable[Keyword]) -> Explanation:
        entity, graph = self._entity(entity), self._graph(self._known(keywords))
        return replace(graph.explain(entity), task_graph=graph.expansion())

    def _graph(self, keywords: Sequence[Keyword]) -> TaskGraph:
        counts = dict(self.experience.cooccurrences)
        for pair in self.neighbours:
            near, times = counts.get((pair.sought, pair.seen), (0, 0))
            counts[pair.sought, pair.seen] = near + pair.near, times + pair.times
        return TaskGraph(self._ontology.with_cooccurrences(counts) if counts else self._ontology, keywords)

    def _entity(self, name: str) -> str:
        if (name := checked_name(name)) not in self._ontology.entities:
            raise unknown_object(name, self.objects, also_valid=self._ontology.entities)
        return name

    def _known(self, keywords: Iterable[Keyword]) -> tuple[Keyword, ...]:
        checked = checked_keywords(keywords)
        for keyword in checked:
            role = self._ontology.entities[self._entity(keyword.name)].role
            # Any visible thing can be a subject, and the default role takes every word.
            if keyword.role is not Role.OBJECT and (keyword.role is Role.ACTION) != (role is Role.ACTION):
                raise AttentionError(
                    f"{keyword.name!r} is among the {role.value}s, not the {keyword.role.value}s; change its role"
                )
        return checked
