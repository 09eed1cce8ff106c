"""How soon a stream at 1920x1080 and 30 Hz confirms an object of about 25 pixels, on the default budget."""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2
import numpy as np
from intervals import print_table
from photographs import taught

from attention_nodes import Box, Glance
from attention_nodes.core.geometry import centre, shifted, side
from attention_nodes.core.images import Array
from attention_nodes.io.datasets.labels import read_examples
from attention_nodes.review.picture_scores import is_on

_SIZE, _SIDES, _MOST_FRAMES = (1920, 1080), (23, 27), 120


def _shows(glance: Glance, box: Box, frame: Array) -> bool:
    return any(is_on(*centre(found.box), [box], frame) for found in glance.detections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with teach.json and scenes.json")
    folder, random = parser.parse_args().set, np.random.default_rng(0)
    attention, fixated, confirmed = taught(folder, "deep", 5), [], list[float]()
    for trial in read_examples(folder / "scenes.json"):
        if not (boxes := [box for box in trial.boxes if _SIDES[0] <= side(box) <= _SIDES[1]]):
            continue
        # The photograph at its own size, anywhere in the frame; around it, itself enlarged and upside down.
        scene = trial.picture.read()
        frame, (x, y) = cv2.resize(scene[::-1], _SIZE), random.integers(0, np.subtract(_SIZE, scene.shape[1::-1]))
        frame[y : y + scene.shape[0], x : x + scene.shape[1]], box = scene, shifted(boxes[0], x, y)
        attention.set_task({trial.name: 2.0})
        recognised, first = _shows(attention.look(frame), box, frame), [np.inf, np.inf]
        for n in range(1, _MOST_FRAMES):
            glance = attention.step(frame, n / 30)
            if any(is_on(one.x, one.y, [box], frame) for one in glance.fixations):
                first[0] = min(first[0], n / 30)
            if _shows(glance, box, frame):
                first[1] = n / 30
            if first[recognised] < np.inf:
                break
        fixated.append(first[0])
        confirmed += [first[1]] * recognised
    rows = [
        [name, len(seconds), sum(one <= 2 for one in seconds), f"{np.median(seconds):.2f}", f"{max(seconds):.2f}"]
        for name, seconds in (("fixated", fixated), ("confirmed, of those that a still names", confirmed))
    ]
    print_table(
        f"Objects of {_SIDES[0]} to {_SIDES[1]} pixels", ["", "Objects", "Within 2 s", "Median s", "Slowest"], rows
    )


if __name__ == "__main__":
    main()
