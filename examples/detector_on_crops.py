"""Attention as a front end: a slow detector, here SIFT matching, runs on the attended crops and not on whole frames.

Start the system, then: python detector_on_crops.py PICTURE_OF_THE_OBJECT [--ros-args -r crops:=/attention/crops]
"""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from task_attention.msg import Crops

LEAST_MATCHES = 6


class SlowDetector:
    """Put yours here."""

    def __init__(self, reference: Any) -> None:
        self._sift = cv2.SIFT.create()
        self._wanted = self._sift.detectAndCompute(reference, None)[1]

    def locate(self, image: Any) -> Any:
        """x and y in the image, or None."""
        points, descriptors = self._sift.detectAndCompute(image, None)
        pairs = cv2.BFMatcher().knnMatch(self._wanted, descriptors, k=2) if len(points) > 1 else []
        matched = [points[best.trainIdx].pt for best, second in pairs if best.distance < 0.7 * second.distance]
        return np.median(matched, axis=0) if len(matched) >= LEAST_MATCHES else None


def main() -> None:
    if len(sys.argv) < 2 or (reference := cv2.imread(sys.argv[1])) is None:
        sys.exit(f"The first argument must be a picture.\n{__doc__}")
    detector = SlowDetector(reference)

    def on_crops(message: Any) -> None:
        share = (
            sum(crop.box.width * crop.box.height for crop in message.crops) / message.image_width / message.image_height
        )
        for crop in message.crops:
            image = np.frombuffer(crop.image.data, np.uint8).reshape(crop.image.height, crop.image.width, 3)
            if (point := detector.locate(image)) is not None:
                x, y = point[0] + crop.box.x, point[1] + crop.box.y
                print(f"at {x:.0f} {y:.0f}, from {share:.0%} of the frame's pixels", flush=True)
                break

    rclpy.init()
    node = rclpy.create_node("detector_on_crops", namespace="attention")
    node.create_subscription(Crops, "crops", on_crops, 1)  # a depth of 1: however slow it is, it gets the newest
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
