"""A converted network, and the check that it still answers as the original does."""

from __future__ import annotations

import importlib.util
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import CROP_SIDE, Array
from attention_nodes.models.backbones import dino, owl, siglip
from attention_nodes.models.backbones.dead_leaves import dead_leaves
from attention_nodes.models.backbones.providers import precision_on, require_provider
from attention_nodes.models.backbones.resnet import as_input
from attention_nodes.models.backbones.runtime import INPUT, session_on_trial
from attention_nodes.models.backbones.transformer import as_patches

_LEAST_AGREEMENT = 0.95  # correlation with float32


@dataclass(frozen=True)
class Network:
    name: str
    model: bytes
    expected: Array  # what the float32 model makes of its probe


@cache  # they take a tenth of a second to draw
def probes() -> dict[str, Array]:
    crop = dead_leaves(99, CROP_SIDE)
    return {
        "resnet18": as_input(crop[None]),
        "dinov2": as_patches(crop, dino.PATCH),
        "owlvit-vision": as_patches(dead_leaves(99, 4 * owl.PATCH), owl.PATCH),
        "owlvit-text": np.array([[[[49406, 320, 1937, 49407]]]], np.int64),  # "a cup"
        "siglip-vision": as_patches(dead_leaves(99, siglip.SIDE), siglip.PATCH),
        "siglip-text": np.random.default_rng(0).normal(0, 0.03, (1, 1, siglip.TOKENS, siglip.EMBEDDING)).astype("f4"),
    }


def usual_input(name: str) -> Array:
    """A frame of 640x480 for the networks that take whole frames."""
    frame = np.full((480, 640, 3), 128, np.uint8)
    return {**probes(), "resnet18": as_input(frame[None]), "owlvit-vision": as_patches(frame, owl.PATCH)}[name]


def checked_session(network: Network, threads: int, provider: str) -> Any:
    """Checked wherever it is opened, since a model is often prepared on another processor than the robot's."""
    require_provider(provider)
    model = _in_form(network.model, precision := precision_on(provider, network.name))
    remedy = "choose another provider, or the `lite` profile"
    try:
        with session_on_trial(network.name, model, threads, provider) as session:
            answer = session.run(None, {INPUT: probes()[network.name]})[-1]
    except AttentionError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no class in common
        raise AttentionError(
            f"{provider} cannot run {network.name} ({str(error).strip()}); {remedy}", Code.UNAVAILABLE
        ) from error
    if not (agreement := np.corrcoef(answer.ravel(), network.expected)[0, 1]) >= _LEAST_AGREEMENT:
        raise AttentionError(
            f"with {provider} on this processor, {network.name} in {precision} agrees with float32 to only "
            f"{agreement:.2f}; {remedy}",
            Code.UNAVAILABLE,
        )
    return session


def _in_form(model: bytes, precision: str) -> bytes:
    if precision == "int8":
        return model
    if not importlib.util.find_spec("onnx"):
        raise AttentionError("rewriting a network for an accelerator needs `pip install onnx`", Code.UNAVAILABLE)
    from attention_nodes.models.backbones.float_form import in_floats

    return in_floats(model, precision)
