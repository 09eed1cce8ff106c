"""Turns OWL-ViT's weights (Minderer et al. 2022) into two int8 ONNX models: one for pictures and one for text."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.clip_graph import ClipGraph
from attention_nodes.models.backbones.runtime import INPUT
from attention_nodes.models.backbones.transformer import TransformerGraph

PATCH, MOST_TOKENS, EMBEDDING = 32, 16, 512
_VISION, _TEXT = "owlvit.vision_model", "owlvit.text_model"
_WIDTH, _NATIVE_GRID = 768, 24
_BLOCKS = ".QuickGelu", (0,)  # in int8, the first one's last product would cause a third of all the error
_MEAN_BGR = np.array([0.40821073, 0.4578275, 0.48145466])
_STD_BGR = np.array([0.27577711, 0.26130258, 0.26862954])


def vision_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps the result of `as_patches` to two outputs of (1, 1, patches, n).

    The first has a box's four logits, and the shift and scale of its score. The second is its embedding.
    """
    graph = ClipGraph(weights, quantised)
    tokens = graph.encoded(graph.normalised(_embedded(graph), f"{_VISION}.pre_layernorm"), _VISION, *_BLOCKS)
    tokens = graph.normalised(tokens, f"{_VISION}.post_layernorm")
    first, rest = (
        graph.add("Slice", tokens, *(graph.constant([value], "int64") for value in (start, end, 1)))
        for start, end in ((0, 1), (1, 2**31))
    )
    features = hidden = graph.normalised(graph.add("Mul", rest, first), "layer_norm")
    graph.quantised = False  # the heads are small, and their errors would go straight into the result
    for layer in ("dense0", "dense1"):
        hidden = graph.add(".Gelu", graph.linear(hidden, f"box_head.{layer}"))
    heads = [graph.linear(features, f"class_head.logit_{part}") for part in ("shift", "scale")]
    numbers = graph.add("Concat", graph.linear(hidden, "box_head.dense2"), *heads, axis=2)
    outputs = (
        graph.shaped(numbers, 1, 1, -1, 6),
        graph.shaped(graph.linear(features, "class_head.dense0"), 1, 1, -1, EMBEDDING),
    )
    return graph.serialise(outputs, "float32")


def text_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps token ids (1, 1, 1, count) to (1, 1, count, 512). The last token's row stands for the text."""
    graph = ClipGraph(weights, quantised)
    ids, table = graph.shaped(INPUT, 1, -1), weights[f"{_TEXT}.embeddings.token_embedding.weight"]
    if quantised:
        steps = np.abs(table).max(axis=1, keepdims=True) / 127 + 1e-12
        codes = graph.add("Cast", graph.add("Gather", graph.constant(np.rint(table / steps), "int8"), ids), to=1)
        tokens = graph.add("Mul", codes, graph.add("Gather", graph.floats(steps), ids))
    else:
        tokens = graph.add("Gather", graph.floats(table), ids)
    count = graph.add("Shape", ids, start=1)

    def first(whole: str, axis: int) -> str:
        return graph.add("Slice", whole, graph.constant([0], "int64"), count, graph.constant([axis], "int64"))

    tokens = graph.add("Add", tokens, first(graph.floats(weights[f"{_TEXT}.embeddings.position_embedding.weight"]), 0))
    causal = first(first(graph.floats(np.triu(np.full((MOST_TOKENS, MOST_TOKENS), -1e9), 1)), 0), 1)
    tokens = graph.normalised(graph.encoded(tokens, _TEXT, *_BLOCKS, causal), f"{_TEXT}.final_layer_norm")
    projected = graph.add("MatMul", tokens, graph.floats(weights["owlvit.text_projection.weight"].T))
    return graph.serialise([graph.shaped(projected, 1, 1, -1, EMBEDDING)], "float32", "int64")


def _embedded(graph: TransformerGraph) -> str:
    """The class token and the patches, with positions that are interpolated to the picture's grid."""
    weights = graph.weights
    kernel = weights[f"{_VISION}.embeddings.patch_embedding.weight"][:, ::-1] / (255 * _STD_BGR[:, None, None])
    bias = -kernel.sum(axis=(2, 3)) @ (255 * _MEAN_BGR)
    positions = weights[f"{_VISION}.embeddings.position_embedding.weight"]
    grid = graph.floats((positions[1:] + bias).reshape(_NATIVE_GRID, -1))

    def interpolation(axis: int) -> str:
        """As a matrix. Resizing 768 planes would take a sixth of the whole run."""
        sizes = graph.add("Shape", INPUT, start=axis, end=axis + 1), graph.constant([_NATIVE_GRID], "int64")
        identity = graph.floats(np.eye(_NATIVE_GRID))
        return graph.add("Resize", identity, "", "", graph.add("Concat", *sizes, axis=0), mode="cubic")

    rows = graph.shaped(graph.add("MatMul", interpolation(1), grid), -1, _NATIVE_GRID, _WIDTH)
    resized = graph.shaped(graph.add("MatMul", interpolation(2), rows), 1, -1, _WIDTH)
    pixels = graph.shaped(graph.add("Cast", INPUT, to=1), 1, -1, 3 * PATCH**2)
    patches = graph.add("MatMul", pixels, graph.floats(kernel.transpose(2, 3, 1, 0).reshape(-1, _WIDTH)))
    first = graph.floats((weights[f"{_VISION}.embeddings.class_embedding"] + positions[0])[None, None])
    return graph.add("Concat", first, graph.add("Add", patches, resized), axis=1)
