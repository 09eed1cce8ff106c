"""Reading ontologies from YAML. docs/ontology.md describes the format."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import networkx as nx
import yaml

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.limits import MOST_ENTITIES, MOST_ONTOLOGY_BYTES, within_limit
from attention_nodes.core.share import SHARE
from attention_nodes.core.task import Role, checked_name
from attention_nodes.working_memory.ontology import (
    COMPLEMENTS,
    CONTAINS,
    INCLUDES,
    IS_A,
    PART_OF,
    RELATED,
    SIMILAR,
    Entity,
    Ontology,
    TruthTable,
)
from attention_nodes.working_memory.usual_places import UsualPlaces

_SECTIONS = {f"{role.value}s": role for role in Role}
_PLACES = ("found on", "found near", "metres across", "same as")
_TABLES = ("all of", "any of", "truth table")
_GRANULARITY_ORDER = ((CONTAINS, PART_OF), (IS_A, INCLUDES), (RELATED, SIMILAR))  # section 4.1
_DEEPEST, _MOST_VALUES = 20, 1_000_000
_LARGEST_M = 20
_Value = TypeVar("_Value")
_SYNONYMS = {"yes": "true", "no": "false"}


class _TextLoader(yaml.BaseLoader):
    """Every value stays text, so that an entity may be called `no` or `007`."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:  # YAML would quietly keep the last
                raise yaml.YAMLError(f"{key.value!r} is given twice, again on line {key.start_mark.line + 1}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_ontology(extension: str) -> Ontology:
    """The starter ontology, extended by the user's file if one is named."""
    return _extended(_starter(), Path(extension).expanduser()) if extension else _starter()


@functools.cache
def _starter() -> Ontology:
    return _extended(Ontology({}, {}, 1.0), SHARE / "config" / "ontology.yaml")


def _extended(base: Ontology, path: Path) -> Ontology:
    with about(f"the ontology {path}"):
        try:
            within_limit(path.stat().st_size, MOST_ONTOLOGY_BYTES, "bytes")
            _check_extent(content := path.read_bytes())
            document = yaml.load(content, _TextLoader)
        except (OSError, yaml.YAMLError) as error:
            raise AttentionError(f"it cannot be read as YAML: {error}") from error
        document = _mapping(document, "the file", (*_SECTIONS, *_PLACES, "granularity", "decay"))
        ontology = base.copy()
        _read_factors(ontology, document)
        ontology.usual_places = _usual_places(ontology.usual_places, document)
        entries = {}
        for section, role in _SECTIONS.items():
            for key, entry in _mapping(document.get(section), section).items():
                with about(f"entity {key!r}"):
                    name = checked_name(key)
                    fields = ("probability", "properties", "requires", *COMPLEMENTS, *_TABLES)
                    entries[name] = _mapping(entry, "it", fields)
                    _read_entity(ontology, name, role, entries[name])
        within_limit(len(entries), MOST_ENTITIES, "entities")
        for name, entry in entries.items():  # now that every entity is known
            with about(f"entity {name!r}"):
                _read_relations(ontology, name, entry)
                ontology.entities[name].table = _table(ontology, entry) or ontology.entities[name].table
        kinds = nx.DiGraph(
            [(below, above) for below, above, relation in ontology.graph.edges(data="relation") if relation == IS_A]
        )
        if circle := next((one for one in nx.strongly_connected_components(kinds) if len(one) > 1), None):
            name = next(one for one in reversed(entries) if one in circle)
            raise AttentionError(f"entity {name!r}: `is a` leads back to itself; remove one link of the circle")
        return ontology


def _check_extent(content: bytes) -> None:
    """Before it is built: aliases of aliases multiply, and deep brackets would overflow the stack."""
    sizes: dict[str | None, int] = {}  # by anchor
    unfinished: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(content, _TextLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unfinished.pop()
            sizes[anchor] = count - start + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, count))
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        within_limit(len(unfinished), _DEEPEST, "levels of nesting")
        within_limit(count, _MOST_VALUES, "values, with its aliases written out")


def _mapping(value: Any, what: str, allowed: tuple[str, ...] | None = None) -> dict[str, Any]:
    if not isinstance(value := value or {}, dict):
        raise AttentionError(f"{what} is {value!r}; write it as `key: value` pairs")
    if strangers := [key for key in value if allowed and key not in allowed]:
        raise AttentionError(f"{what} has the key {strangers[0]!r}; use only: {', '.join(allowed or ())}")
    return dict(value)


def _fraction(value: Any, what: str, zero_allowed: bool = False) -> float:
    try:
        if 0 < float(value) <= 1 or (zero_allowed and float(value) == 0):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise AttentionError(
        f"{what} is {value!r}; give a number {'from 0 to' if zero_allowed else 'above 0 and at most'} 1"
    )


def _names(ontology: Ontology, value: Any) -> list[str]:
    names = [checked_name(name) for name in ([value] if isinstance(value, str) else value)]
    if strangers := [name for name in names if name not in ontology.entities]:
        raise AttentionError(
            f"it refers to {strangers[0]!r}, which is not an entity; correct the name or add the entity"
        )
    return names


