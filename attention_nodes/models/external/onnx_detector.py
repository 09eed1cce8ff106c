"""A detector in an ONNX file, as Ultralytics exports it: YOLO from v5 on, or RT-DETR."""

from __future__ import annotations

import ast
import math
from enum import Enum, auto
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, clipped
from attention_nodes.core.images import Array
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones.runtime import session_on_trial

_LEAST_SCORE = 0.1  # as in ByteTrack: a weak box can keep a track that a strong one began
# Ultralytics' defaults: the padding's grey, the input's side in pixels, the IoU of duplicates, and boxes in a picture.
_GREY, _SIDE, _SAME_THING, _MOST_BOXES = 114, 640, 0.7, 300
_REMEDY = "give a detect, segment or pose model, as `yolo export format=onnx` writes it"


class _Head(Enum):
    COLUMNS = auto()  # for each anchor: middle, size, and a score for each class
    OBJECTNESS = auto()  # YOLOv5's rows: middle, size, a factor for all scores, and a score for each class
    QUERIES = auto()  # the older RT-DETR's rows: middle, size, and a score for each class
    CHOSEN = auto()  # rows with no duplicates: a box, its score and its class


def onnx_labels(path: Path) -> tuple[str, ...]:
    return OnnxDetector(path, Settings()).labels


class OnnxDetector:
    def __init__(self, path: Path, settings: Settings) -> None:
        try:
            model = path.expanduser().read_bytes()
            with session_on_trial(path.name, model, settings.threads, settings.provider) as self._session:
                self._inspect(self._session.get_modelmeta().custom_metadata_map)
        except ImportError as error:
            raise AttentionError(f"{path} needs ONNX Runtime: `pip install onnxruntime`", Code.UNAVAILABLE) from error
        except OSError as error:
            raise AttentionError(f"the detector {path} cannot be read ({error.strerror}); check its path") from error
        except AttentionError as error:
            raise AttentionError(f"the detector {path}: {error}", error.code) from None
        except Exception as error:  # ONNX Runtime's errors have no class in common
            raise AttentionError(f"the detector {path} does not run ({str(error).strip()}); {_REMEDY}") from error
        self.labels: tuple[str, ...] = tuple(dict.fromkeys(self._names))

    def detect(self, image_bgr: Array) -> list[tuple[str, Box, float]]:
        """The surest first, in the image's pixels."""
        height, width = image_bgr.shape[:2]
        canvas, corner, size = self._fitted(image_bgr)
        boxes, scores, classes = self._decoded(self._run(canvas)[0])
        kept = np.flatnonzero((scores >= _LEAST_SCORE) & np.isfinite(boxes).all(axis=1))
        if self._head in (_Head.COLUMNS, _Head.OBJECTNESS) and len(kept):
            apart = boxes[kept].astype(float)
            apart[:, 0] += classes[kept] * 4 * max(canvas.shape)  # so that only its own class suppresses a box
            kept = kept[np.ravel(cv2.dnn.NMSBoxes(apart.tolist(), scores[kept].tolist(), 0, _SAME_THING))]
        kept = kept[np.argsort(-scores[kept], kind="stable")][:_MOST_BOXES]
        zoom = np.divide((width, height), 1 if self._in_shares else size)
        placed = (boxes[kept] - (*corner, 0, 0)) * np.tile(zoom, 2)
        return [
            (self._names[classes[n]], box, float(scores[n]))
            for n, row in zip(kept, placed.tolist(), strict=True)
            if min((box := clipped(Box(*row), width, height))[2:]) > 1
        ]

    def _inspect(self, metadata: dict[str, str]) -> None:
        """The metadata differ between versions and do not name the head, so it is told from one run."""
        if (task := metadata.get("task", "detect")) not in ("detect", "segment", "pose"):
            raise AttentionError(f"its task is {task!r}; {_REMEDY}")
        if "names" not in metadata:
            raise AttentionError(f"its metadata have no `names` of classes; {_REMEDY}")
        names = ast.literal_eval(metadata["names"])
        self._names = [str(names[n]) for n in range(len(names))]
        self._input = self._session.get_inputs()[0]
        self._is_dynamic = not all(isinstance(side, int) for side in self._input.shape[2:])
        trained = ast.literal_eval(metadata.get("imgsz", "None")) or (_SIDE, _SIDE)
        self._size = np.array(trained if self._is_dynamic else self._input.shape[2:])[::-1]
        self._stride = int(metadata.get("stride", 32))
        output, *masks = self._run(np.full((*self._size[::-1], 3), _GREY, np.uint8))
        extra = len(masks[0]) if masks else math.prod(ast.literal_eval(metadata.get("kpt_shape", "[0]")))
        self._head = _head_of(output, len(self._names), extra)
        self._in_shares = self._head is not _Head.COLUMNS and 0 < output[:, :4].max() <= 1  # RT-DETR's boxes

    def _fitted(self, image: Array) -> tuple[Array, Array, Array]:
        """The network's input, with the image's corner and size in it. RT-DETR stretches, and YOLO pads."""
        own = np.array(image.shape[1::-1])
        size = self._size if self._in_shares else np.rint(own * min(self._size / own)).astype(int).clip(1)
        spare = (self._size - size) % self._stride if self._is_dynamic else self._size - size
        (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
        resized = cv2.resize(image, tuple(size.tolist()))
        canvas = cv2.copyMakeBorder(resized, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(_GREY,) * 3)
        return canvas, spare // 2, size

    def _run(self, canvas: Array) -> list[Array]:
        batch, channels = self._input.shape[:2]
        planes = cv2.cvtColor(canvas, cv2.COLOR_BGR2GRAY)[None] if channels == 1 else canvas.transpose(2, 0, 1)[::-1]
        kind: Any = np.float16 if self._input.type == "tensor(float16)" else np.float32
        pictures = np.repeat((planes[None] / np.float32(255)).astype(kind), batch if isinstance(batch, int) else 1, 0)
        return [one[0].astype(np.float32) for one in self._session.run(None, {self._input.name: pictures})]

    def _decoded(self, output: Array) -> tuple[Array, Array, Array]:
        """Boxes as corner and size, with the score and the number of each one's best class."""
        rows = output.T if self._head is _Head.COLUMNS else output
        first, second = rows[:, :2], rows[:, 2:4]
        by_corners = self._head is _Head.CHOSEN and not self._in_shares
        boxes = np.hstack([first, second - first] if by_corners else [first - second / 2, second])
        if self._head is _Head.CHOSEN:
            return boxes, rows[:, 4], rows[:, 5].astype(int)
        scores = rows[:, 5:] * rows[:, 4:5] if self._head is _Head.OBJECTNESS else rows[:, 4:]
        scores = scores[:, : len(self._names)]
        return boxes, scores.max(axis=1), scores.argmax(axis=1)


def _head_of(output: Array, classes: int, extra: int) -> _Head:
    """`extra` values for a mask or for keypoints follow the scores."""
    if output.ndim == 2:
        if output.shape[1] == 6 + extra and np.isin(output[:, 5], range(classes)).all():
            return _Head.CHOSEN
        if len(output) == 4 + classes + extra:
            return _Head.COLUMNS
        if output.shape[1] == 5 + classes + extra:
            return _Head.OBJECTNESS
        if output.shape[1] == 4 + classes and output[:, :4].max() <= 1:
            return _Head.QUERIES
    raise AttentionError(
        f"its output for a picture, of shape {output.shape}, is no boxes of {classes} classes; {_REMEDY}"
    )
