"""Labelled videos, and the methods that try to hold their objects. CSRT needs opencv-contrib-python-headless."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from functools import partial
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
    boxes: list[Box]  # a long video has None where its object is out of sight


class Answer(NamedTuple):
    boxes: dict[int, Box]  # by id
    gaze_target: Position | None = None


Step = Callable[..., Answer]  # from an image, its stamp, and what `Attention.step` takes of the camera
Method = Callable[[Array, Box], Step]  # from the first frame and the object's box in it


def read_video(path: Path, most: int | None = None) -> Video:
    with open_recording(path, BagTopics()) as recording:
        boxes = [box and Box(*box) for box in json.loads(path.with_suffix(".json").read_text())["boxes"]][:most]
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


def _by_opencv(create: Callable[[], Any]) -> Method:
    def start(image: Array, box: Box) -> Step:
        (tracker := create()).init(image, [round(value) for value in box])

        def step(image: Array, stamp: float, **camera: Any) -> Answer:
            seen, box = tracker.update(image)
            return Answer({1: Box(*box)} if seen else {})

        return step

    return start


def _nanotrack(folder: Path) -> Any:
    files = vars(cv2)["TrackerNano_Params"]()
    files.backbone, files.neckhead = (str(folder / f"nanotrack_{part}_sim.onnx") for part in ("backbone", "head"))
    return vars(cv2)["TrackerNano"].create(files)


METHODS: dict[str, Method] = {"deep": _taught("deep"), "lite": _taught("lite"), "follow": _followed}
METHODS["csrt"] = _by_opencv(lambda: vars(cv2)["TrackerCSRT"].create())


def chosen(description: str | None) -> tuple[list[Path], list[tuple[str, Method]]]:
    """The videos and the methods that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help='NAME.mp4, and NAME.json with "boxes": one for each frame')
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--nanotrack", type=Path, help="also run NanoTrack v2, from a folder with its two ONNX files")
    arguments = parser.parse_args()
    if "csrt" in arguments.methods and not hasattr(cv2, "TrackerCSRT"):
        parser.error("CSRT needs opencv-contrib-python-headless in place of opencv-python-headless; or give --methods")
    cv2.setNumThreads(1)
    methods = [(name, METHODS[name]) for name in arguments.methods]
    methods += [("nanotrack", _by_opencv(partial(_nanotrack, arguments.nanotrack)))] * bool(arguments.nanotrack)
    return sorted(arguments.folder.glob("*.mp[4g]")), methods
