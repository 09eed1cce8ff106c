"""The `deep` profile: ResNet-18's `layer2` and `layer3`, and DINOv2-small for the check of a find."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import CROP_SIDE, GLIMPSE_SIDE, Array
from attention_nodes.features.dead_leaves import dead_leaves
from attention_nodes.features.dino import GRID, as_patches
from attention_nodes.features.pooling import glimpses, pooled, unit_rows
from attention_nodes.features.resnet import as_input
from attention_nodes.features.runtime import INPUT, open_session

_CROPS_AT_ONCE = 8  # ONNX Runtime keeps the memory of its largest batch
_LEAST_AGREEMENT = 0.95


@dataclass(frozen=True)
class Network:
    name: str
    model: bytes
    expected: Array  # what the float32 model makes of its probe


def probes() -> dict[str, Array]:
    crop = dead_leaves(99, CROP_SIDE)
    return {"resnet18": as_input(crop[None]), "dinov2": as_patches(crop)}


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


class DeepFeatures:
    version = "deep-1"
    stride = 16
    origin = 0.5
    glimpse_cost = GLIMPSE_SIDE**2
    check_cost = 45_000

    def __init__(self, resnet: Network, dino: Network, threads: int, provider: str) -> None:
        self._resnet, self._unopened = checked_session(resnet, threads, provider), (dino, threads, provider)

    @cached_property
    def _dino(self) -> Any:
        """Opened at first use, which in the salience node never comes."""
        return checked_session(*self._unopened)

    def cells(self, image: Array) -> Array:
        fine, coarse = self._resnet.run(None, {INPUT: as_input(image[None])})
        both = np.dstack([coarse[0], cv2.blur(fine[0], (3, 3))[::2, ::2]])
        # The root keeps a few strong channels from deciding everything.
        return np.asarray(np.sqrt(both, dtype=np.float32))

    def describe(self, crops: Array) -> Array:
        rows = []
        for start in range(0, len(crops), _CROPS_AT_ONCE):
            batch = as_input(glimpses(crops[start : start + _CROPS_AT_ONCE]))
            fine, coarse = self._resnet.run(None, {INPUT: batch})
            rows.append(np.hstack([unit_rows(np.sqrt(pooled(coarse, 2))), unit_rows(np.sqrt(pooled(fine, 4)))]))
        return unit_rows(np.vstack(rows))

    def describe_closely(self, crops: Array) -> Array:
        tokens = np.vstack([self._dino.run(None, {INPUT: as_patches(crop)})[0][0, 0, 1:] for crop in crops])
        return unit_rows(pooled(unit_rows(tokens).reshape(len(crops), GRID, GRID, -1)[:, 1:-1, 1:-1], 2))
