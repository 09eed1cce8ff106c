"""Identity and position of an object that is taught in one frame of a hand-held RGB-D sweep."""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from intervals import print_table

from attention_nodes import Attention, Calibration
from attention_nodes.io.pictures import read_picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with intrinsics.txt, and N.color.jpg, N.depth.png and N.pose.txt")
    parser.add_argument("frame", help="the N to teach from")
    parser.add_argument("box", type=float, nargs=4)
    arguments = parser.parse_args()
    folder, rows = arguments.folder, []
    (fx, _, cx), (_, fy, cy), _ = np.loadtxt(folder / "intrinsics.txt").tolist()
    for repeats in (1, 10):  # the set holds every tenth frame of 30 a second
        attention, places = Attention(), defaultdict(list)
        attention.teach("it", read_picture(folder / f"{arguments.frame}.color.jpg"), [arguments.box])
        attention.set_task({"it": 2.0})
        for number in sorted(path.name.partition(".")[0] for path in folder.glob("*.color.jpg")):
            image, pose = read_picture(folder / f"{number}.color.jpg"), np.loadtxt(folder / f"{number}.pose.txt")
            depth = read_picture(folder / f"{number}.depth.png", cv2.IMREAD_UNCHANGED)
            for n in range(repeats):
                stamp = (int(number) + n) / 30
                glance = attention.step(image, stamp, calibration=Calibration(fx, fy, cx, cy), depth=depth, pose=pose)
            for found in glance.detections:
                places[found.id].append((int(number), found.position[:3] if found.position else (np.nan,) * 3))
        remembered = {one.id for one in attention.where_is("it")}
        for key, own in places.items():
            points = np.array([point for _, point in own])
            distances = np.linalg.norm(points - (mean := np.nanmean(points, axis=0)), axis=1)
            frames = f"{len(own)}, from {own[0][0]} to {own[-1][0]}"
            rows.append(
                [repeats, key, frames, mean.round(2), f"{100 * np.nanmedian(distances):.1f}", key in remembered]
            )
    print_table("Identities", ["Steps a frame", "Id", "Frames", "Mean position", "Median cm", "Remembered"], rows)


if __name__ == "__main__":
    main()
