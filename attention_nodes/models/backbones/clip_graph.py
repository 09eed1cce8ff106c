"""The encoder that OWL-ViT and SigLIP share, for pictures and for text."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.transformer import TransformerGraph

_BLOCKS = 12


class ClipGraph(TransformerGraph):
    """Each token is scaled to its own range before it is rounded, which halves the error of the scores."""

    def product(self, tensor: str, matrix: Array, bias: Array) -> str:
        if not self.quantised:
            return super().product(tensor, matrix, bias)
        largest = self.add("ReduceMax", self.add("Abs", tensor), axes=[2])
        scaled = super().product(self.add("Div", tensor, largest), matrix, np.zeros_like(bias))
        return self.add("Add", self.add("Mul", scaled, largest), self.floats(bias))

    def encoded(self, tokens: str, tower: str, activation: str, exact: Collection[int] = (), mask: str = "") -> str:
        """The last product of the `exact` blocks stays in float32, since their activations have outliers."""
        for n, block in ((n, f"{tower}.encoder.layers.{n}") for n in range(_BLOCKS)):
            query, key, value = (f"{block}.self_attn.{part}_proj" for part in "qkv")
            mixed = self.attended(self.normalised(tokens, f"{block}.layer_norm1"), query, key, value, mask)
            tokens = self.add("Add", tokens, self.linear(mixed, f"{block}.self_attn.out_proj"))
            wide = self.add(
                activation, self.linear(self.normalised(tokens, f"{block}.layer_norm2"), f"{block}.mlp.fc1")
            )
            quantised, self.quantised = self.quantised, self.quantised and n not in exact
            tokens, self.quantised = self.add("Add", tokens, self.linear(wide, f"{block}.mlp.fc2")), quantised
        return tokens
