"""The biasing stage: keeps what is taught, and turns it into gains and object models."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from attention_nodes.biasing.crop_model import fit_crop_model
from attention_nodes.biasing.examples import checked_teaching
from attention_nodes.biasing.gains import fit_gains
from attention_nodes.biasing.lessons import Clutter, Lesson, generic_clutter, learn_lesson
from attention_nodes.biasing.store import Example, Store
from attention_nodes.errors import AttentionError, Code
from attention_nodes.features import Features
from attention_nodes.images import Array
from attention_nodes.messages import Gains, Model, ObjectModels
from attention_nodes.results import TaughtObject
from attention_nodes.task import Task, checked_name, unknown_object

_Shown = tuple[Example, ...]  # the examples of one object in one picture


@dataclass(frozen=True)
class Knowledge:
    """All that has been learned. It never changes, so one thread can use it while another learns."""

    models: ObjectModels
    gains: dict[str, Array]

    def gains_for(self, task: Task) -> Gains:
        names = [keyword.name for keyword in task.keywords if keyword.name in self.gains]
        return Gains(self.models.feature_version, task, tuple(Model(name, self.gains[name]) for name in names))


def taught_objects(store: Store) -> list[TaughtObject]:
    ids = defaultdict(list)
    for example in store.examples:
        ids[example.name].append(example.id)
    return [TaughtObject(name, tuple(ids[name])) for name in sorted(ids)]


def forget(store: Store, name: str, example_id: int | None) -> int:
    """Remove an object, or one of its examples, and return how many examples went."""
    name, known = checked_name(name), {one.name: one.example_ids for one in taught_objects(store)}
    if name not in known:
        raise unknown_object(name, known)
    if example_id is not None and example_id not in known[name]:
        raise AttentionError(f"{name!r} has no example {example_id}; it has {list(known[name])}", Code.UNKNOWN_OBJECT)
    return store.remove(lambda example: example.name == name and example_id in (None, example.id))


class Biasing:
    def __init__(self, features: Features, store: Store) -> None:
        self._features, self.store = features, store
        self._lessons: dict[_Shown, Lesson] = {}
        self._gains: dict[tuple[_Shown, ...], Array] = {}
        self._learned_from: tuple[Example, ...] = ()
        self.learned = Knowledge(ObjectModels(features.version, ()), {})

    def teach(self, name: str, image: Array, boxes: Iterable[Any] | None, mask: Array | None) -> int:
        return self.store.add(checked_teaching(name, image, boxes, mask)).id

    def knowledge(self) -> Knowledge:
        """Learns whatever has changed in the store. The result depends on the examples alone, not on their history."""
        examples = self.store.examples
        if examples is self._learned_from:
            return self.learned
        pictures: dict[str, dict[str, _Shown]] = defaultdict(lambda: defaultdict(tuple))
        for example in examples:
            pictures[example.name][example.picture] += (example,)
        objects = {name: tuple(pictures[name].values()) for name in sorted(pictures)}
        self._lessons = {
            shown: self._lessons.get(shown) or self._lesson(shown) for every in objects.values() for shown in every
        }
        lessons = {name: [self._lessons[shown] for shown in every] for name, every in objects.items()}
        self._gains = {
            every: self._gains[every]
            if every in self._gains
            else fit_gains([lesson.cells for lesson in lessons[name]], self.clutter.cells)
            for name, every in objects.items()
        }
        models = tuple(Model(name, self._crop_model(name, lessons)) for name in objects)
        gains = {name: self._gains[every] for name, every in objects.items()}
        self.learned, self._learned_from = Knowledge(ObjectModels(self._features.version, models), gains), examples
        return self.learned

    @cached_property
    def clutter(self) -> Clutter:
        return generic_clutter(self._features)

    def _lesson(self, shown: _Shown) -> Lesson:
        """Boxes taught one by one in the same picture are learned together, or each would be the other's background."""
        image = self.store.picture(shown[0].picture)
        masks = [self.store.picture(example.mask) for example in shown if example.mask]
        mask = np.max(masks, axis=0) if len(masks) == len(shown) else None
        boxes = [box for example in shown for box in example.boxes]
        return learn_lesson(self._features, image, boxes, mask, self.clutter, seed=int(image[::7, ::7].sum()))

    def _crop_model(self, name: str, lessons: dict[str, list[Lesson]]) -> Array:
        rivals = [lesson.target_crops[::6] for other in lessons if other != name for lesson in lessons[other]]
        return fit_crop_model(lessons[name], self.clutter.crops, np.vstack([self.clutter.crops[:0], *rivals]))
