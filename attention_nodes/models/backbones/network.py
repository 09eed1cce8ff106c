"""A converted network, and the check that it still answers as the original does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import CROP_SIDE, Array
from attention_nodes.models.backbones import dino, owl
from attention_nodes.models.backbones.dead_leaves import dead_leaves
from attention_nodes.models.backbones.resnet import as_input
from attention_nodes.models.backbones.runtime import INPUT, open_session
from attention_nodes.models.backbones.transformer import as_patches

_LEAST_AGREEMENT = 0.95  # correlation with float32


@dataclass(frozen=True)
class Network:
    name: str
    model: bytes
    expected: Array  # what the float32 model makes of its probe


def probes() -> dict[str, Array]:
    crop = dead_leaves(99, CROP_SIDE)
    return {
        "resnet18": as_input(crop[None]),
        "dinov2": as_patches(crop, dino.PATCH),
        "owlvit-vision": as_patches(dead_leaves(99, 4 * owl.PATCH), owl.PATCH),
        "owlvit-text": np.array([[[[49406, 320, 1937, 49407]]]], np.int64),  # "a cup"
    }


def checked_session(network: Network, threads: int, provider: str) -> Any:
    """Checked wherever it is opened, since a model is often prepared on another processor than the robot's."""
    session = open_session(network.model, threads, provider)
    answer = session.run(None, {INPUT: probes()[network.name]})[-1]
    if not (agreement := np.corrcoef(answer.ravel(), network.expected)[0, 1]) >= _LEAST_AGREEMENT:
        raise AttentionError(
            f"with {provider} on this processor, {network.name} in int8 agrees with float32 to only {agreement:.2f}; "
            "choose another provider, or the `lite` profile",
            Code.UNAVAILABLE,
        )
    return session
