"""How well the map counts the things in a room, through sweeps under other tasks and a restart."""

from __future__ import annotations

import argparse
import itertools
import json
import math
import tempfile
from pathlib import Path

import cv2
import numpy as np
from intervals import print_table

from attention_nodes import Attention, Calibration
from attention_nodes.io.pictures import read_picture

_TASKS = ((), ("mug", "table", "chair"), ("cup", "white mug", "dining table"))
_RATE_HZ, _ONE_MUG_M = 3, 0.08


def _miscounted(attention: Attention, counts: dict[str, list[int]]) -> int:
    found = (len(attention.where_is(words)) for words in counts)
    return sum(max(least - n, n - most, 0) for n, (least, most) in zip(found, counts.values(), strict=True))


def _figures(folder: Path, first: int) -> list[object]:
    (fx, _, cx), (_, fy, cy), _ = np.loadtxt(folder / "intrinsics.txt").tolist()
    numbers = sorted(path.name.partition(".")[0] for path in folder.glob("*.color.jpg"))[first:]
    counts, frames = json.loads((folder / "counts.json").read_bytes()), itertools.count()
    with tempfile.TemporaryDirectory() as memory:
        attention = Attention("open", memory, stable_frame="map")
        for task in _TASKS:
            attention.set_task(dict.fromkeys(task, 2.0))
            for number in numbers:
                image, pose = read_picture(folder / f"{number}.color.jpg"), np.loadtxt(folder / f"{number}.pose.txt")
                depth, lens = (
                    read_picture(folder / f"{number}.depth.png", cv2.IMREAD_UNCHANGED),
                    Calibration(fx, fy, cx, cy),
                )
                attention.step(image, next(frames) / _RATE_HZ, calibration=lens, depth=depth, pose=pose)
            numbers.reverse()
        attention.save()
        everything, mugs = (
            [one.position[:3] for one in attention.where_is(name) if one.position] for name in ("", "mug")
        )
        per_mug = [sum(math.dist(mug, other) < _ONE_MUG_M for other in everything) for mug in mugs[:2]]
        restarted = Attention("open", memory, stable_frame="map")
        return [first, _miscounted(attention, counts), _miscounted(restarted, counts), per_mug]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as for sweep.py, with counts.json: the least and most of each thing")
    parser.add_argument("--first", type=int, nargs="+", default=[0], help="frames to start from, one run for each")
    arguments = parser.parse_args()
    rows = [_figures(arguments.folder, first) for first in arguments.first]
    print_table("Counts", ["First frame", "Miscounted", "After a restart", "Entries for each mug"], rows)


if __name__ == "__main__":
    main()
