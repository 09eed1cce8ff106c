"""What the store holds, by name: listing it, and forgetting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, side
from attention_nodes.core.images import Array
from attention_nodes.core.results import TaughtObject
from attention_nodes.core.task import checked_name, unknown_object
from attention_nodes.long_term.captions import word_counts
from attention_nodes.long_term.examples import Example, Teaching
from attention_nodes.long_term.store import Store


def grouped(field: str, examples: Iterable[Example]) -> dict[str, tuple[Example, ...]]:
    groups = defaultdict(list)
    for example in examples:
        groups[getattr(example, field)].append(example)
    return {key: tuple(group) for key, group in groups.items()}


def parent_of(examples: Sequence[Example]) -> str:
    """The class that was given last."""
    return next((example.parent for example in reversed(examples) if example.parent), "")


def taught_objects(store: Store, phrases: bool = False) -> list[TaughtObject]:
    """What was taught, the words that were located in their pictures, and on request the phrases with corrections."""
    learned, taught = store.vocabulary.learned, grouped("name", store.examples)
    counts = word_counts(learned.captions)
    return [
        TaughtObject(
            name=name,
            example_ids=tuple(one.id for one in own if not one.negative),
            negative_example_ids=tuple(one.id for one in own if one.negative),
            parent=parent_of(own),
            instances=tuple(filter(None, grouped("instance", own))),
            caption_count=counts.get(name, 0),
        )
        for name in sorted({one.name for one in (*store.examples, *learned.examples) if phrases or not one.negative})
        for own in [taught.get(name, ())]
    ]


def smallest_sides(store: Store) -> dict[str, float]:
    shown = grouped("name", (one for one in store.examples if not one.negative))
    return {name: min(side(box) for one in own for box in one.boxes) for name, own in shown.items()}


def add_example(store: Store, teaching: Teaching, phrases: bool = False) -> int:
    """`phrases` lets a name that is not taught be corrected."""
    if teaching.negative and not phrases and teaching.name not in store.names():
        raise unknown_object(teaching.name, sorted(store.names()))
    return store.add(teaching).id


def find_example(store: Store, name: str, example_id: int) -> Example:
    name, examples = checked_name(name), grouped("name", store.examples)
    if name not in examples:
        raise unknown_object(name, examples)
    by_id = {example.id: example for example in examples[name]}
    if example_id not in by_id:
        raise AttentionError(f"{name!r} has no example {example_id}; it has {list(by_id)}", Code.UNKNOWN_OBJECT)
    return by_id[example_id]


def example_by_id(store: Store, example_id: int) -> Example:
    if example := next((one for one in store.examples if one.id == example_id), None):
        return example
    raise AttentionError(f"there is no example {example_id!r}; give an id that teaching returned", Code.UNKNOWN_OBJECT)


def shown_example(store: Store, name: str, example_id: int) -> tuple[Array, tuple[Box, ...]]:
    example = find_example(store, name, example_id)
    return store.picture(example.picture), example.boxes


def forget(store: Store, name: str, example_id: int | None) -> int:
    """Remove one example; or an object, with its corrections and its place in captions. Returns how many went."""
    store.refresh()
    name, vocabulary = checked_name(name), store.vocabulary
    if example_id is not None:
        examples = (*store.examples, *vocabulary.learned.examples)
        shown = [one for one in examples if one.name == name and not one.negative]
        # The last example takes the corrections along, which would pass to a new object of its name.
        is_last = shown == [find_example(store, name, example_id)]
        return store.remove(lambda example: example.id == example_id or (is_last and example.name == name))
    if name not in {*grouped("name", store.examples), *word_counts(vocabulary.captions + vocabulary.learned.captions)}:
        raise unknown_object(name, sorted(store.names()))
    return store.remove(lambda example: example.name == name, word=name)


def changed_objects(before: Iterable[TaughtObject], after: Iterable[TaughtObject]) -> set[str]:
    """The names that have come or gone, or that share no example with what they were."""
    old, new = ({one.name: set(one.example_ids) for one in objects} for objects in (before, after))
    replaced = {name for name in old.keys() & new.keys() if old[name] and new[name] and not old[name] & new[name]}
    return (old.keys() ^ new.keys()) | replaced
