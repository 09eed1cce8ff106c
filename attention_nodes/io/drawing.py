"""Results drawn on the frame: the scanpath and the detections, or the learned words."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, box_around, centre
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.results import Annotation, Detection, Fixation, Outcome

_PATH, _FOUND, _INK = (60, 220, 255), (90, 230, 90), (20, 20, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MOST_IN_LEGEND = 21
_CLOSE_UP_SIDE = 220
_WORTH_TELLING = 0.1


def fate(fixation: Fixation) -> str:
    """What became of a fixation that is not a find. One that resembles nothing needs no words."""
    if fixation.outcome is not Outcome.UNKNOWN:
        return "" if fixation.outcome is Outcome.FOUND else f"{fixation.label}: {fixation.outcome.value}"
    second = f", {fixation.runner_up} {fixation.runner_up_score:.2f}" if fixation.runner_up else ""
    return f"too low: {fixation.best_label} {fixation.score:.2f}{second}" if fixation.score >= _WORTH_TELLING else ""


def annotated(image: Array, fixations: Sequence[Fixation], detections: Sequence[Detection]) -> Array:
    canvas = image.copy()
    unit = max(round(max(image.shape[:2]) / 800), 1)
    points = [(round(fixation.x), round(fixation.y)) for fixation in fixations]
    if points:
        cv2.polylines(canvas, [np.array(points, np.int32)], False, _PATH, unit, cv2.LINE_AA)
    for number, (fixation, (x, y)) in enumerate(zip(fixations, points, strict=True), start=1):
        cv2.circle(canvas, (x, y), 3 * unit, _PATH, -1, cv2.LINE_AA)
        _caption(canvas, f"{number} {fate(fixation)}".strip(), x + 5 * unit, y + 18 * unit, _PATH, unit)
    for detection in detections:
        x, y, width, height = map(round, detection.box)
        cv2.rectangle(canvas, (x, y), (x + width, y + height), _FOUND, 2 * unit)
        _caption(canvas, f"{detection.label} #{detection.id} {detection.score:.2f}", x - unit, y - unit, _FOUND, unit)
    return canvas


def close_up(image: Array, box: Box, notes: Sequence[str]) -> Array:
    """A square tile of the box and its surroundings, with notes below it."""
    reach, side = 1.8 * max(box.width, box.height), _CLOSE_UP_SIDE
    tile = Pyramid(image).cut(box_around(*centre(box), reach, reach), side, side)
    x, y, width, height = map(
        round, box_around(side / 2, side / 2, box.width * side / reach, box.height * side / reach)
    )
    cv2.rectangle(tile, (x, y), (x + width, y + height), _PATH, 1)
    tile = cv2.copyMakeBorder(tile, 2, 18 * len(notes) + 4, 2, 2, cv2.BORDER_CONSTANT, value=_INK)
    for row, note in enumerate(notes, start=1):
        cv2.putText(tile, note, (4, side + 18 * row), _FONT, 0.42, (235, 235, 235), 1, cv2.LINE_AA)
    return tile


def commonest_words(labels: Array) -> list[tuple[int, float]]:
    """The indices of those that a legend has room for, with their shares of the picture."""
    shares = np.bincount(labels.ravel()) / labels.size
    return [(int(n), float(shares[n])) for n in np.argsort(-shares, kind="stable")[:_MOST_IN_LEGEND] if shares[n]]


def word_colours(count: int) -> Array:
    steps = np.arange(count)
    hsv = np.stack([steps * 68.75 % 180, 230 - 80 * (steps // 8 % 2), 255 - 70 * (steps // 4 % 2)], axis=-1)
    return np.asarray(cv2.cvtColor(hsv[None].astype(np.uint8), cv2.COLOR_HSV2BGR)[0])


def word_overlay(image: Array, annotation: Annotation) -> Array:
    """Each word in a colour of its own, with a legend at the side. A small picture is enlarged to fit the legend."""
    shown = commonest_words(annotation.labels)
    if len(image) < 480:
        image = cv2.resize(image, (round(image.shape[1] * 480 / len(image)), 480), interpolation=cv2.INTER_CUBIC)
    palette = word_colours(len(annotation.words))
    colours = cv2.resize(palette[annotation.labels], image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    unit, texts = len(image) // 480, [f"{annotation.words[n][:40]} {share:.0%}" for n, share in shown]
    width = max(cv2.getTextSize(text, _FONT, 0.42 * unit, unit)[0][0] for text in texts) + 20 * unit
    legend = np.full((len(image), width, 3), _INK, np.uint8)
    for row, ((n, _), text) in enumerate(zip(shown, texts, strict=True), start=1):
        _caption(legend, text, 8 * unit, row * 22 * unit, tuple(palette[n].tolist()), unit)
    return np.hstack([cv2.addWeighted(image, 0.55, colours, 0.45, 0), legend])


def _caption(canvas: Array, text: str, left: int, bottom: int, colour: tuple[int, int, int], unit: int) -> None:
    (width, height), descent = cv2.getTextSize(text, _FONT, 0.42 * unit, unit)
    width, height = width + 4 * unit, height + descent + 2 * unit
    left, bottom = max(min(left, canvas.shape[1] - width), 0), min(max(bottom, height), canvas.shape[0])
    cv2.rectangle(canvas, (left, bottom - height), (left + width, bottom), colour, -1)
    cv2.putText(canvas, text, (left + 2 * unit, bottom - descent), _FONT, 0.42 * unit, _INK, unit, cv2.LINE_AA)
