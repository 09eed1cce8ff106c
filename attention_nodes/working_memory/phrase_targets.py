"""In `open`: what a task has grounding look for by its words, and why."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from attention_nodes.core.phrases import plain
from attention_nodes.core.results import Explanation
from attention_nodes.core.task import Keyword, Role
from attention_nodes.working_memory.ontology import CONTAINS, INCLUDES, PART_OF, RELATED, Ontology
from attention_nodes.working_memory.task_graph import BASELINE, TaskGraph

_MOST_CUES, _MOST_MEMBERS = 6, 16
_OFTEN_BESIDE = 0.5  # the probability of a cue, given its target


def words_for(ontology: Ontology, entity: str, untaught: Collection[str]) -> tuple[str, ...]:
    """Its own, and those of its kinds: a mug is a cup."""
    members = ontology.descendants(entity) if entity in ontology.entities else []
    kinds = (one for one in members if one in untaught and _is_concrete(ontology, one))
    return (plain(entity), *sorted(map(plain, kinds))[:_MOST_MEMBERS])


def _is_concrete(ontology: Ontology, entity: str) -> bool:
    """A class with several kinds, such as "drinking vessel", is better sought by those."""
    return ontology.entities[entity].role is not Role.ACTION and len(ontology.linked(entity, INCLUDES)) < 2


def phrase_reasons(
    ontology: Ontology, keywords: Mapping[str, Keyword], untaught: Collection[str]
) -> dict[str, list[Explanation]]:
    """By label, the strongest first. `keywords` are as typed, each with its entity; `untaught` are those to use."""
    acting = any(ontology.entities[one.name].role is Role.ACTION for one in keywords.values())
    reasons: dict[str, list[Explanation]] = {}
    for typed, keyword in keywords.items():
        for reason in _reasons(ontology, keyword, untaught, acting):
            label = typed if reason.entity == keyword.name else reason.entity
            reasons.setdefault(label, []).append(replace(reason, keyword=typed))
    ranked = {label: sorted(own, key=lambda one: (one.cue, -one.relevance)) for label, own in reasons.items()}
    cues = sorted((label for label, own in ranked.items() if own[0].cue), key=lambda one: -ranked[one][0].relevance)
    return {label: own for label, own in ranked.items() if label not in cues[_MOST_CUES:]}


def _reasons(ontology: Ontology, keyword: Keyword, untaught: Collection[str], acting: bool) -> Iterator[Explanation]:
    role = ontology.entities[keyword.name].role
    graph = TaskGraph(ontology, [keyword], lenient=[keyword.name] * (role is Role.ACTION))
    found = [graph.explain(keyword.name)] if keyword.name in untaught and role is not Role.ACTION else []
    if acting and Role.SUBJECT in (role, keyword.role):
        text = "it is a cue: it does the action, so the action's object is likely near it"
        yield from (replace(one, cue=True, reason=text) for one in found)
        return
    if role is Role.ACTION:
        relevant = {
            one: why for one in untaught if _is_concrete(ontology, one) and (why := graph.explain(one)).relevant
        }
        for entity, why in relevant.items():
            if ontology.entities[entity].role is Role.SUBJECT and ontology.linked(entity, PART_OF):
                yield replace(why, cue=True, reason=f"it is a cue: {keyword.name!r} is done with it")
            elif relevant.keys().isdisjoint(ontology.ancestors(entity)):
                found += [why] if all(step.relation != CONTAINS for step in why.steps) else []
    yield from found
    for target in (one for one in found if not one.cue):
        for other in ontology.linked(target.entity, RELATED):
            chance = ontology.graph[other].get(target.entity, {}).get("conditional", 0.0)
            beside = chance >= _OFTEN_BESIDE and target.relevance > BASELINE
            if beside and other in untaught and ontology.entities[other].role is not Role.ACTION:
                text = (
                    f"it is a cue: {target.entity!r} answers {keyword.name!r}, and is near one {chance:.0%} of the time"
                )
                relevance = BASELINE + chance * (target.relevance - BASELINE)
                yield replace(target, entity=other, relevance=relevance, cue=True, reason=text)
