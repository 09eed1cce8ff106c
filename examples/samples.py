"""Writes the recordings that the README and the guides use in place of a camera, into the folder `samples`.

mug.png      a mug in a workshop
sweep/       a ROS 2 bag, with depth and poses, of a camera that passes that mug
scenes.json  two other pictures of it, labelled in COCO format
walk.mp4     a person who goes to and fro behind a pillar

They are put together from photographs that scikit-image ships.
"""

from __future__ import annotations

import json
import math
from contextlib import closing
from pathlib import Path

import cv2
from fetch import record_sweep, view
from skimage import data

from attention_nodes.io.recordings.outputs import AnnotatedVideo

FOLDER = Path("samples")
FPS, SECONDS = 15, 8
PERSON_SIZE, PILLAR = (100, 140), (260, 0, 120, 480)


def record_walk(path: Path) -> None:
    """It ends where it began, so that it can be played in a loop."""
    room = data.stereo_motorcycle()[0][:480, :640, ::-1]
    person = cv2.resize(data.astronaut()[10:400, 80:360, ::-1], PERSON_SIZE, interpolation=cv2.INTER_AREA)
    with closing(AnnotatedVideo(path, FPS)) as video:
        for n in range(FPS * SECONDS):
            x, image = round(270 - 210 * math.cos(2 * math.pi * n / (FPS * SECONDS))), room.copy()
            image[200 : 200 + PERSON_SIZE[1], x : x + PERSON_SIZE[0]] = person
            video.add(cv2.rectangle(image, PILLAR, (110, 105, 100), -1))


def write_scenes(path: Path) -> None:
    images, annotations = [], []
    for number, left in enumerate((-0.2, 0.5), start=1):
        image, _, box = view(left)
        cv2.imwrite(str(path.with_name(name := f"scene{number}.png")), image)
        images.append({"id": number, "file_name": name})
        annotations.append({"id": number, "image_id": number, "category_id": 1, "bbox": box})
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "mug"}]})
    )


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    cv2.imwrite(str(FOLDER / "mug.png"), view(0)[0])
    if not (FOLDER / "sweep").exists():
        record_sweep(FOLDER / "sweep")
    write_scenes(FOLDER / "scenes.json")
    record_walk(FOLDER / "walk.mp4")
    print(f"Wrote mug.png, sweep, scenes.json and walk.mp4 in {FOLDER}")


if __name__ == "__main__":
    main()
