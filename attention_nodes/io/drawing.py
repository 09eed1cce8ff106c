"""Results drawn on the frame: the scanpath and the detections, or the learned words."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.images import Array
from attention_nodes.results import Annotation, Detection, Fixation

_PATH, _FOUND, _INK = (60, 220, 255), (90, 230, 90), (20, 20, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MOST_IN_LEGEND = 21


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


def word_overlay(image: Array, annotation: Annotation) -> Array:
    """Each word in a colour of its own, with a legend at the side. A small picture is enlarged to fit the legend."""
    shares = np.bincount(annotation.labels.ravel()) / annotation.labels.size
    shown = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), _MOST_IN_LEGEND)]
    if len(image) < 480:
        image = cv2.resize(image, (round(image.shape[1] * 480 / len(image)), 480), interpolation=cv2.INTER_CUBIC)
    steps = np.arange(len(annotation.words))
    hsv = np.stack([steps * 68.75 % 180, 230 - 80 * (steps // 8 % 2), 255 - 70 * (steps // 4 % 2)], axis=-1)
    palette = cv2.cvtColor(hsv[None].astype(np.uint8), cv2.COLOR_HSV2BGR)[0]
    colours = cv2.resize(palette[annotation.labels], image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    unit, texts = len(image) // 480, [f"{annotation.words[n][:40]} {shares[n]:.0%}" for n in shown]
    width = max(cv2.getTextSize(text, _FONT, 0.42 * unit, unit)[0][0] for text in texts) + 20 * unit
    legend = np.full((len(image), width, 3), _INK, np.uint8)
    for row, (n, text) in enumerate(zip(shown, texts, strict=True), start=1):
        _caption(legend, text, 8 * unit, row * 22 * unit, tuple(palette[n].tolist()), unit)
    return np.hstack([cv2.addWeighted(image, 0.55, colours, 0.45, 0), legend])


def _caption(canvas: Array, text: str, left: int, bottom: int, colour: tuple[int, int, int], unit: int) -> None:
    (width, height), descent = cv2.getTextSize(text, _FONT, 0.42 * unit, unit)
    width, height = width + 4 * unit, height + descent + 2 * unit
    left, bottom = max(min(left, canvas.shape[1] - width), 0), min(max(bottom, height), canvas.shape[0])
    cv2.rectangle(canvas, (left, bottom - height), (left + width, bottom), colour, -1)
    cv2.putText(canvas, text, (left + 2 * unit, bottom - descent), _FONT, 0.42 * unit, _INK, unit, cv2.LINE_AA)
