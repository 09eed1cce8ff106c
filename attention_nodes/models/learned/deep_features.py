"""The `deep` profile: ResNet-18's `layer2` and `layer3`, and DINOv2-small for the check of a find."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.images import SCREENING_SIDE, Array
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones.dino import GRID, PATCH
from attention_nodes.models.backbones.network import Network, checked_session
from attention_nodes.models.backbones.resnet import as_input
from attention_nodes.models.backbones.runtime import INPUT
from attention_nodes.models.backbones.transformer import as_patches
from attention_nodes.models.backbones.weights import DINO, RESNET, VERSION, load_network
from attention_nodes.models.learned.features import Scoring
from attention_nodes.models.learned.pooling import pooled, shrunk_for_screening, unit_rows

_CROPS_AT_ONCE = 8  # ONNX Runtime keeps the memory of its largest batch


class DeepFeatures:
    version = VERSION
    stride = 16
    origin = 0.5
    screening_cost = SCREENING_SIDE**2
    check_cost = 45_000
    scoring = Scoring(check_share=0.8, target_penalties=(0.03, 0.03), gains=(1.0, 1.41))

    def __init__(self, settings: Settings, download: bool = True, lazy: bool = False) -> None:
        """`lazy` leaves the weights alone until something needs them."""
        self._settings, self._download = settings, download
        if not lazy:
            _ = self._resnet, self._unopened_dino

    def is_loaded(self) -> bool:
        return "_resnet" in vars(self)

    @cached_property
    def _resnet(self) -> Any:
        settings = self._settings
        return checked_session(load_network(RESNET, settings, self._download), settings.threads, settings.provider)

    @cached_property
    def _unopened_dino(self) -> Network:
        return load_network(DINO, self._settings, self._download)

    @cached_property
    def _dino(self) -> Any:
        """Opened at first use, which in the salience node never comes."""
        return checked_session(self._unopened_dino, self._settings.threads, self._settings.provider)

    def cells(self, image: Array) -> Array:
        fine, coarse = self._resnet.run(None, {INPUT: as_input(image[None])})
        both = np.dstack([coarse[0], cv2.blur(fine[0], (3, 3))[::2, ::2]])
        # The root keeps a few strong channels from deciding everything.
        return np.asarray(np.sqrt(both, dtype=np.float32))

    def describe(self, crops: Array) -> Array:
        rows = []
        for start in range(0, len(crops), _CROPS_AT_ONCE):
            batch = as_input(shrunk_for_screening(crops[start : start + _CROPS_AT_ONCE]))
            fine, coarse = self._resnet.run(None, {INPUT: batch})
            rows.append(np.hstack([unit_rows(np.sqrt(pooled(coarse, 2))), unit_rows(np.sqrt(pooled(fine, 4)))]))
        return unit_rows(np.vstack(rows))

    def describe_closely(self, crops: Array) -> Array:
        tokens = np.vstack([self._dino.run(None, {INPUT: as_patches(crop, PATCH)})[0][0, 0, 1:] for crop in crops])
        return unit_rows(pooled(unit_rows(tokens).reshape(len(crops), GRID, GRID, -1)[:, 1:-1, 1:-1], 2))
