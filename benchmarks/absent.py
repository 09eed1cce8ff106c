"""Searches streams for a set's objects, which are not in them: every find is a wrong one."""

from __future__ import annotations

import argparse
from pathlib import Path

from photographs import taught

from attention_nodes.io.pictures import read_picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with teach.json")
    parser.add_argument("streams", type=Path, nargs="+", help="folders of JPEG frames")
    arguments = parser.parse_args()
    attention = taught(arguments.set, "deep", 5)
    attention.set_task({one.name: 2.0 for one in attention.list_objects()})
    for folder in arguments.streams:
        images = [read_picture(path) for path in sorted(folder.glob("*.jpg"))]
        for repeats in (1, 10):  # a camera that lingers gives every distractor a check
            frames = [image for image in images for _ in range(repeats)]
            finds = [attention.step(image, n / 30).detections for n, image in enumerate(frames)]
            labels = {found.id: found.label for frame in finds for found in frame}
            print(f"{folder}, each frame {repeats}x: finds in {sum(map(bool, finds))} of {len(frames)}", labels or "")


if __name__ == "__main__":
    main()
