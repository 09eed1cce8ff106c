"""Turns DINOv2-small's weights into an int8 ONNX model of its first blocks, for one small crop at a time."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from attention_nodes.core.images import CROP_SIDE, Array
from attention_nodes.models.backbones.onnx_graph import Graph
from attention_nodes.models.backbones.runtime import INPUT, LARGEST_WEIGHT, MEAN_BGR, STD_BGR

_PATCH, _WIDTH, _HEADS = 14, 384, 6
GRID = CROP_SIDE // _PATCH
_BLOCKS = 9  # of 12. The last three made finds no better.


def as_patches(crop: Array) -> Array:
    patches = crop.reshape(GRID, _PATCH, GRID, _PATCH, 3).transpose(0, 2, 1, 3, 4)
    return np.ascontiguousarray(patches).reshape(1, GRID, GRID, -1)


def dino_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps the result of `as_patches` to float32 (1, 1, tokens, 384). The first token is the class token."""
    graph = Graph()

    def floats(values: Array) -> str:
        return graph.constant(values, "float32")

    def shaped(tensor: str, *shape: int) -> str:
        return graph.add("Reshape", tensor, graph.constant(shape, "int64"))

    def normalised(tensor: str, name: str) -> str:
        operands = (floats(weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return graph.add("LayerNormalization", tensor, *operands, axis=2)

    def linear(tensor: str, name: str, gain: Array | float = 1.0) -> str:
        matrix, bias = weights[f"{name}.weight"].T * gain, floats(weights[f"{name}.bias"] * gain)
        if not quantised:
            return graph.add("Add", graph.add("MatMul", tensor, floats(matrix)), bias)
        step = np.abs(matrix).max(axis=0) / LARGEST_WEIGHT + 1e-12
        codes = graph.constant(np.rint(matrix / step), "int8")
        return graph.add(".DynamicQuantizeMatMul", tensor, codes, floats(step), "", bias)

    def attended(tensor: str, name: str) -> str:
        def heads(part: str, order: list[int], gain: float = 1.0) -> str:
            return graph.add("Transpose", shaped(linear(tensor, f"{name}.{part}", gain), -1, _HEADS, 64), perm=order)

        likeness = graph.add("MatMul", heads("query", [1, 0, 2], 64**-0.5), heads("key", [1, 2, 0]))
        mixed = graph.add("MatMul", graph.add("Softmax", likeness, axis=2), heads("value", [1, 0, 2]))
        return shaped(graph.add("Transpose", mixed, perm=[1, 0, 2]), 1, -1, _WIDTH)

    projection, offsets, first = _embedding(weights)
    patches = graph.add("MatMul", shaped(graph.add("Cast", INPUT, to=1), 1, GRID**2, -1), floats(projection))
    tokens = graph.add("Concat", floats(first), graph.add("Add", patches, floats(offsets)), axis=1)
    for block in (f"encoder.layer.{n}" for n in range(_BLOCKS)):
        mixed = attended(normalised(tokens, f"{block}.norm1"), f"{block}.attention.attention")
        change = linear(mixed, f"{block}.attention.output.dense", weights[f"{block}.layer_scale1.lambda1"])
        tokens = graph.add("Add", tokens, change)
        wide = graph.add(".FastGelu", linear(normalised(tokens, f"{block}.norm2"), f"{block}.mlp.fc1"))
        tokens = graph.add("Add", tokens, linear(wide, f"{block}.mlp.fc2", weights[f"{block}.layer_scale2.lambda1"]))
    return graph.serialise(INPUT, [shaped(normalised(tokens, "layernorm"), 1, 1, -1, _WIDTH)], "float32")


def _embedding(weights: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    """The projection of BGR bytes, what is added to each patch, and the class token."""
    kernel = weights["embeddings.patch_embeddings.projection.weight"][:, ::-1] / (255 * STD_BGR[:, None, None])
    bias = weights["embeddings.patch_embeddings.projection.bias"] - kernel.sum(axis=(2, 3)) @ (255 * MEAN_BGR)
    positions = weights["embeddings.position_embeddings"][0]
    planes = positions[1:].T.reshape(_WIDTH, 37, 37)
    resized = np.array([cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes])
    projection = kernel.transpose(2, 3, 1, 0).reshape(-1, _WIDTH)
    return projection, resized.reshape(_WIDTH, -1).T + bias, weights["embeddings.cls_token"] + positions[0]
