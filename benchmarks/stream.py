"""Whether a stream reports an object while it is there, under one id, and nothing else."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from intervals import print_table
from photographs import taught

from attention_nodes import Attention
from attention_nodes.core.geometry import centre
from attention_nodes.core.images import Array
from attention_nodes.io.datasets.labelled import Labelled
from attention_nodes.io.datasets.labels import read_scenes
from attention_nodes.review.picture_scores import is_on

_SWAY_PX, _SWAY_FRAMES, _NOISE = 12, 20, 4
_PAINT_MARGIN_PX = 6
# Frames count from 1. Those that are judged are at the middle of the sway, where the labels hold.
_SHOWN, _JUDGED = range(11, 41), (10, 30, 40, 60)


class _Trial(NamedTuple):
    earlier: set[int]  # ids on the target, ten frames before it goes
    last: set[int]  # and in the last frame that shows it
    wrong: float  # the share of judged frames with a find elsewhere


def _painted_out(image: Array, target: Labelled) -> Array:
    hole = np.zeros(image.shape[:2], np.uint8)
    for box in target.boxes:
        columns, rows = (
            slice(max(int(start) - _PAINT_MARGIN_PX, 0), int(start + length) + _PAINT_MARGIN_PX + 1)
            for start, length in (box[::2], box[1::2])
        )
        hole[rows, columns] = 1
    paint = cv2.inpaint(image[::4, ::4].copy(), hole[::4, ::4].copy(), 3, cv2.INPAINT_TELEA)
    return np.asarray(cv2.copyTo(cv2.resize(paint, hole.shape[::-1]), hole, image.copy()))


def _frame(image: Array, number: int) -> Array:
    sway = round(_SWAY_PX * math.sin(math.tau * number / _SWAY_FRAMES))
    moved = image.take(np.arange(image.shape[1]) - sway, axis=1, mode="clip")
    return np.asarray(cv2.add(moved, np.random.default_rng(number).integers(_NOISE, size=image.shape, dtype=np.uint8)))


def _film(attention: Attention, target: Labelled) -> _Trial:
    image = target.picture.read()
    without, on_target, wrong = _painted_out(image, target), [], 0
    attention.set_task({target.name: 2.0})
    for number in range(1, _JUDGED[-1] + 1):
        finds = attention.step(_frame(image if number in _SHOWN else without, number), number / 30).detections
        if number in _JUDGED:
            boxes = target.boxes if number in _SHOWN else ()
            on_target.append({one.id for one in finds if is_on(*centre(one.box), boxes, image)})
            wrong += len(finds) > len(on_target[-1])
    return _Trial(on_target[1], on_target[2], wrong / len(_JUDGED))


def _figures(folder: Path, arguments: argparse.Namespace) -> list[float]:
    scenes = [objects for objects in read_scenes(folder / "scenes.json").values() if objects][:: arguments.every]
    targets = [[one for one in objects if one.name not in arguments.partly_labelled][:2] for objects in scenes]
    attention = taught(folder, arguments.profile, 5)
    trials = [_film(attention, one) for some in targets for one in some]
    reported, kept = [bool(one.last) for one in trials], [bool(one.earlier & one.last) for one in trials if one.earlier]
    return [float(np.mean(values)) for values in (reported, [one.wrong for one in trials], kept)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders with teach.json and scenes.json")
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--every", type=int, default=6, help="film only every so many scenes")
    parser.add_argument("--partly-labelled", nargs="+", default=[], help="objects that some scenes show without a box")
    arguments = parser.parse_args()
    figures = {folder.name: _figures(folder, arguments) for folder in arguments.sets}
    figures["All"] = np.mean(list(figures.values()), axis=0).tolist()
    rows = [[name, *(f"{value:.3f}" for value in values)] for name, values in figures.items()]
    print_table("On a stream", ["Set", "Reported", "Wrong", "Id kept"], rows)


if __name__ == "__main__":
    main()
