"""The part of biasing that learns words, and the labelling of a picture with them."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array, Pyramid, checked_image
from attention_nodes.core.messages import Model, Recipe, WordModel
from attention_nodes.core.model import Parameters, Profile, Progress
from attention_nodes.core.results import Annotation, LearnedWords
from attention_nodes.long_term.captions import Caption, Learned, word_counts
from attention_nodes.long_term.examples import Example, mask_parts
from attention_nodes.long_term.store import Store
from attention_nodes.words.training import train

_MOST_PIXELS = 500_000  # a larger picture is halved before it is labelled
_TOO_FEW = "the captions hold fewer than two words; name the background too, such as 'floor'"


def checked_recipe(profile: Profile, recipe: Recipe) -> Recipe:
    if not isinstance(recipe.seed, int) or not 0 <= recipe.seed < 2**32:
        raise AttentionError(f"the seed is {recipe.seed!r}; give a whole number from 0 to {2**32 - 1}")
    if (recipe.segments or recipe.seed) and not profile.translator.has_variants:
        raise AttentionError("segments and seed are for the `paper` profile; leave them out, or choose that profile")
    return recipe


class Words:
    def __init__(self, profile: Profile, store: Store) -> None:
        self._profile, self._store = profile, store
        self._model: tuple[Learned, WordModel] | None = None

    def learn(self, recipe: Recipe, progress: Progress) -> LearnedWords:
        """From all captions so far. What was learned before stays until this has succeeded."""
        store, recipe = self._store, checked_recipe(self._profile, recipe)
        if len(word_counts(store.vocabulary.captions)) < 2 and store.vocabulary.learned.captions:
            with self._replacing_words() as keep:
                keep(Learned())
            return LearnedWords([], [f"the words that were learned are forgotten, since {_TOO_FEW}"])
        captions = self._usable(store.vocabulary.captions)
        if len(word_counts(captions)) < 2:
            raise AttentionError(_TOO_FEW)
        training = train(self._profile.translator, captions, store.picture, recipe, progress)
        np.savez(archive := io.BytesIO(), **training.parameters)  # type: ignore[arg-type]
        with self._replacing_words() as keep:
            now = store.vocabulary.captions
            if {one.picture for one in captions} - store.files or set(word_counts(captions)) - set(word_counts(now)):
                raise AttentionError("a word was forgotten while the words were being learned; learn them again")
            examples = tuple(
                Example(0, word, picture, mask_parts(mask), store.save_picture(mask))
                for word, picture, located in training.located
                for mask in [located.astype(np.uint8) * 255]
            )
            model = store.folder.save(archive.getvalue(), ".npz")
            keep(Learned(captions, recipe, self._profile.version, model, examples, training.neighbours))
        return LearnedWords(list(word_counts(captions)), training.warnings)

    def model(self) -> WordModel:
        """It has no words if none were learned. A lost one, or another profile's, is fitted again, here only."""
        learned, version = self._store.vocabulary.learned, self._profile.version
        if self._model is None or self._model[0] != learned:
            parameters: Parameters = {}
            recipe = learned.recipe if learned.feature_version == version else Recipe(learned.recipe.context)
            captions = learned.captions
            if learned.feature_version == version and self._store.is_intact(learned.model):
                parameters = np.load(io.BytesIO(self._store.file(learned.model)), allow_pickle=False)
            elif captions := self._usable(captions):
                translator, load = self._profile.translator, self._store.picture
                parameters = train(translator, captions, load, recipe, lambda _: None).parameters
            arrays = tuple(Model(name, parameters[name]) for name in parameters)
            self._model = learned, WordModel(version, tuple(word_counts(captions)), recipe, arrays)
        return self._model[1]

    @contextmanager
    def _replacing_words(self) -> Iterator[Callable[[Learned], None]]:
        """A word that has left the captions takes its corrections along, or they would pass to a new object."""
        store = self._store
        with store.changing_vocabulary() as keep:
            before = store.names()
            yield keep
        if gone := before - store.names() - set(word_counts(store.vocabulary.captions)):
            store.remove(lambda example: example.negative and example.name in gone)

    def _usable(self, captions: Iterable[Caption]) -> tuple[Caption, ...]:
        return tuple(one for one in captions if self._store.is_intact(one.picture))


def annotate(profile: Profile, model: WordModel, image: Array) -> Annotation:
    pyramid = Pyramid(checked_image(image))
    if not model.words:
        raise AttentionError("no words have been learned; caption some pictures and learn from them first")
    profile.check_version(model.feature_version, "biasing")
    translator, parameters = profile.translator, {one.name: one.matrix for one in model.parameters}
    picture = translator.patches(pyramid[pyramid.level_within(_MOST_PIXELS)], model.recipe, for_training=False)
    beliefs = translator.beliefs(picture, translator.evidence(picture, parameters), parameters, model.recipe)
    probabilities = beliefs[picture.layout].astype(np.float32)
    return Annotation(list(model.words), probabilities.argmax(axis=2), probabilities)
