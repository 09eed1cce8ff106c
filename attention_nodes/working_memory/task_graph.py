"""The task graph, and the relevance of any entity to it (Navalpakkam and Itti 2005, section 4.2)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from functools import cache

import networkx as nx

from attention_nodes.core.results import Explanation, Step
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.core.task import Keyword, Role
from attention_nodes.working_memory.ontology import CONTAINS, INCLUDES, IS_A, RELATED, Ontology

BASELINE = 1.0  # the relevance of what the task says nothing about


class _KeywordGraph:
    """What one keyword makes relevant.

    The keyword's classes join the task graph and pass on their relations: "catch is a hand-related action", which is
    related to the hand. Their other members do not, since a search for a cup is no search for a plate.
    """

    def __init__(self, ontology: Ontology, keyword: Keyword, lenient: bool) -> None:
        self._ontology, self._keyword = ontology, keyword
        self._least_answer = BASELINE * (min(keyword.relevance / DEFAULT_RELEVANCE, 1) if lenient else 1)
        self._classes = set(ontology.ancestors(keyword.name))
        self._paths = cache(self._best_paths)

    def expansion(self) -> list[Step]:
        """The last edge to each entity that "is a" and "related" bring into the task graph."""
        paths = (self._steps(path) for path in self._paths((IS_A, RELATED), direct=False).values())
        return [
            steps[-1] for steps in paths if steps and (steps[-1].relevance > BASELINE or steps[-1].relation == IS_A)
        ]

    def explain(self, entity: str) -> Explanation | None:
        """By the best path that makes the entity an answer to the keyword; failing that, by the best path of all."""
        explanation = None
        for direct in (True, False):
            if path := self._paths(None, direct).get(entity):
                explanation = self._judged(entity, self._steps(path), cue=not direct or entity in self._classes)
                if explanation.relevant:
                    break
        return explanation

    def _judged(self, entity: str, steps: list[Step], cue: bool) -> Explanation:
        keyword = self._keyword
        relevance = steps[-1].relevance if steps else keyword.relevance
        # The user asked for the keyword and its members, however low the number.
        asked_for = all(step.relation == INCLUDES for step in steps) and math.prod(s.conditional for s in steps) >= 0.5
        if conflict := self._conflict(entity, steps):
            relevance, relevant, reason = 0.0, False, conflict
        elif relevant := asked_for or relevance > (BASELINE if cue else self._least_answer):
            reason = f"it is a cue to where {keyword.name!r} may be" if cue else f"it answers {keyword.name!r}"
        else:
            reason = f"its relevance is not above the baseline of {BASELINE}"
        return Explanation(entity, relevance, relevant, relevant and cue, reason, keyword.name, tuple(steps), ())

    def _conflict(self, entity: str, steps: list[Step]) -> str:
        """The property check (Figure 5): an object must not contradict what a class on its path requires."""
        if self._ontology.entities[entity].role is not Role.OBJECT:
            return ""
        properties = self._ontology.properties(entity)
        for name in (step.source for step in steps if step.source not in self._classes):
            for key, required in self._ontology.entities[name].requires.items():
                if properties.get(key, required) != required:
                    return f"its {key} is {properties[key]}, and {name!r} requires {required}"
        return ""

    def _factors(self, u: str, v: str) -> tuple[str, float, float]:
        """The relation, its granularity, and c(u, v) / P(v); or a conditional of 0 where the path may not go."""
        edge = self._ontology.graph[u][v]
        relation, conditional = edge["relation"], edge["conditional"]
        if relation == IS_A:  # an expansion, not an inference: the keyword is certainly of its classes
            conditional = float(u == self._keyword.name or u in self._classes)
        elif relation == INCLUDES and u in self._classes:
            conditional = 0.0
        return relation, self._ontology.granularity[relation], conditional

    def _best_paths(self, relations: tuple[str, ...] | None, direct: bool) -> dict[str, list[str]]:
        """The maximum of equation 1 over all paths is a shortest path in the factors' negative logarithms."""

        def length(u: str, v: str, _: object) -> float | None:
            relation, granularity, conditional = self._factors(u, v)
            acted_on = relation == RELATED and self._ontology.entities[u].role is Role.ACTION
            answers = relation in (IS_A, INCLUDES, CONTAINS) or acted_on
            if not conditional or (direct and not answers) or (relations and relation not in relations):
                return None
            return -math.log(granularity * conditional * self._ontology.decay)

        return dict(nx.single_source_dijkstra_path(self._ontology.graph, self._keyword.name, weight=length))

    def _steps(self, path: list[str]) -> list[Step]:
        steps, relevance, decay = [], self._keyword.relevance, self._ontology.decay
        for u, v in itertools.pairwise(path):
            relation, granularity, conditional = self._factors(u, v)
            relevance *= granularity * conditional * decay  # equation 1
            steps.append(Step(u, relation, v, granularity, conditional, decay, relevance))
        return steps


class TaskGraph:
    def __init__(self, ontology: Ontology, keywords: Sequence[Keyword], lenient: Collection[str] = ()) -> None:
        """The `lenient` keywords are answered as if their relevance were at least the default."""
        self._graphs = [
            _KeywordGraph(ontology, keyword, keyword.name in lenient)
            for keyword in keywords
            if keyword.name in ontology.entities
        ]

    def expansion(self) -> tuple[Step, ...]:
        return tuple(step for graph in self._graphs for step in graph.expansion())

    def explanations(self, entity: str) -> list[Explanation]:
        """One for each keyword that a path leads from, the strongest first."""
        found = filter(None, (graph.explain(entity) for graph in self._graphs))
        # A keyword keeps the relevance that the user gave it.
        return sorted(found, key=lambda one: (not one.relevant, one.cue, bool(one.steps), -one.relevance))

    def explain(self, entity: str) -> Explanation:
        nothing = Explanation(entity, 0.0, False, False, "no path leads to it from the task", "", (), ())
        return next(iter(self.explanations(entity)), nothing)
