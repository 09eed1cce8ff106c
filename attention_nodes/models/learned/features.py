"""What the `deep` and `lite` profiles see: feature maps of an image, and descriptors of crops."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from attention_nodes.core.images import Array


class Scoring(NamedTuple):
    """Tuned for each kind of features, on the search sets and the videos (docs/benchmarks.md)."""

    check_share: float  # verification's weight against screening's
    # Each with enough views, and with one:
    target_penalties: tuple[float, float]  # of the ridge: the less, the closer the object's own crops are fitted
    gains: tuple[float, float]  # on responses, so that a score means the same for both


class Features(Protocol):
    version: str
    stride: int  # pixels from one cell to the next
    origin: float  # x and y of the first cell's centre
    screening_cost: int  # the work of screening a crop, in pixels of `cells`
    check_cost: int  # and of checking a find
    scoring: Scoring

    def cells(self, image: Array) -> Array:
        """Feature maps as float32 (rows, columns, channels)."""

    def describe(self, crops: Array) -> Array:
        """One float32 row for each crop of (n, CROP_SIDE, CROP_SIDE, 3)."""

    def describe_closely(self, crops: Array) -> Array:
        """The same from the best features there are, for the few crops that are checked."""
