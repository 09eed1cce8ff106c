"""What a roboticist might use instead. Each turns a picture into a map of where a taught object may be."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, centre, side
from attention_nodes.core.images import Array
from attention_nodes.models.backbones.runtime import MEAN_BGR, STD_BGR
from attention_nodes.models.learned.cells import View, labelled
from attention_nodes.models.learned.gains import fit_gains

Samples = Sequence[tuple[Array, list[Box]]]


def _mask(image: Array, boxes: list[Box]) -> Array:
    mask = np.zeros(image.shape[:2], np.uint8)
    for box in boxes:
        cv2.rectangle(mask, tuple(map(round, box)), (255,), -1)
    return mask


def _typical_side(samples: Samples) -> float:
    return float(np.median([side(box) for _, boxes in samples for box in boxes]))


class BackProjection:
    """Hue and saturation: the object's histogram over that of the whole pictures."""

    def learn(self, samples: Samples) -> Any:
        def counts(image: Array, mask: Array | None) -> Array:
            return cv2.calcHist([cv2.cvtColor(image, cv2.COLOR_BGR2HSV)], [0, 1], mask, [30, 32], [0, 180, 0, 256])

        own = np.sum([counts(image, _mask(image, boxes)) for image, boxes in samples], axis=0)
        everything = np.sum([counts(image, None) for image, _ in samples], axis=0)
        return own / (everything + 10), round(_typical_side(samples) / 2)

    def search(self, image: Array, model: Any) -> Array:
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        likeness = cv2.calcBackProject([hsv], [0, 1], model[0], [0, 180, 0, 256], 255)
        return cv2.boxFilter(likeness, cv2.CV_32F, (model[1], model[1]))


class SiftVoting:
    """Each match that passes the ratio test votes for the object's centre."""

    def __init__(self) -> None:
        self._sift = cv2.SIFT.create()

    def learn(self, samples: Samples) -> Any:
        descriptors, offsets = [], []
        for image, box in ((image, box) for image, boxes in samples for box in boxes):
            points, found = self._sift.detectAndCompute(image, _mask(image, [box]))
            descriptors += list(found) if points else []
            offsets += [(complex(*centre(box)) - complex(*one.pt)) / self._frame(one) for one in points]
        return np.array(descriptors), offsets, _typical_side(samples) / 32

    def search(self, image: Array, model: Any) -> Array:
        (points, found), (descriptors, offsets, spread) = self._sift.detectAndCompute(image, None), model
        votes = np.zeros((image.shape[0] // 8, image.shape[1] // 8), np.float32)
        for best, second in cv2.BFMatcher().knnMatch(descriptors, found, k=2) if offsets and len(points) > 1 else ():
            point = points[best.trainIdx]
            middle = (complex(*point.pt) + offsets[best.queryIdx] * self._frame(point)) / 8
            if (
                (ratio := best.distance / max(second.distance, 1e-6)) < 0.9
                and 0 <= middle.imag < len(votes)
                and 0 <= middle.real < votes.shape[1]
            ):
                votes[int(middle.imag), int(middle.real)] += 1 - ratio
        return cv2.GaussianBlur(votes, (0, 0), max(spread, 0.5))

    @staticmethod
    def _frame(point: Any) -> complex:
        return complex(point.size * np.exp(1j * np.radians(point.angle)))


class DenseDino:
    """This project's gains, on all of DINOv2-small's patch tokens of the whole picture, in float32."""

    stride, origin = 14, 7.0

    def __init__(self) -> None:
        import torch
        from transformers import AutoModel

        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        self._tensor, self._model = torch.from_numpy, AutoModel.from_pretrained("facebook/dinov2-small").eval()
        self._taught: dict[bytes, Array] = {}
        self._last: tuple[Any, Any, float] = None, None, 0.0

    def cells(self, image: Array) -> Array:
        rows, columns = (length // self.stride for length in image.shape[:2])
        pixels = (image[: rows * self.stride, : columns * self.stride] / 255 - MEAN_BGR) / STD_BGR
        planes = np.ascontiguousarray(pixels[..., ::-1].transpose(2, 0, 1)[None], np.float32)
        return np.asarray(self._model(self._tensor(planes)).last_hidden_state[0, 1:]).reshape(rows, columns, -1)

    def learn(self, samples: Samples) -> Any:
        views = []
        for image, boxes in samples:
            if (key := image[::32, ::32].tobytes()) not in self._taught:
                self._taught[key] = self.cells(image)
            views.append(View(self._taught[key], boxes, None, 1.0))
        features: Any = self
        cells = labelled(features, views)
        return fit_gains([cells], cells.background[:0])[:-1, 0]

    def search(self, image: Array, model: Any) -> Array:
        """A picture's tokens serve all its searches, to save time, but each is charged for them through `unspent_s`."""
        start = time.process_time()
        if np.array_equal(image, self._last[0]):
            self.unspent_s = self._last[2]
        else:
            self._last, self.unspent_s = (image, self.cells(image), time.process_time() - start), 0.0
        return np.asarray(self._last[1] @ model)
