"""Labelled videos, and the methods that try to hold their objects. CSRT needs opencv-contrib-python-headless."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from attention_nodes import Attention, Box, Position
from attention_nodes.core.images import Array
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording

FPS = 30


class Video(NamedTuple):
    name: str
    frames: list[Array]
    boxes: list[Box]


class Answer(NamedTuple):
    boxes: dict[int, Box]  # by id
    gaze_target: Position | None = None


Step = Callable[..., Answer]  # from an image, its stamp, and what `Attention.step` takes of the camera
Method = Callable[[Array, Box], Step]  # from the first frame and the object's box in it


def read_video(path: Path, most: int | None = None) -> Video:
    with open_recording(path, BagTopics()) as recording:
        boxes = [Box(*box) for box in json.loads(path.with_suffix(".json").read_text())["boxes"]][:most]
        return Video(path.stem, [frame.load() for _, frame in zip(boxes, recording.frames, strict=False)], boxes)


def _answers(attention: Attention) -> Step:
    def step(image: Array, stamp: float, **camera: Any) -> Answer:
        glance = attention.step(image, stamp, **camera)
        return Answer({one.id: one.box for one in glance.detections}, glance.gaze_target)

    return step


def _taught(profile: str) -> Method:
    def start(image: Array, box: Box) -> Step:
        (attention := Attention(profile)).teach("thing", image, [box])
        attention.set_task({"thing": 2.0})
        return _answers(attention)

    return start


def _followed(image: Array, box: Box) -> Step:
    (attention := Attention()).step(image, -1 / FPS)
    attention.follow(box)
    return _answers(attention)


def _csrt(image: Array, box: Box) -> Step:
    tracker = vars(cv2)["TrackerCSRT"].create()
    tracker.init(image, [round(value) for value in box])

    def step(image: Array, stamp: float, **camera: Any) -> Answer:
        seen, box = tracker.update(image)
        return Answer({1: Box(*box)} if seen else {})

    return step


METHODS: dict[str, Method] = {"deep": _taught("deep"), "lite": _taught("lite"), "follow": _followed, "csrt": _csrt}


def chosen(description: str | None) -> tuple[list[Path], Iterator[tuple[str, Method]]]:
    """The videos and the methods that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help='NAME.mp4, and NAME.json with "boxes": one for each frame')
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    if "csrt" in arguments.methods and not hasattr(cv2, "TrackerCSRT"):
        parser.error("CSRT needs opencv-contrib-python-headless in place of opencv-python-headless; or give --methods")
    cv2.setNumThreads(1)
    return sorted(arguments.folder.glob("*.mp4")), ((name, METHODS[name]) for name in arguments.methods)
