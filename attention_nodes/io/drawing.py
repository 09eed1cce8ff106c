"""The overlay: the scanpath and the detections, drawn on the frame."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.images import Array
from attention_nodes.results import Detection, Fixation

_PATH, _FOUND, _INK = (60, 220, 255), (90, 230, 90), (20, 20, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(image: Array, fixations: Sequence[Fixation], detections: Sequence[Detection]) -> Array:
    canvas = image.copy()
    unit = max(round(max(image.shape[:2]) / 800), 1)
    points = [(round(fixation.x), round(fixation.y)) for fixation in fixations]
    if points:
        cv2.polylines(canvas, [np.array(points, np.int32)], False, _PATH, unit, cv2.LINE_AA)
    for number, (x, y) in enumerate(points, start=1):
        cv2.circle(canvas, (x, y), 3 * unit, _PATH, -1, cv2.LINE_AA)
        _caption(canvas, str(number), x + 5 * unit, y + 18 * unit, _PATH, unit)
    for detection in detections:
        x, y, width, height = map(round, detection.box)
        cv2.rectangle(canvas, (x, y), (x + width, y + height), _FOUND, 2 * unit)
        _caption(canvas, f"{detection.label} #{detection.id} {detection.score:.2f}", x - unit, y - unit, _FOUND, unit)
    return canvas


def _caption(canvas: Array, text: str, left: int, bottom: int, colour: tuple[int, int, int], unit: int) -> None:
    (width, height), descent = cv2.getTextSize(text, _FONT, 0.42 * unit, unit)
    width, height = width + 4 * unit, height + descent + 2 * unit
    left, bottom = max(min(left, canvas.shape[1] - width), 0), min(max(bottom, height), canvas.shape[0])
    cv2.rectangle(canvas, (left, bottom - height), (left + width, bottom), colour, -1)
    cv2.putText(canvas, text, (left + 2 * unit, bottom - descent), _FONT, 0.42 * unit, _INK, unit, cv2.LINE_AA)
