"""A detector's message, from rclpy or from a bag, as labels, boxes and scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_nodes.core.geometry import Box, box_around
from attention_nodes.io.ros_messages.images import stamp_ns

DETECTION_TYPES = ("vision_msgs/msg/Detection2DArray", "yolo_msgs/msg/DetectionArray", "task_attention/msg/Detections")


def detections_stamp_ns(message: Any) -> int:
    """Of the image; 0 if it is not said. vision_msgs has a header on the array and on each box, and either will do."""
    headers = [one.header for one in (message, *message.detections) if hasattr(one, "header")]
    return next(filter(None, (stamp_ns(header.stamp) for header in headers)), 0)


def detections_in(message: Any, names: Mapping[int, str], width: int, height: int) -> list[tuple[str, Box, float]]:
    """Only our own message says its image's size. The others' boxes are taken to be in this image's pixels."""
    if hasattr(message, "image_width"):
        across, down = width / (message.image_width or width), height / (message.image_height or height)
        return [
            (
                _named(one.label, names),
                Box(box.x * across, box.y * down, box.width * across, box.height * down),
                one.score,
            )
            for one in message.detections
            for box in [one.box]
        ]
    return [
        (_named(kind, names), _upright(one.bbox), float(score))
        for one in message.detections
        for kind, score in [_best_class(one)]
    ]


def _best_class(detection: Any) -> tuple[str | int, float]:
    """A box with no hypothesis is of class 0, for certain: a detector of one kind of thing may give none."""
    if hasattr(detection, "class_name"):  # yolo_msgs
        return detection.class_name or detection.class_id, detection.score
    guesses = (
        (one.hypothesis.class_id, one.hypothesis.score) if hasattr(one, "hypothesis") else (one.id, one.score)
        for one in detection.results  # the second layout is that of ROS 1 and Foxy
    )
    return max(guesses, key=lambda guess: np.nan_to_num(guess[1], nan=-1), default=(0, 1.0))


def _named(kind: str | int, names: Mapping[int, str]) -> str:
    text = str(kind).strip()
    number = text.removesuffix(".0")  # as a Python node writes a class that it has from a tensor
    return names.get(int(number), number) if number.isdecimal() else text


def _upright(box: Any) -> Box:
    """The smallest that holds a box that may be turned."""
    middle = getattr(box.center, "position", box.center)
    across, down = (box.size.x, box.size.y) if hasattr(box, "size") else (box.size_x, box.size_y)
    with np.errstate(invalid="ignore"):
        cos, sin = np.abs([np.cos(box.center.theta), np.sin(box.center.theta)]).tolist()
    return box_around(middle.x, middle.y, across * cos + down * sin, across * sin + down * cos)
