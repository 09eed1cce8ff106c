"""The `deep` profile: ResNet-18's `layer2` and `layer3`."""

import cv2
import numpy as np

from attention_nodes.features.pooling import pooled, unit_rows
from attention_nodes.features.resnet import INPUT, as_input, open_session
from attention_nodes.images import Array

_CROPS_AT_ONCE = 8  # ONNX Runtime keeps the memory of its largest batch


class DeepFeatures:
    version = "deep-1"
    stride = 16
    origin = 0.5

    def __init__(self, model: bytes, threads: int) -> None:
        self._session = open_session(model, threads)

    def cells(self, image: Array) -> Array:
        fine, coarse = self._session.run(None, {INPUT: as_input(image[None])})
        both = np.dstack([coarse[0], cv2.blur(fine[0], (3, 3))[::2, ::2]])
        # The root keeps a few strong channels from deciding everything.
        return np.asarray(np.sqrt(both, dtype=np.float32))

    def describe(self, crops: Array) -> Array:
        rows = []
        for start in range(0, len(crops), _CROPS_AT_ONCE):
            batch = as_input(crops[start : start + _CROPS_AT_ONCE])
            fine, coarse = self._session.run(None, {INPUT: batch})
            rows.append(np.hstack([unit_rows(np.sqrt(pooled(coarse, 2))), unit_rows(np.sqrt(pooled(fine, 4)))]))
        return unit_rows(np.vstack(rows))
