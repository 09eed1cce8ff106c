"""Turns DINOv2-small's weights into an int8 ONNX model of its first blocks, for one small crop at a time."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from attention_nodes.core.images import CROP_SIDE, Array
from attention_nodes.models.backbones.runtime import INPUT, MEAN_BGR, STD_BGR
from attention_nodes.models.backbones.transformer import TransformerGraph

PATCH, _WIDTH = 14, 384
GRID = CROP_SIDE // PATCH
_BLOCKS = 9  # of 12. The last three made finds no better.


def dino_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps the result of `as_patches` to float32 (1, 1, tokens, 384). The first token is the class token."""
    graph = TransformerGraph(weights, quantised)
    projection, offsets, first = map(graph.floats, _embedding(weights))
    patches = graph.add("MatMul", graph.shaped(graph.add("Cast", INPUT, to=1), 1, GRID**2, -1), projection)
    tokens = graph.add("Concat", first, graph.add("Add", patches, offsets), axis=1)
    for block in (f"encoder.layer.{n}" for n in range(_BLOCKS)):
        parts = (f"{block}.attention.attention.{part}" for part in ("query", "key", "value"))
        mixed = graph.attended(graph.normalised(tokens, f"{block}.norm1"), *parts)
        change = graph.linear(mixed, f"{block}.attention.output.dense", weights[f"{block}.layer_scale1.lambda1"])
        tokens = graph.add("Add", tokens, change)
        wide = graph.add(".FastGelu", graph.linear(graph.normalised(tokens, f"{block}.norm2"), f"{block}.mlp.fc1"))
        change = graph.linear(wide, f"{block}.mlp.fc2", weights[f"{block}.layer_scale2.lambda1"])
        tokens = graph.add("Add", tokens, change)
    return graph.serialise([graph.shaped(graph.normalised(tokens, "layernorm"), 1, 1, -1, _WIDTH)], "float32")


def _embedding(weights: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    """The projection of BGR bytes, what is added to each patch, and the class token."""
    kernel = weights["embeddings.patch_embeddings.projection.weight"][:, ::-1] / (255 * STD_BGR[:, None, None])
    bias = weights["embeddings.patch_embeddings.projection.bias"] - kernel.sum(axis=(2, 3)) @ (255 * MEAN_BGR)
    positions = weights["embeddings.position_embeddings"][0]
    planes = positions[1:].T.reshape(_WIDTH, 37, 37)
    resized = np.array([cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes])
    projection = kernel.transpose(2, 3, 1, 0).reshape(-1, _WIDTH)
    return projection, resized.reshape(_WIDTH, -1).T + bias, weights["embeddings.cls_token"] + positions[0]
