"""The layers that DINOv2 and OWL-ViT share, on tokens of the shape (1, count, width)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.onnx_graph import Graph
from attention_nodes.models.backbones.runtime import LARGEST_WEIGHT

_HEAD_WIDTH = 64


def as_patches(image: Array, patch: int) -> Array:
    """An image whose sides are multiples of `patch` pixels, as (1, rows, columns, a patch's bytes)."""
    rows, columns = image.shape[0] // patch, image.shape[1] // patch
    patches = image.reshape(rows, patch, columns, patch, 3).transpose(0, 2, 1, 3, 4)
    return np.ascontiguousarray(patches).reshape(1, rows, columns, -1)


class TransformerGraph(Graph):
    def __init__(self, weights: Mapping[str, Array], quantised: bool) -> None:
        super().__init__()
        self.weights, self.quantised = weights, quantised

    def shaped(self, tensor: str, *shape: int) -> str:
        return self.add("Reshape", tensor, self.constant(shape, "int64"))

    def normalised(self, tensor: str, name: str) -> str:
        operands = (self.floats(self.weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self.add("LayerNormalization", tensor, *operands, axis=2)

    def linear(self, tensor: str, name: str, gain: Array | float = 1.0) -> str:
        return self.product(tensor, self.weights[f"{name}.weight"].T * gain, self.weights[f"{name}.bias"] * gain)

    def product(self, tensor: str, matrix: Array, bias: Array) -> str:
        if not self.quantised:
            return self.add("Add", self.add("MatMul", tensor, self.floats(matrix)), self.floats(bias))
        step = np.abs(matrix).max(axis=0) / LARGEST_WEIGHT + 1e-12
        codes = self.constant(np.rint(matrix / step), "int8")
        return self.add(".DynamicQuantizeMatMul", tensor, codes, self.floats(step), "", self.floats(bias))

    def attended(self, tensor: str, query: str, key: str, value: str, mask: str = "") -> str:
        width = len(self.weights[f"{query}.bias"])

        def heads(name: str, order: list[int], gain: float = 1.0) -> str:
            split = self.shaped(self.linear(tensor, name, gain), -1, width // _HEAD_WIDTH, _HEAD_WIDTH)
            return self.add("Transpose", split, perm=order)

        likeness = self.add("MatMul", heads(query, [1, 0, 2], _HEAD_WIDTH**-0.5), heads(key, [1, 2, 0]))
        shares = self.add("Softmax", self.add("Add", likeness, mask) if mask else likeness, axis=2)
        mixed = self.add("MatMul", shares, heads(value, [1, 0, 2]))
        return self.shaped(self.add("Transpose", mixed, perm=[1, 0, 2]), 1, -1, width)
