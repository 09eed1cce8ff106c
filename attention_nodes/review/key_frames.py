"""Choosing the frames that are worth labelling."""

from __future__ import annotations

import json
import math
import re
from collections import deque
from pathlib import Path
from typing import NamedTuple, TextIO

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, overlaps
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.results import Glance
from attention_nodes.core.task import UNKNOWN
from attention_nodes.io.recordings.recording import RecordedFrame

_EVERY_S = 0.5
_COMPARED = 300  # of the latest that were kept
_SAME_LOOK, _SAME_PLACE = 0.8, 0.4  # a correlation, and an overlap


class _Sketch(NamedTuple):
    labels: list[str]
    boxes: list[Box]
    looks: Array  # of the whole frame, and of each box

    def repeats(self, other: _Sketch) -> bool:
        return (
            self.labels == other.labels
            and (self.looks * other.looks).sum(axis=1).min() > _SAME_LOOK
            and overlaps(self.boxes, other.boxes).diagonal().min() > _SAME_PLACE
        )


def _look(pyramid: Pyramid, box: Box) -> Array:
    values = pyramid.cut(box, 16, 16).ravel().astype(np.float32)
    return np.asarray((values - values.mean()) / (np.linalg.norm(values - values.mean()) + 1e-6))


class KeyFrames:
    """Saves each in the folder, and writes a line with its boxes."""

    def __init__(self, file: TextIO, folder: Path, stills: bool) -> None:
        self._file, self._folder, self._stills = file, folder, stills
        self._kept, self._tried_s = deque[_Sketch](maxlen=_COMPARED), -math.inf

    def write(self, source: RecordedFrame, image: Array, glance: Glance) -> None:
        finds = sorted((one for one in glance.detections if one.label != UNKNOWN), key=lambda one: (one.label, one.box))
        # What has just been lost may well be in view, and would be learned as background.
        incomplete = any(one.state.is_near for one in glance.tracks)
        if not finds or incomplete or (not self._stills and source.time_s - self._tried_s < _EVERY_S):
            return
        self._tried_s, pyramid, boxes = source.time_s, Pyramid(image), [one.box for one in finds]
        looks = np.array([_look(pyramid, box) for box in (Box(0, 0, pyramid.width, pyramid.height), *boxes)])
        if any(map((sketch := _Sketch([one.label for one in finds], boxes, looks)).repeats, self._kept)):
            return
        self._kept.append(sketch)
        name = re.sub(r"\W", "_", f"{source.topic}/".lstrip("/"), flags=re.ASCII) + f"{source.index:06}"
        (self._folder / f"{name}.jpg").write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
        marks = [[one.label, one.box, one.score] for one in finds]
        print(json.dumps({"name": name, "size": image.shape[1::-1], "marks": marks}), file=self._file)
