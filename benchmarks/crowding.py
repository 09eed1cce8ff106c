"""What unrelated objects cost a set's own, and how well its objects are told apart as instances of one."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from attention_nodes import Attention
from attention_nodes.core.geometry import centre
from attention_nodes.io.datasets.labelled import Labelled, PictureFile
from attention_nodes.io.datasets.labels import read_examples, read_scenes
from attention_nodes.io.pictures import read_picture
from attention_nodes.review.picture_scores import is_on

Scenes = Mapping[PictureFile, Sequence[Labelled]]
PATCH = (350, 250, 100, 100)


def right_and_wrong(attention: Attention, task: Sequence[str], names: Sequence[str], scenes: Scenes) -> str:
    attention.set_task(dict.fromkeys(task, 2.0))
    right = claimed = present = 0
    for picture, objects in scenes.items():
        image = picture.read()
        finds = [one for one in attention.look(image).detections if one.label in names]
        claimed += len(finds)
        for name, box in ((one.name, box) for one in objects for box in one.boxes):
            present += 1
            right += any(one.label == name and is_on(*centre(one.box), [box], image) for one in finds)
    return f"{right} of {present} found, {claimed - right} wrong, F1 {2 * right / (claimed + present):.3f}"


def instances(attention: Attention, scenes: Scenes) -> Counter[str]:
    attention.set_task({"thing": 2.0})
    verdicts: Counter[str] = Counter()
    for picture, objects in scenes.items():
        for found in attention.look(image := picture.read()).detections:
            if truth := [one.name for one in objects if is_on(*centre(found.box), one.boxes, image)]:
                verdicts["unclear" if not found.instance else "right" if found.instance in truth else "wrong"] += 1
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with teach.json and scenes.json")
    parser.add_argument("photographs", type=Path, help="a folder of 100 unrelated ones")
    parser.add_argument("--profile", default="deep")
    arguments = parser.parse_args()
    attention, as_one = Attention(arguments.profile), Attention(arguments.profile)
    for example in read_examples(arguments.set / "teach.json", 5):
        attention.teach(example.name, example.picture.read(), example.boxes)
        as_one.teach("thing", example.picture.read(), example.boxes, instance=example.name)
    names, scenes = [one.name for one in attention.list_objects()], read_scenes(arguments.set / "scenes.json")
    print("as instances:", dict(instances(as_one, scenes)))
    print("alone:", right_and_wrong(attention, names, names, scenes))
    others = {f"other {n}": path for n, path in enumerate(sorted(arguments.photographs.iterdir())[:100])}
    for name, path in others.items():
        attention.teach(name, read_picture(path), [PATCH])
    print(f"with {len(others)} others taught:", right_and_wrong(attention, names, names, scenes))
    print("with 30 objects in the task:", right_and_wrong(attention, [*names, *others][:30], names, scenes))


if __name__ == "__main__":
    main()
