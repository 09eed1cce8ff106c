"""From captions to a model, and from the model to what attention needs: examples of each word, and its neighbours."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Neighbours, Recipe
from attention_nodes.core.model import Parameters, Progress, Translator
from attention_nodes.core.patches import IMPOSSIBLE, Patches, touching
from attention_nodes.long_term.captions import Caption, inseparable, word_counts

_EXAMPLES_PER_WORD = 4  # pictures that a word's gains are learned from
_CORE = 0.3  # of a word's largest margin in a picture. Below it lies background that no word of the caption names.
_MOST_OF_PICTURE = 0.7  # an example needs some background
_READING, _FITTING = 0.6, 0.35  # shares of the time


@dataclass(frozen=True)
class Training:
    parameters: Parameters
    located: list[tuple[str, str, Array]]  # a word, a picture's name, and the word's mask in it
    neighbours: tuple[Neighbours, ...]
    warnings: list[str]


def train(
    translator: Translator,
    captions: Sequence[Caption],
    load: Callable[[str], Array],
    recipe: Recipe,
    progress: Progress,
) -> Training:
    words, pictures = list(word_counts(captions)), []
    for n, caption in enumerate(captions):
        pictures.append(translator.patches(load(caption.picture), recipe, for_training=True))
        progress(_READING * n / len(captions))
    present = np.array([[word in caption.words for word in words] for caption in captions])
    parameters = translator.fit(pictures, present, recipe, lambda share: progress(_READING + _FITTING * share))

    def aligned(picture: Patches, allowed: Array) -> tuple[Array, Array]:
        """Each cell's word from the caption, and by how much it beats the best of all other words there."""
        evidence = translator.evidence(picture, parameters)
        labels = translator.beliefs(picture, evidence + np.where(allowed, 0, IMPOSSIBLE), parameters, recipe).argmax(1)
        chosen = np.arange(len(words)) == labels[:, None]
        margins = evidence[chosen] - np.where(chosen, IMPOSSIBLE, evidence).max(axis=1)
        return labels[picture.layout], margins[picture.layout]

    near: Counter[tuple[int, int]] = Counter()
    ranked = defaultdict(list)
    for n, picture in enumerate(pictures):
        labels, margins = aligned(picture, present[n])
        near.update(pair for u, v in touching(labels).tolist() for pair in ((u, v), (v, u)))
        for word in np.unique(labels).tolist():
            core = _core(labels == word, margins)
            ranked[word].append((bool(core.mean() > _MOST_OF_PICTURE), -float(margins[core].mean()), n))

    located = []
    for word, choices in sorted(ranked.items()):
        for *_, n in sorted(choices)[:_EXAMPLES_PER_WORD]:
            image = load(captions[n].picture)
            labels, margins = aligned(translator.patches(image, recipe, for_training=False), present[n])
            if (labels == word).any():
                mask = cv2.resize(_core(labels == word, margins).astype(np.float32), image.shape[1::-1]) >= 0.5
                located.append((words[word], captions[n].picture, mask))
    progress(1.0)
    times = present.sum(axis=0).tolist()
    neighbours = tuple(Neighbours(words[u], words[v], count, times[v]) for (u, v), count in sorted(near.items()))
    return Training(parameters, located, neighbours, _warnings(captions, {word for word, _, _ in located}))


def _core(own: Array, margins: Array) -> Array:
    highest = margins[own].max()
    return np.asarray(own & (margins >= min(_CORE * highest, highest)))


def _warnings(captions: Sequence[Caption], located: set[str]) -> list[str]:
    warnings = [
        f"{' and '.join(map(repr, group))} are always in the same captions, so they cannot be told apart; "
        "caption pictures that show one without the other"
        for group in inseparable(captions)
    ]
    if lost := [word for word in word_counts(captions) if word not in located]:
        warnings.append(
            f"no patch was given to {', '.join(map(repr, lost))}, so a task cannot name them; "
            "caption more pictures that show them"
        )
    return warnings
