"""The overlap of right finds' masks with labelled polygons, beside the plain box and GrabCut."""

from __future__ import annotations

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from attention_nodes import Attention, Detection
from attention_nodes.core.geometry import centre, whole_pixels
from attention_nodes.core.images import Array
from attention_nodes.io.datasets.labelled import checked_mask
from attention_nodes.io.datasets.labels import read_examples, read_scenes
from attention_nodes.review.picture_scores import is_on


def placed(found: Detection, image: Array, mask: Array | None) -> Array:
    assert mask is not None
    (x, y), whole = map(round, found.box[:2]), np.zeros(image.shape[:2], bool)
    part = whole[y : y + mask.shape[0], x : x + mask.shape[1]]
    part[:] = mask[: part.shape[0], : part.shape[1]]
    return whole


def own_mask(found: Detection, image: Array) -> Array:
    return placed(found, image, found.mask)


def plain_box(found: Detection, image: Array) -> Array:
    return placed(found, image, np.ones((round(found.box.height), round(found.box.width)), bool))


def grab_cut(found: Detection, image: Array) -> Array:
    """On twice the box, which is both faster and better than on the whole picture."""
    (left, top, width, height), whole = whole_pixels(found.box, 2, *image.shape[1::-1]), np.zeros(image.shape[:2], bool)
    x, y, across, down = whole_pixels(found.box, 1, *image.shape[1::-1])
    window, labels = np.s_[top : top + height, left : left + width], np.zeros((height, width), np.uint8)
    models = np.zeros((2, 1, 65))
    cv2.grabCut(
        image[window], labels, (x - left, y - top, across, down), models[0], models[1], 5, cv2.GC_INIT_WITH_RECT
    )
    whole[window] = labels % 2
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with teach.json, and scenes.json with polygons")
    parser.add_argument("--profile", default="deep")
    arguments = parser.parse_args()
    attention, results = Attention(arguments.profile), defaultdict(list)
    for example in read_examples(arguments.set / "teach.json", 5):
        attention.teach(example.name, example.picture.read(), example.boxes)
    attention.set_task({one.name: 2.0 for one in attention.list_objects()})
    for picture, objects in read_scenes(arguments.set / "scenes.json").items():
        for found in attention.look(image := picture.read()).detections:
            own = (
                pair for one in objects if one.name == found.label for pair in zip(one.boxes, one.shapes, strict=True)
            )
            if shape := next((shape for box, shape in own if is_on(*centre(found.box), [box], image)), None):
                truth = checked_mask(shape, image.shape[:2])
                for method in (own_mask, plain_box, grab_cut):
                    start, mask = time.process_time(), method(found, image)
                    results[method.__name__].append(
                        ((mask & truth).sum() / (mask | truth).sum(), time.process_time() - start)
                    )
    for name, rows in results.items():
        overlap, seconds = np.median(rows, axis=0)
        print(f"{name:10} median overlap {overlap:.3f} over {len(rows)} finds, {1e3 * seconds:.1f} ms each")


if __name__ == "__main__":
    main()
