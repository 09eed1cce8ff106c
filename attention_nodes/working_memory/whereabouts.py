"""What the ontology says of a label: its usual places, its size, and whether it is furniture."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cache

from attention_nodes.core.labels import phrase_of
from attention_nodes.core.task import Role
from attention_nodes.working_memory.ontology import RELATED, Ontology

_USUAL_SIZE_M = 0.12  # of a thing that a robot is sent for
_A_FEW_KINDS = 8  # a wider class, such as "man-made object", is no place


class Whereabouts:
    """For one state of the ontology, since it remembers its answers."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology, self._places = ontology, ontology.usual_places
        self._furniture, self._neighbours = self._places.furniture | {"furniture"}, self._places.neighbours
        self._names = cache(self._names_for)
        self.usual_places, self.is_furniture = cache(self._usual_places), cache(self._is_furniture)

    def usual_for(self, labels: Iterable[str], asked: Collection[str] = ()) -> Callable[[str], float]:
        """How usual a place of some label is for any of these, from 0 to 1. What a phrase `asked` for comes first."""
        weights: dict[str, float] = {}
        for place, weight in (pair for label in labels for pair in self.usual_places(label).items()):
            weights[place] = max(weights.get(place, 0.0), weight / (10 if asked else 1))
        weights |= {self._names(one)[0]: 1.0 for one in asked}
        return cache(lambda label: next((weights[one] for one in self._names(label) if one in weights), 0.0))

    def size(self, label: str) -> float:
        """In metres."""
        return next((self._places.sizes[one] for one in self._names(label) if one in self._places.sizes), _USUAL_SIZE_M)

    def _is_furniture(self, label: str) -> bool | None:
        """None if the ontology does not say."""
        names = self._names(label)
        if not self._furniture.isdisjoint(names):
            return True
        return False if "small object" in names or not self._neighbours.isdisjoint(names) else None

    def _usual_places(self, label: str) -> dict[str, float]:
        """What it is `related` to counts too, by the chance of the one given the other."""
        ontology, weights = self._ontology, {}
        for name in (one for one in reversed(self._lineage(label)) if one in ontology.entities):
            for other in ontology.linked(name, RELATED):
                if ontology.entities[other].role is Role.OBJECT and len(ontology.descendants(other)) < _A_FEW_KINDS:
                    weights[self._names(other)[0]] = ontology.graph[other][name]["conditional"]
        return weights | self._places.weights(self._names(label))

    def _names_for(self, label: str) -> list[str]:
        return self._places.names_for(self._lineage(label)) or [label]

    def _lineage(self, label: str) -> list[str]:
        entities = self._ontology.entities
        noun = label if label in entities else phrase_of(label).descriptions[0].noun.partition(" of ")[0]
        known = next((one for one in (noun, *self._places.names_for([noun])) if one in entities), "")
        return [noun, known, *self._ontology.ancestors(known)] if known else [noun]
