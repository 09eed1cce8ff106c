"""The biasing stage: turns what is taught into gains and object models."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Gains, Model, ObjectModel, ObjectModels, Targets
from attention_nodes.core.model import Profile
from attention_nodes.core.task import Target
from attention_nodes.long_term.catalogue import grouped, parent_of
from attention_nodes.long_term.examples import Example
from attention_nodes.long_term.store import Store

_LESSONS_AT_ONCE = 2  # each one more keeps about 50 MB
_Shown = tuple[Example, ...]  # the examples of one object in one picture
_Pictures = tuple[_Shown, ...]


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


def _pictures(examples: Sequence[Example]) -> _Pictures:
    """Boxes taught one by one in the same picture are learned together, or each would be the other's background."""
    return tuple(grouped("picture", examples).values())


class Biasing:
    def __init__(self, profile: Profile, store: Store) -> None:
        self._learner, self._store = profile.learner, store
        self._samples: dict[_Shown, Any] = {}
        self._gains: dict[_Pictures, Array] = {}
        self._models: dict[tuple[_Pictures, _Pictures], tuple[Array, ...]] = {}
        self._learned_from: tuple[tuple[Example, ...], ...] = ((), ())
        self.learned = Knowledge(ObjectModels(profile.version, ()), {})

    def is_ready_for(self, targets: Sequence[Target]) -> bool:
        return self._material(targets) == self._learned_from

    def knowledge(self, targets: Sequence[Target] = ()) -> Knowledge:
        """Learns whatever has changed. The result depends on the examples alone, not on their history."""
        if (material := self._material(targets)) == self._learned_from:
            return self.learned
        taught, words = (dict(sorted(grouped("name", examples).items())) for examples in material)
        objects = {name: own for name, own in (words | taught).items() if not all(one.negative for one in own)}
        sought = {
            (name, instance): _pictures([one for one in own if one.negative or instance in ("", one.instance)])
            for name, own in objects.items()
            for instance in {"", *(one.instance for one in own)}
        }
        # A word's samples outlast its task, since it is likely to be asked for again.
        valid = {*material[0], *self._store.vocabulary.learned.examples}
        self._samples = {shown: sample for shown, sample in self._samples.items() if valid.issuperset(shown)}
        self._gains = {
            own: self._gains[own] if own in self._gains else self._learner.gains(self._samples_of(own))
            for own in sought.values()
        }
        # A word is no rival: its examples were located by a guess, and may show anything.
        samples = {
            name: (
                sought[name, ""],
                tuple(shown for other in taught if other != name for shown in sought.get((other, ""), ())),
            )
            for name in objects
        }
        self._models = {
            pair: self._models[pair]
            if pair in self._models
            else self._learner.object_model(*map(self._samples_of, pair))
            for pair in samples.values()
        }
        models = tuple(ObjectModel(name, parent_of(own), self._models[samples[name]]) for name, own in objects.items())
        gains = {key: self._gains[own] for key, own in sought.items()}
        self.learned = Knowledge(ObjectModels(self.learned.models.feature_version, models), gains)
        self._learned_from = material
        return self.learned

    def _material(self, targets: Sequence[Target]) -> tuple[tuple[Example, ...], ...]:
        """All taught examples, and those of the words that are sought. Other words cost nothing."""
        taught, located = self._store.examples, self._store.vocabulary.learned.examples
        if not located:
            return taught, ()
        wanted = {target.name for target in targets} - {one.name for one in taught if not one.negative}
        words = tuple(one for one in located if one.name in wanted)
        corrected = {one.name for one in words}
        corrections = tuple(one for one in taught if one.name in corrected)
        return tuple(one for one in taught if one.name not in corrected), words + corrections

    def _samples_of(self, pictures: _Pictures) -> list[Any]:
        if new := [shown for shown in pictures if shown not in self._samples]:
            self._learner.warm_up()  # or each thread might do it
            with ThreadPoolExecutor(max_workers=_LESSONS_AT_ONCE) as pool:
                self._samples.update(zip(new, pool.map(self._sample, new), strict=True))
        return [self._samples[shown] for shown in pictures]

    def _sample(self, shown: _Shown) -> Any:
        examples = [example for example in shown if not example.negative]
        masks = [self._store.picture(example.mask) for example in examples if example.mask]
        mask = np.max(masks, axis=0) if masks and len(masks) == len(examples) else None
        boxes = list(dict.fromkeys(box for example in examples for box in example.boxes))
        refused = [box for example in shown if example.negative for box in example.boxes]
        return self._learner.sample(self._store.picture(shown[0].picture), boxes, mask, refused)