def _read_factors(ontology: Ontology, document: dict[str, Any]) -> None:
    given = _mapping(document.get("granularity"), "granularity", tuple(COMPLEMENTS))
    changes = {relation: _fraction(value, f"the granularity of `{relation}`") for relation, value in given.items()}
    ontology.granularity = {**ontology.granularity, **changes}
    ontology.decay = _fraction(document.get("decay", ontology.decay), "decay")
    for higher, lower in _GRANULARITY_ORDER:
        if ontology.granularity[higher] <= ontology.granularity[lower]:
            raise AttentionError(f"the granularity of `{higher}` must be above that of `{lower}`")


def _usual_places(base: UsualPlaces, document: dict[str, Any]) -> UsualPlaces:
    """What a later file says of a thing replaces what an earlier one did."""

    def word(text: Any) -> str:
        return checked_name(text).casefold()

    def words(value: Any) -> tuple[str, ...]:
        if isinstance(value, dict):
            raise AttentionError(f"it is {value!r}; give a list of places, the most usual first")
        return tuple(map(word, [value] if isinstance(value, str) else value))

    def section(name: str, read: Callable[[Any], _Value]) -> Iterator[tuple[str, _Value]]:
        for key, value in _mapping(document.get(name), name).items():
            with about(f"`{name}` of {key!r}"):
                yield word(key), read(value)

    return UsualPlaces(
        dict([*base.on.items(), *section("found on", words)]),
        dict([*base.near.items(), *section("found near", words)]),
        dict([*base.sizes.items(), *section("metres across", _metres)]),
        dict([*base.same_as.items(), *section("same as", word)]),
    )


def _metres(value: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if 0 < float(value) <= _LARGEST_M:
            return float(value)
    raise AttentionError(f"it is {value!r}; give metres above 0 and at most {_LARGEST_M}, such as 0.1")


def _read_entity(ontology: Ontology, name: str, role: Role, entry: dict[str, Any]) -> None:
    old = ontology.entities.get(name, Entity(role))
    if old.role is not role:
        raise AttentionError(f"it is already among the {old.role.value}s; put it there, or rename it")

    def properties(key: str) -> dict[str, str]:
        values = {one: str(value).casefold() for one, value in _mapping(entry.get(key), key).items()}
        return {**getattr(old, key), **{one: _SYNONYMS.get(value, value) for one, value in values.items()}}

    probability = _fraction(entry.get("probability", old.probability), "its probability")
    ontology.entities[name] = Entity(role, probability, properties("properties"), properties("requires"), old.table)
    ontology.graph.add_node(name)


def _read_relations(ontology: Ontology, name: str, entry: dict[str, Any]) -> None:
    for relation in [key for key in entry if key in COMPLEMENTS]:
        given = entry[relation]
        values = list(given.values()) if isinstance(given, dict) else None
        for n, other in enumerate(_names(ontology, given)):
            mine, theirs = ontology.entities[name], ontology.entities[other]
            cooccurrence = (
                _fraction(values[n], f"its co-occurrence with {other!r}", True) if values and values[n] else None
            )
            existing = ontology.graph.get_edge_data(name, other, {"relation": relation})["relation"]
            if other == name or {existing, relation} == {IS_A, INCLUDES}:
                raise AttentionError(f"`{relation}: {other}` leads back to itself; remove one link of the circle")
            if existing != relation:
                raise AttentionError(f"it already has `{existing}: {other}`; two entities have one relation")
            if relation != RELATED and mine.role is not theirs.role:
                raise AttentionError(f"{other!r} is among the {theirs.role.value}s; only `related` joins ontologies")
            if cooccurrence and cooccurrence > (rarer := min(mine.probability, theirs.probability)):
                raise AttentionError(
                    f"its co-occurrence with {other!r} is {cooccurrence}, but the rarer of the two has a probability "
                    f"of {rarer}; lower the one or raise the other"
                )
            ontology.relate(name, relation, other, cooccurrence)


def _table(ontology: Ontology, entry: dict[str, Any]) -> TruthTable | None:
    kinds = [key for key in _TABLES if key in entry]
    if not kinds:
        return None
    if len(kinds) > 1:
        raise AttentionError(f"it has both `{kinds[0]}` and `{kinds[1]}`; keep one")
    if kinds[0] != "truth table":
        parents = frozenset(_names(ontology, entry[kinds[0]]))
        rows = {parents: 1.0}
    else:
        listed = [_mapping(row, "a row of its truth table", ("when", "probability")) for row in entry[kinds[0]]]
        rows = {
            frozenset(_names(ontology, row.get("when", []))): _fraction(
                row.get("probability"), "a row's probability", True
            )
            for row in listed
        }
        parents = frozenset().union(*rows)
    if not rows or frozenset() in rows:
        raise AttentionError(f"its `{kinds[0]}` names no entity, or has a row that names none; list the classes")
    return TruthTable(parents, rows, any_will_do=kinds[0] == "any of")
