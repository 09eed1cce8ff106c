"""The biasing stage: keeps what is taught, and turns it into gains and object models."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_nodes.biasing.store import Example, Store
from attention_nodes.errors import AttentionError, Code
from attention_nodes.images import Array
from attention_nodes.messages import Gains, Model, ObjectModels, Targets
from attention_nodes.profiles import Profile
from attention_nodes.results import TaughtObject
from attention_nodes.task import checked_name, unknown_object

_Shown = tuple[Example, ...]  # the examples of one object in one picture


@dataclass(frozen=True)
class Knowledge:
    """All that has been learned. It never changes, so one thread can use it while another learns."""

    models: ObjectModels
    gains: dict[tuple[str, str], Array]  # by object and instance; the empty instance is the whole object

    def gains_for(self, targets: Targets) -> Gains:
        models = tuple(
            Model(target.name, self.gains.get((target.name, target.instance), self.gains[target.name, ""]))
            for target in targets.current.targets
            if (target.name, "") in self.gains
        )
        return Gains(self.models.feature_version, targets.current, models, targets.likely_places)


def _by(field: str, examples: Iterable[Example]) -> dict[str, tuple[Example, ...]]:
    groups: dict[str, tuple[Example, ...]] = defaultdict(tuple)
    for example in examples:
        groups[getattr(example, field)] += (example,)
    return dict(groups)


def _parent(examples: tuple[Example, ...]) -> str:
    """The class that was given last."""
    return next((example.parent for example in reversed(examples) if example.parent), "")


def taught_objects(store: Store) -> list[TaughtObject]:
    return [
        TaughtObject(name, tuple(one.id for one in own), _parent(own), tuple(filter(None, _by("instance", own))))
        for name, own in sorted(_by("name", store.examples).items())
    ]


def forget(store: Store, name: str, example_id: int | None) -> int:
    """Remove an object, or one of its examples, and return how many examples went."""
    name, known = checked_name(name), {one.name: one.example_ids for one in taught_objects(store)}
    if name not in known:
        raise unknown_object(name, known)
    if example_id is not None and example_id not in known[name]:
        raise AttentionError(f"{name!r} has no example {example_id}; it has {list(known[name])}", Code.UNKNOWN_OBJECT)
    return store.remove(lambda example: example.name == name and example_id in (None, example.id))


class Biasing:
    def __init__(self, profile: Profile, store: Store) -> None:
        self._learner, self._store = profile.learner, store
        self._lessons: dict[_Shown, Any] = {}
        self._gains: dict[tuple[_Shown, ...], Array] = {}
        self._learned_from: tuple[Example, ...] = ()
        self.learned = Knowledge(ObjectModels(profile.version, ()), {})

    def knowledge(self) -> Knowledge:
        """Learns whatever has changed in the store. The result depends on the examples alone, not on their history."""
        examples = self._store.examples
        if examples is self._learned_from:
            return self.learned
        objects = dict(sorted(_by("name", examples).items()))
        # Boxes taught one by one in the same picture are learned together, or each would be the other's background.
        sought = {
            (name, instance): tuple(_by("picture", group).values())
            for name, own in objects.items()
            for instance, group in {**_by("instance", own), "": own}.items()
        }
        needed = dict.fromkeys(shown for pictures in sought.values() for shown in pictures)
        self._lessons = {shown: self._lessons.get(shown) or self._lesson(shown) for shown in needed}
        lessons = {key: [self._lessons[shown] for shown in pictures] for key, pictures in sought.items()}
        self._gains = {
            pictures: self._gains[pictures] if pictures in self._gains else self._learner.gains(lessons[key])
            for key, pictures in sought.items()
        }
        models = []
        for name, own in objects.items():
            rivals = [lesson for other in objects if other != name for lesson in lessons[other, ""]]
            models.append(Model(name, self._learner.object_model(lessons[name, ""], rivals), _parent(own)))
        gains = {key: self._gains[pictures] for key, pictures in sought.items()}
        self.learned = Knowledge(ObjectModels(self.learned.models.feature_version, tuple(models)), gains)
        self._learned_from = examples
        return self.learned

    def _lesson(self, shown: _Shown) -> Any:
        masks = [self._store.picture(example.mask) for example in shown if example.mask]
        mask = np.max(masks, axis=0) if len(masks) == len(shown) else None
        boxes = list(dict.fromkeys(box for example in shown for box in example.boxes))
        return self._learner.lesson(self._store.picture(shown[0].picture), boxes, mask)
