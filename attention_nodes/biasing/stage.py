"""The biasing stage: turns what is taught into gains and object models, a step at a time."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attention_nodes.biasing.advice import box_advice, correction_advice, look_alike_advice, view_advice
from attention_nodes.biasing.cached_learner import (
    PICTURES_AT_ONCE,
    CachedLearner,
    instances_key,
    model_key,
    object_keys,
    sample_keys,
)
from attention_nodes.biasing.model_cache import cache_key
from attention_nodes.biasing.training_set import Material, TrainingObject, TrainingSet, material
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Gains, Model, ObjectModel, ObjectModels, Targets
from attention_nodes.core.model import Profile
from attention_nodes.core.task import Target
from attention_nodes.long_term.catalogue import example_by_id, grouped
from attention_nodes.long_term.examples import Example
from attention_nodes.long_term.store import MissingFileError, Store

# An object learns to refuse only the objects most like it. So a new picture changes about this many models, however
# many there are. None of the search sets (docs/benchmarks.md) has more objects.
_MOST_RIVALS = 12
# Each unrelated rival costs some finds, so only a few count of those that have fewer pictures than the object.
_MOST_UNRELATED, _RELATED, _WELL_TAUGHT = 5, 0.3, 3  # rivals, a cosine of signatures, and pictures
_VIEWS_COMPARED = 16
_FITS_IN_A_STEP = 2 * _MOST_RIVALS  # a new picture's usually fit in one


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


@dataclass(frozen=True)
class Backlog:
    pictures: int = 0
    unread: int = 0  # of those pictures. While there are any, models lack some rivals, and will be fitted again.
    unlearned: frozenset[str] = frozenset()  # the objects that have no model from their present pictures
    done: bool = True


@dataclass(frozen=True)
class _Fitted:
    source: TrainingObject
    cache_key: str
    model: ObjectModel
    gains: dict[str, Array]  # by instance


class Biasing:
    """When it is done, the result depends on the examples alone, not on their history or on the cache."""

    def __init__(self, profile: Profile, store: Store) -> None:
        self._store, self._training_set, self._learner = store, TrainingSet(store), CachedLearner(profile, store)
        self._material = Material((), ())
        self._unusable: set[str] = set()
        self._objects: dict[str, TrainingObject] = {}
        self._signatures: dict[str, Array | None] = {}  # by the object's key; None until its pictures are read
        self._fitted: dict[str, _Fitted] = {}
        self._backlog = Backlog()
        self.learned = Knowledge(ObjectModels(profile.version, ()), {})

    def step(self, targets: Sequence[Target] = (), first: Collection[str] = ()) -> Backlog:
        """A few seconds of work at most, unless one object takes longer. The targets, and `first`, come first."""
        if (examples := material(self._store, targets)) != self._material:
            self._material, self._unusable = examples, set()
            self._plan()
        elif self._backlog.done:
            return self._backlog
        try:
            done = self._advance({*first, *(target.name for target in targets)})
        except MissingFileError as error:  # the store has warned of it
            self._unusable.add(error.name)
            self._plan()
            done = False
        self._backlog = Backlog(
            sum(len(one.pictures) for one in self._objects.values()),
            sum(len(one.pictures) for one in self._unread()),
            frozenset(one.name for one in self._objects.values() if not self._is_fitted(one)),
            done,
        )
        self._collect()
        return self._backlog

    def advice(self, example_id: int) -> list[str]:
        """What would have taught it better. Call it once its object is learned."""
        if (example := example_by_id(self._store, example_id)).negative:
            return self._contradiction(example)
        notes, own = box_advice(self._store.picture(example.picture), example.boxes), self._objects.get(example.name)
        if own is None or (signature := self._signatures[own.key]) is None or not signature.size:
            return notes
        pictures = [one for one in own.instances.get(example.instance, ()) if one.boxes]
        if (n := next((n for n, one in enumerate(pictures) if one.file == example.picture), None)) is not None:
            *earlier, new = self._learner.picture_signatures(pictures[max(n - _VIEWS_COMPARED, 0) : n + 1])
            notes += view_advice(new, earlier)
        others = (one for one in self._objects.values() if one is not own and one.is_rival)
        known = {one.name: theirs for one in others if (theirs := self._signatures[one.key]) is not None}
        return notes + look_alike_advice(signature, known)

    def _contradiction(self, correction: Example) -> list[str]:
        """No correction outweighs a taught picture of the same thing."""
        own = self._objects.get(correction.name)
        if own is None or (signature := self._signatures[own.key]) is None or not signature.size:
            return []
        ids = {one.picture: one.id for one in self._store.examples if one.name == own.name and not one.negative}
        if not (pictures := [one for one in own.pictures if one.file in ids]):
            return []
        as_if_taught = self._training_set.pictures([replace(correction, negative=False)])
        refused, *taught = self._learner.picture_signatures([*as_if_taught, *pictures])
        return correction_advice(refused, {ids[one.file]: its for one, its in zip(pictures, taught, strict=True)})

    def _plan(self) -> None:
        self._objects, known = self._training_set.objects(self._material, self._unusable), self._signatures
        self._signatures = {
            one.key: known[one.key] if one.key in known else self._learner.cached_signature(one)
            for one in self._objects.values()
        }
        self._backlog = Backlog(done=False)

    def _unread(self) -> list[TrainingObject]:
        return [one for one in self._objects.values() if self._signatures[one.key] is None]

    def _is_fitted(self, own: TrainingObject) -> bool:
        return own.name in self._fitted and self._fitted[own.name].source is own

    def _advance(self, urgent: Collection[str]) -> bool:
        """Returns whether all is learned."""
        unread = self._unread()
        unfitted = [one for one in self._objects.values() if one.name in urgent and not self._is_fitted(one)]
        if reading := [one for one in unread if one.name in urgent] if unfitted else unread:
            sizes = np.cumsum([len(one.pictures) for one in reading])
            batch = reading[: int(np.searchsorted(sizes, 2 * PICTURES_AT_ONCE)) + 1]
            self._signatures.update(zip((one.key for one in batch), self._learner.signatures(batch), strict=True))
            return False
        rivals, limit = self._rivals(), self._learner.fits + _FITS_IN_A_STEP
        for own in unfitted if unread else sorted(self._objects.values(), key=lambda one: one.name not in urgent):
            if self._learner.fits >= limit:
                return False
            self._fit(own, rivals[own.name])
        if not unread:
            self._tidy_cache()
        return not unread

    def _rivals(self) -> dict[str, list[TrainingObject]]:
        """For each object that has been read, in the order of their names."""
        read = [one for one in self._objects.values() if self._signatures[one.key] is not None]
        if not read:
            return {}
        signatures = np.array([self._signatures[one.key] for one in read])
        eligible = np.array([one.is_rival for one in read]) & ~np.eye(len(read), dtype=bool) & bool(signatures.size)
        cosines = np.where(eligible, signatures @ signatures.T, -np.inf)
        nearest = np.argsort(-cosines, kind="stable")[:, :_MOST_RIVALS]
        least = np.minimum(np.take_along_axis(cosines, nearest[:, :_MOST_UNRELATED][:, -1:], 1), _RELATED)
        pictures = np.array([min(len(one.pictures), _WELL_TAUGHT) for one in read])
        eligible &= (cosines >= least) | (pictures >= pictures[:, None])
        return {
            own.name: [read[n] for n in sorted(others) if allowed[n]]
            for own, others, allowed in zip(read, nearest.tolist(), eligible, strict=True)
        }

    def _fit(self, own: TrainingObject, rivals: Sequence[TrainingObject]) -> None:
        key, old = model_key(own, rivals), self._fitted[own.name] if self._is_fitted(own) else None
        if old is None or old.cache_key != key:
            gains = old.gains if old else {name: self._learner.gains(some) for name, some in own.instances.items()}
            instances = old.model.instances if old else self._learner.instance_models(own)
            whole_key = cache_key(own.name, own.parent, key, instances_key(own))
            model = ObjectModel(own.name, own.parent, self._learner.model(own, rivals), whole_key, instances)
            self._fitted[own.name] = _Fitted(own, key, model, gains)

    def _collect(self) -> None:
        """An object keeps its last model until it has a new one."""
        self._fitted = {name: self._fitted[name] for name in self._objects if name in self._fitted}
        models = tuple(one.model for one in self._fitted.values())
        if list(map(id, models)) != list(map(id, self.learned.models.models)):
            gains = {(name, part): own for name, one in self._fitted.items() for part, own in one.gains.items()}
            self.learned = Knowledge(ObjectModels(self.learned.models.feature_version, models), gains)

    def _tidy_cache(self) -> None:
        keys = {key for own in self._objects.values() for key in (self._fitted[own.name].cache_key, *object_keys(own))}
        # A word's samples outlast its task, since it is likely to be asked for again.
        for examples in grouped("name", self._store.vocabulary.learned.examples).values():
            keys.update(sample_keys(self._training_set.pictures(examples)))
        self._learner.cache.keep_only(keys)
