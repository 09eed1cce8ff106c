"""CPU time of a stream's frame, as a share of SIFT extraction on the same 640x480 frames in the same run."""

from __future__ import annotations

import argparse
import itertools
import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from intervals import print_table
from photographs import taught

from attention_nodes import Attention
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.settings import PROFILES
from attention_nodes.io.datasets.labels import read_examples
from attention_nodes.models.paper.channels import Channels

_SIZES = ((640, 480), (1920, 1080))
_FRAMES_PER_SCENE = 15


def _searching(attention: Attention) -> Callable[[Array], object]:
    attention.set_task({one.name: 2.0 for one in attention.list_objects()})
    stamps = iter(range(10**9))
    return lambda image: attention.step(image, next(stamps) / 30)


def _with_fifty(attention: Attention, folder: Path) -> Attention:
    """Filled up with arbitrary parts of the teaching pictures."""
    examples, random = itertools.cycle(read_examples(folder / "teach.json")), np.random.default_rng(0)
    for n in range(50 - len(attention.list_objects())):
        image = next(examples).picture.read()
        attention.teach(f"part {n}", image, [(*random.uniform(0, np.subtract(image.shape[1::-1], 64)), 64, 64)])
    return attention


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with teach.json and scenes.json; every object is in the task")
    folder = parser.parse_args().set
    cv2.setNumThreads(1)
    jobs = {(name, size): _searching(taught(folder, name, 5)) for name in PROFILES for size in _SIZES}
    jobs["deep, 50 objects", _SIZES[0]] = _searching(_with_fifty(taught(folder, "deep", 5), folder))
    jobs["the 42 maps and their salience", _SIZES[0]] = lambda image: Channels(Pyramid(image)).salience()
    sift, spent = partial(cv2.SIFT.create().detectAndCompute, mask=None), defaultdict(list)
    peer = []
    for picture in list(dict.fromkeys(one.picture for one in read_examples(folder / "scenes.json")))[::20]:
        scene = cv2.resize(picture.read(), _SIZES[0])
        for n in range(_FRAMES_PER_SCENE):
            frame = np.roll(scene, round(12 * np.sin(n / 3)), axis=1)
            for (name, size), job in jobs.items():
                image, start = cv2.resize(frame, size), time.process_time()
                job(image)
                spent[name, size].append(time.process_time() - start)
            start = os.times().user  # SIFT's page faults depend on the allocator's state, so they are left out
            sift(frame)
            peer.append(os.times().user - start)
    rows = [
        [name, "{}x{}".format(*size), f"{1e3 * np.mean(times[5:]):.1f}", f"{np.mean(times[5:]) / np.mean(peer):.3f}"]
        for (name, size), times in spent.items()
    ]
    print_table(f"SIFT: {1e3 * np.mean(peer):.0f} ms", ["Work", "Frame", "CPU ms", "Of SIFT"], rows)


if __name__ == "__main__":
    main()
