"""How soon attention lands on a target in photographs: one trial for each scene and each object in it."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from photographs import MOST_FIXATIONS, fixations_needed, taught

from attention_nodes.io.coco import read_coco
from attention_nodes.io.pictures import read_picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders with teach.json and scenes.json")
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--shots", type=int, default=5)
    arguments = parser.parse_args()
    rows = {}
    for folder in arguments.sets:
        attention, counts = taught(folder, arguments.profile, arguments.shots), []
        for trial in read_coco(folder / "scenes.json"):
            attention.set_task({trial.name: 2.0})
            image = read_picture(trial.picture)
            counts.append(fixations_needed(attention.look(image, MOST_FIXATIONS).fixations, trial.boxes, image))
        rows[folder.name] = [np.mean(np.array(counts) <= most) for most in (1, 3, 10)]
    rows["mean"] = np.mean(list(rows.values()), axis=0).tolist()
    for name, row in rows.items():
        print(f"{name:12} found@1 {row[0]:.3f}  found@3 {row[1]:.3f}  found@10 {row[2]:.3f}")


if __name__ == "__main__":
    main()
