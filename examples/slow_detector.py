"""A slow detector in a node of its own. The system carries its few, late boxes to every frame, under lasting ids.

    attention up detector:=/my_detector/detections detector_labels:=red,green
    python slow_detector.py [--ros-args -r /camera/image_raw:=/my/image]
    ros2 topic echo /attention/tracks

It publishes this package's Detections. A node that publishes vision_msgs/Detection2DArray is connected the same way.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from task_attention.msg import Box, Detection, Detections

SECONDS_FOR_A_FRAME = 0.4  # as a large network takes on a small computer
LEAST_PIXELS, LEAST_LEAD = 400, 150


def detect(image: Any) -> Iterator[tuple[str, list[float], float]]:
    """Put yours here. This one finds patches of pure red and green, and takes its time."""
    time.sleep(SECONDS_FOR_A_FRAME)
    blue, green, red = cv2.split(image)
    for label, own, others in (("red", red, cv2.max(blue, green)), ("green", green, cv2.max(blue, red))):
        patches = cv2.connectedComponentsWithStats((cv2.subtract(own, others) > LEAST_LEAD).astype(np.uint8))[2][1:]
        yield from ((label, box, 0.9) for *box, pixels in patches.astype(float).tolist() if pixels >= LEAST_PIXELS)


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("my_detector")
    publisher = node.create_publisher(Detections, "~/detections", 10)

    def on_image(message: Any) -> None:
        if message.encoding not in ("bgr8", "rgb8"):
            raise SystemExit(f"This example reads bgr8 and rgb8, and the camera sends {message.encoding}.")
        image = np.ndarray((message.height, message.width, 3), np.uint8, message.data, strides=(message.step, 3, 1))
        found = [
            Detection(label=label, score=score, box=Box(x=x, y=y, width=width, height=height))
            for label, (x, y, width, height), score in detect(image if message.encoding == "bgr8" else image[..., ::-1])
        ]
        # The image's header says which frame the boxes are in. An empty list says that nothing is there.
        if rclpy.ok():
            publisher.publish(Detections(header=message.header, detections=found))

    node.create_subscription(Image, "/camera/image_raw", on_image, 1)  # a depth of 1, so that it gets the newest
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
