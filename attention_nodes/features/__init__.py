"""What the `deep` and `lite` profiles see: feature maps of an image, and descriptors of crops."""

from __future__ import annotations

from typing import Protocol

from attention_nodes.images import Array


class Features(Protocol):
    version: str
    stride: int  # pixels from one cell to the next
    origin: float  # x and y of the first cell's centre

    def cells(self, image: Array) -> Array:
        """Feature maps as float32 (rows, columns, channels)."""

    def describe(self, crops: Array) -> Array:
        """One float32 row for each crop of (n, CROP_SIDE, CROP_SIDE, 3)."""
