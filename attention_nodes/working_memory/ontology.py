"""Symbolic long-term memory (Navalpakkam and Itti 2005, section 4.1): entities, relations and properties."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import networkx as nx

from attention_nodes.core.results import TaughtObject
from attention_nodes.core.task import Role
from attention_nodes.working_memory.usual_places import UsualPlaces

IS_A, INCLUDES, PART_OF, CONTAINS, SIMILAR, RELATED = "is a", "includes", "part of", "contains", "similar", "related"
COMPLEMENTS = {IS_A: INCLUDES, INCLUDES: IS_A, PART_OF: CONTAINS, CONTAINS: PART_OF, SIMILAR: SIMILAR, RELATED: RELATED}
DEFAULT_PROBABILITY = 0.05  # of an entity being in a scene, where the file gives none
_PRIOR_TRIALS = 5  # how many observations a written co-occurrence is worth


@dataclass(frozen=True)
class TruthTable:
    """How likely a thing is to be in a class, given which of the parent classes it is in."""

    parents: frozenset[str]
    rows: Mapping[frozenset[str], float]
    any_will_do: bool = False

    def probability(self, classes: set[str]) -> float:
        combination = self.parents & classes
        return float(bool(combination)) if self.any_will_do else self.rows.get(combination, 0.0)


@dataclass
class Entity:
    role: Role = Role.OBJECT  # which of the three ontologies it is in
    probability: float = DEFAULT_PROBABILITY
    properties: dict[str, str] = field(default_factory=dict)
    requires: dict[str, str] = field(default_factory=dict)
    table: TruthTable | None = None


class Ontology:
    """An edge from u to v holds `relation`, r(u, v), and `conditional`, P(u occurs | v occurs) = c(u, v) / P(v)."""

    def __init__(self, entities: dict[str, Entity], granularity: Mapping[str, float], decay: float) -> None:
        self.entities, self.granularity, self.decay = entities, granularity, decay
        self.graph, self.usual_places = nx.DiGraph(), UsualPlaces()
        self.graph.add_nodes_from(entities)

    def copy(self) -> Ontology:
        other = Ontology(dict(self.entities), self.granularity, self.decay)
        other.graph, other.usual_places = self.graph.copy(), self.usual_places
        return other

    def relate(self, u: str, relation: str, v: str, cooccurrence: float | None = None) -> None:
        """Adds the edge and its complement. With no co-occurrence, a member or a part always comes with its whole."""
        if relation in (INCLUDES, CONTAINS):
            u, relation, v = v, COMPLEMENTS[relation], u
        p_u, p_v = self.entities[u].probability, self.entities[v].probability
        if cooccurrence is None:
            cooccurrence = p_u if relation in (IS_A, PART_OF) else min(p_u, p_v) / 2
        self.graph.add_edge(u, v, relation=relation, conditional=min(cooccurrence / p_v, 1.0))
        self.graph.add_edge(v, u, relation=COMPLEMENTS[relation], conditional=min(cooccurrence / p_u, 1.0))

    def ancestors(self, name: str) -> list[str]:
        """The classes that it is in, the nearest first."""
        return self._reached(name, IS_A)

    def descendants(self, name: str) -> list[str]:
        return self._reached(name, INCLUDES)

    def linked(self, name: str, relation: str) -> list[str]:
        return [other for other, edge in self.graph[name].items() if edge["relation"] == relation]

    def _reached(self, name: str, relation: str) -> list[str]:
        order, seen = [name], {name}
        for one in order:
            new = [other for other in self.linked(one, relation) if other not in seen]
            order += new
            seen.update(new)
        return order[1:]

    def properties(self, name: str) -> dict[str, str]:
        """Its own and those that it inherits."""
        lineage = reversed([name, *self.ancestors(name)])
        return {key: value for one in lineage for key, value in self.entities[one].properties.items()}

    def with_taught(self, objects: Iterable[TaughtObject]) -> Ontology:
        """A copy with the taught objects under their classes, and with the members that truth tables imply."""
        result = self.copy()
        for taught in objects:
            role = result.entities.get(taught.parent, Entity()).role
            for name in filter(None, (taught.parent, taught.name)):
                result.entities.setdefault(name, Entity(role))
                result.graph.add_node(name)
            if taught.parent and taught.name not in (taught.parent, *result.ancestors(taught.parent)):
                result.relate(taught.name, IS_A, taught.parent)
        for name, entity in self.entities.items():
            if table := entity.table:
                classes: dict[str, set[str]] = {}  # of the table's, for each entity that is in any
                for parent in table.parents:
                    for member in (parent, *result._reached(parent, INCLUDES)):
                        classes.setdefault(member, set()).add(parent)
                above = {name, *result.ancestors(name)}  # never a circle
                for member in (one for one in result.entities if one in classes and one not in above):
                    if probability := table.probability(classes[member]):
                        result.relate(member, IS_A, name, probability * result.entities[member].probability)
        return result

    def with_phrases(self, phrases: Iterable[str]) -> Ontology:
        """With those that it lacks, as objects that have no relations."""
        if not (new := [one for one in phrases if one not in self.entities]):
            return self
        result = self.copy()
        result.entities |= {one: Entity() for one in new}
        result.graph.add_nodes_from(new)
        return result

    def with_cooccurrences(self, counts: Mapping[tuple[str, str], tuple[float, float]]) -> Ontology:
        """A copy that knows, for (u, v), in how many of so many sightings of v a u was near."""
        result = self.copy()
        for (u, v), (hits, trials) in counts.items():
            edge = self.graph.get_edge_data(u, v, {"relation": RELATED, "conditional": 0.0})
            if u in self.entities and v in self.entities and edge["relation"] in (RELATED, SIMILAR):
                conditional = (hits + _PRIOR_TRIALS * edge["conditional"]) / (trials + _PRIOR_TRIALS)
                result.graph.add_edge(u, v, relation=edge["relation"], conditional=conditional)
        return result
