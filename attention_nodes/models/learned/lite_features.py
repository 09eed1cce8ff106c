"""The `lite` profile: colour and gradient maps that need no weights."""

import cv2
import numpy as np

from attention_nodes.core.images import Array, Pyramid
from attention_nodes.models.learned.features import Scoring
from attention_nodes.models.learned.pooling import pooled, shrunk_for_screening, unit_rows

_ANGLES = np.arange(6) * np.pi / 3
_HUES = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
_EDGES = np.stack([np.cos(_ANGLES / 2), np.sin(_ANGLES / 2)]).astype(np.float32)


def _halved(maps: Array) -> Array:
    return Pyramid(maps)[1]


def _tuned(vectors: Array, directions: Array, *, signed: bool) -> Array:
    """How far each 2-vector points along each direction, less a share of its length, which sharpens the tuning."""
    x, y = vectors[..., 0].ravel(), vectors[..., 1].ravel()
    # Not cv2.magnitude, whose rounding depends on where an array lies in memory.
    length = np.sqrt(x * x + y * y)
    along = directions.T @ np.stack([x, y])  # directions first, so that the steps below run along long rows
    along = along if signed else np.abs(along, out=along)
    along -= (0.5 if signed else 0.85) * length
    return np.asarray(cv2.transpose(np.maximum(along, 0, out=along))).reshape(*vectors.shape[:2], -1)


def _local_maps(half: Array) -> Array:
    """From a halved image, at half that size: 6 hues, 6 edge directions, and light, dark and plain brightness."""
    half = half.astype(np.float32)
    light = cv2.transform(half, np.full((1, 3), 1 / 3, np.float32))
    surround: Array = cv2.blur(light, (15, 15)) + 12
    slopes = cv2.merge([cv2.Sobel(light, cv2.CV_32F, 1, 0) / surround, cv2.Sobel(light, cv2.CV_32F, 0, 1) / surround])
    contrast = (light + 12) / surround - 1
    brightness = _halved(cv2.merge([np.maximum(contrast, 0), np.maximum(-contrast, 0), light / 255]))
    opponents = cv2.transform(_halved(half), np.array([[0, -1, 1], [-1.15, 0.58, 0.58]], np.float32))
    colours = _tuned(opponents / (255 * brightness[..., 2:] + 24), _HUES, signed=True)
    return np.dstack([2 * colours, _halved(_tuned(slopes, _EDGES, signed=False)) * 4, brightness])


class LiteFeatures:
    version = "lite-1"
    stride = 8
    origin = 4.0
    screening_cost = 6_500  # cutting and judging a crop takes longer than these features of it
    check_cost = 20_000
    scoring = Scoring(check_share=0.7, target_penalties=(0.02, 0.15), gains=(1.05, 1.03))

    def cells(self, image: Array) -> Array:
        maps = np.sqrt(_halved(_local_maps(_halved(image))))
        near = cv2.blur(maps, (3, 3))
        around = cv2.copyMakeBorder(near, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
        sideways = around[2:-2, :-4] + around[2:-2, 4:]
        return np.dstack([maps, near, cv2.blur(near, (7, 7)), around[:-4, 2:-2], around[4:, 2:-2], sideways])

    def describe(self, crops: Array) -> Array:
        # As one tall picture, which is far faster. The margins are the borders that the filters would make up.
        padded = [
            cv2.copyMakeBorder(_halved(one), 8, 8, 0, 0, cv2.BORDER_DEFAULT) for one in shrunk_for_screening(crops)
        ]
        tall = _local_maps(np.vstack(padded))
        maps = tall.reshape(len(crops), -1, *tall.shape[1:])[:, 4:-4]
        return unit_rows(np.sqrt(np.hstack([pooled(maps, 8), 4 * pooled(maps, 4)])))

    def describe_closely(self, crops: Array) -> Array:
        return self.describe(crops)
