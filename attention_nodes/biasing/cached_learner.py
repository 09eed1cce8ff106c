"""A profile's learner behind the model cache, so that nothing is worked out twice or held in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from attention_nodes.biasing.model_cache import ModelCache, cache_key
from attention_nodes.biasing.training_set import LabelledPicture, TrainingObject
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Model
from attention_nodes.core.model import Arrays, Profile, TrainingSample
from attention_nodes.long_term.store import Store

PICTURES_AT_ONCE = 2  # each one more keeps about 50 MB


def model_key(own: TrainingObject, rivals: Iterable[TrainingObject]) -> str:
    return "model-" + cache_key(own.key, *(rival.key for rival in rivals))


def instances_key(own: TrainingObject) -> str:
    return "instances-" + cache_key(*((name, _gains_key(own.instances[name])) for name in sorted(own.instances)))


def _gains_key(pictures: Iterable[LabelledPicture]) -> str:
    return "gains-" + cache_key(*(picture.key for picture in pictures))


def sample_keys(pictures: Iterable[LabelledPicture]) -> Iterator[str]:
    return (f"{part}-{picture.key}" for picture in pictures for part in TrainingSample._fields)


def object_keys(own: TrainingObject) -> Iterator[str]:
    """All that the cache holds for an object, apart from its model."""
    yield from (f"signature-{own.key}", f"rival-{own.key}", instances_key(own))
    for pictures in own.instances.values():
        yield from (_gains_key(pictures), *sample_keys(pictures))


class CachedLearner:
    def __init__(self, profile: Profile, store: Store) -> None:
        self._learner, self._store = profile.learner, store
        self.cache = ModelCache(store.folder.path, profile.version, store.damage.warn)
        self.fits = 0  # counts the models and gains that the cache lacked

    def cached_signature(self, own: TrainingObject) -> Array | None:
        return arrays[0] if (arrays := self.cache.get(f"signature-{own.key}")) else None

    def signatures(self, objects: Sequence[TrainingObject]) -> list[Array]:
        """This is where the objects' pictures are read and described, which is most of the work."""
        samples = iter(self._samples([picture for own in objects for picture in own.pictures], "for_model"))
        signatures = [self._learner.signature([next(samples) for _ in own.pictures]) for own in objects]
        for own, signature in zip(objects, signatures, strict=True):
            self.cache.put(f"signature-{own.key}", (signature,))
        return signatures

    def gains(self, pictures: Sequence[LabelledPicture]) -> Array:
        def fit() -> Arrays:
            return (self._learner.gains(self._samples(pictures, "for_gains")),)

        return self._fitted(_gains_key(pictures), fit)[0]

    def model(self, own: TrainingObject, rivals: Sequence[TrainingObject]) -> Arrays:
        def fit() -> Arrays:
            others = list(map(self._as_rival, rivals))
            return self._learner.object_model(self._samples(own.pictures, "for_model"), others)

        return self._fitted(model_key(own, rivals), fit)

    def instance_models(self, own: TrainingObject) -> tuple[Model, ...]:
        def fit() -> Arrays:
            samples = [self._samples(own.instances[name], "for_model") for name in names]
            rivals = list(map(self._learner.as_rival, samples))
            return tuple(
                self._learner.instance_model(one, rivals[:n] + rivals[n + 1 :]) for n, one in enumerate(samples)
            )

        names = sorted(filter(None, own.instances))
        matrices = self._fitted(instances_key(own), fit) if names else ()
        return tuple(Model(name, matrix) for name, matrix in zip(names, matrices, strict=True) if matrix.size)

    def picture_signatures(self, pictures: Sequence[LabelledPicture]) -> list[Array]:
        return [self._learner.signature([one]) for one in self._samples(pictures, "for_model")]

    def _as_rival(self, own: TrainingObject) -> Arrays:
        if (arrays := self.cache.get(key := f"rival-{own.key}")) is None:
            self.cache.put(key, arrays := self._learner.as_rival(self._samples(own.pictures, "for_model")))
        return arrays

    def _fitted(self, key: str, fit: Callable[[], Arrays]) -> Arrays:
        if (arrays := self.cache.get(key)) is None:
            self.cache.put(key, arrays := fit())
            self.fits += 1
        return arrays

    def _samples(self, pictures: Sequence[LabelledPicture], part: str) -> list[Arrays]:
        known = {picture: arrays for picture in pictures if (arrays := self.cache.get(f"{part}-{picture.key}"))}
        if new := [picture for picture in dict.fromkeys(pictures) if picture not in known]:
            self._learner.warm_up()  # or each thread might do it
            with ThreadPoolExecutor(max_workers=PICTURES_AT_ONCE) as pool:
                known.update(zip(new, pool.map(lambda one: getattr(self._sample(one), part), new), strict=True))
        return [known[picture] for picture in pictures]

    def _sample(self, picture: LabelledPicture) -> TrainingSample:
        mask = np.max(list(map(self._store.picture, picture.masks)), axis=0) if picture.masks else None
        sample = self._learner.sample(self._store.picture(picture.file), picture.boxes, mask, picture.refused)
        for key, arrays in zip(sample_keys([picture]), sample, strict=True):
            self.cache.put(key, arrays)
        return sample
