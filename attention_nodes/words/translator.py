"""What a profile provides for learning words."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Recipe
from attention_nodes.words.patches import Patches

Parameters = Mapping[str, Array]
Progress = Callable[[float], object]  # told what share is done. It may raise, to stop the work.
IMPOSSIBLE = -1e9  # the log likelihood of a word that is not in a picture's caption


class Translator(Protocol):
    def patches(self, image: Array, recipe: Recipe, for_training: bool) -> Patches: ...

    def fit(self, pictures: Sequence[Patches], captions: Array, recipe: Recipe, progress: Progress) -> Parameters:
        """`captions` says whether each word (columns) is in each picture (rows)."""

    def evidence(self, picture: Patches, parameters: Parameters) -> Array:
        """The log likelihood of each word at each patch, up to a constant for each patch."""

    def beliefs(self, picture: Patches, evidence: Array, parameters: Parameters, recipe: Recipe) -> Array:
        """Each word's probability at each patch."""
