"""Turns SigLIP 2's files (Tschannen et al. 2025) into two int8 ONNX models, a table of words and a list of tokens."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.clip_graph import ClipGraph
from attention_nodes.models.backbones.runtime import INPUT

PATCH, SIDE, TOKENS, EMBEDDING = 16, 224, 64, 768
TEMPERATURE = 112.67  # the exponential of its `logit_scale`
WORD_ROW = np.dtype([("step", "<f4"), ("codes", "i1", EMBEDDING)])
_VISION, _TEXT, _HEADS = "vision_model", "text_model", 12


def vision_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps the result of `as_patches` to (1, 1, 1, 768)."""
    graph = ClipGraph(weights, quantised)
    kernel = weights[f"{_VISION}.embeddings.patch_embedding.weight"][:, ::-1]
    bias = weights[f"{_VISION}.embeddings.patch_embedding.bias"] - kernel.sum(axis=(1, 2, 3))
    pixels = graph.shaped(graph.add("Cast", INPUT, to=1), 1, -1, 3 * PATCH**2)
    patches = graph.add("MatMul", pixels, graph.floats(kernel.transpose(2, 3, 1, 0).reshape(-1, EMBEDDING) / 127.5))
    tokens = graph.add("Add", patches, graph.floats(weights[f"{_VISION}.embeddings.position_embedding.weight"] + bias))
    tokens = graph.normalised(graph.encoded(tokens, _VISION, ".FastGelu"), f"{_VISION}.post_layernorm")
    return graph.serialise([graph.shaped(_pooled(graph, tokens, f"{_VISION}.head"), 1, 1, 1, EMBEDDING)], "float32")


def _pooled(graph: ClipGraph, tokens: str, head: str) -> str:
    """One learned query attends to all tokens. It is constant, so it is folded into the keys' weights."""
    weights, graph.quantised = graph.weights, False
    matrices, biases = (np.split(weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    query = (matrices[0] @ weights[f"{head}.probe"].ravel() + biases[0]).reshape(_HEADS, -1)
    keys, values = (one.reshape(_HEADS, -1, EMBEDDING) for one in matrices[1:])
    likeness = graph.add("MatMul", tokens, graph.floats(np.einsum("hd,hde->eh", query, keys) / query.shape[1] ** 0.5))
    shares = graph.add("Softmax", graph.add("Transpose", likeness, perm=[0, 2, 1]), axis=2)
    means = graph.shaped(graph.add("MatMul", shares, tokens), _HEADS, 1, EMBEDDING)
    mixed = graph.shaped(graph.add("MatMul", means, graph.floats(values.transpose(0, 2, 1))), 1, 1, EMBEDDING)
    token = graph.linear(graph.add("Add", mixed, graph.floats(biases[2])), f"{head}.attention.out_proj")
    wide = graph.add(".FastGelu", graph.linear(graph.normalised(token, f"{head}.layernorm"), f"{head}.mlp.fc1"))
    return graph.add("Add", token, graph.linear(wide, f"{head}.mlp.fc2"))


def text_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps 64 rows of the word table, as (1, 1, 64, 768), to (1, 1, 1, 768)."""
    graph = ClipGraph(weights, quantised)
    words = graph.shaped(graph.add("Cast", INPUT, to=1), 1, TOKENS, EMBEDDING)
    tokens = graph.add("Add", words, graph.floats(weights[f"{_TEXT}.embeddings.position_embedding.weight"]))
    tokens, graph.quantised = graph.encoded(tokens, _TEXT, ".FastGelu"), False
    last = graph.add("Gather", tokens, graph.constant([TOKENS - 1], "int64"), axis=1)
    projected = graph.linear(graph.normalised(last, f"{_TEXT}.final_layer_norm"), f"{_TEXT}.head")
    return graph.serialise([graph.shaped(projected, 1, 1, 1, EMBEDDING)], "float32", "float32")


def word_table(weights: Mapping[str, Array]) -> bytes:
    """A `WORD_ROW` for each token. It is apart from the text model, so that it can stay on disk."""
    table = weights[f"{_TEXT}.embeddings.token_embedding.weight"]
    rows = np.zeros(len(table), WORD_ROW)
    for own, part in zip(np.array_split(rows, 64), np.array_split(table, 64), strict=True):  # to need little memory
        own["step"] = np.abs(part).max(axis=1) / 127 + 1e-12
        own["codes"] = np.rint(part / own["step"][:, None])
    return rows.tobytes()


def english_tokens(tokenizer_json: Path) -> bytes:
    """Only the tokens that English in small letters can have. They split it as all 256,000 would."""
    model, is_english = json.loads(tokenizer_json.read_bytes())["model"], re.compile(r"\u2581?[a-z0-9'.-]*").fullmatch
    tokens = {token: number for token, number in model["vocab"].items() if is_english(token)}
    return json.dumps([tokens, [pair for pair in model["merges"] if is_english("".join(pair))]]).encode()
