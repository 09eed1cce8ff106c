"""What a profile sees: feature maps of an image, and descriptors of crops."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from attention_nodes.errors import AttentionError, Code
from attention_nodes.features.deep import DeepFeatures
from attention_nodes.features.lite import LiteFeatures
from attention_nodes.features.weights import load_model
from attention_nodes.images import Array
from attention_nodes.settings import Settings


class Features(Protocol):
    version: str  # models are valid only for the version that they were learned on
    stride: int  # pixels from one cell to the next
    origin: float  # x and y of the first cell's centre

    def cells(self, image: Array) -> Array:
        """Feature maps as float32 (rows, columns, channels)."""

    def describe(self, crops: Array) -> Array:
        """One float32 row for each crop of (n, CROP_SIDE, CROP_SIDE, 3)."""


def load_features(settings: Settings) -> Features:
    if settings.profile == "lite":
        return LiteFeatures()
    return DeepFeatures(load_model(Path(settings.weights).expanduser() if settings.weights else None), settings.threads)


def check_version(features: Features, version: str, sender: str) -> None:
    if version != features.version:
        raise AttentionError(
            f"{sender} uses the features {version} and this node uses {features.version}; "
            "give all nodes the same profile and release",
            Code.UNAVAILABLE,
        )
