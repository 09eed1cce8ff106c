"""The running system and the camera that the live benchmarks share."""

from __future__ import annotations

import math
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from skimage import data

from attention_nodes import Client
from attention_nodes.cli.up import running
from attention_nodes.core.images import Array
from attention_nodes.io.ros_messages.images import stamp_ns
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.nodes.common.convert import image_message

CAMERA_HZ = 30
CAN, HEADLIGHT = (400, 56, 19, 34), (516, 124, 46, 64)  # in the left photograph
LEFT, RIGHT = (cv2.cvtColor(photograph, cv2.COLOR_RGB2BGR) for photograph in data.stereo_motorcycle()[:2])


def isolate() -> None:
    """From other systems, and onto two cores. The nodes inherit both."""
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(60 + os.getpid() % 40)}
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


@contextmanager
def system(**arguments: str) -> Iterator[tuple[dict[str, Any], Any, Client]]:
    """The nodes' processes, a node of our own, and a client."""
    isolate()
    with (
        tempfile.TemporaryDirectory() as memory,
        running({"memory": memory, **arguments}) as nodes,
        spinning_node("benchmark") as node,
    ):
        yield nodes, node, Client(node, patience_s=120)


def view(photograph: Array, left: int) -> Array:
    return photograph[:480, left : left + 640]


@contextmanager
def camera(
    node: Any, photograph: Array, best_effort: bool, topic: str = "/camera/image_raw", hz: float = CAMERA_HZ
) -> Iterator[list[int]]:
    """A swaying stock camera. Yields the stamps that it has sent."""
    publisher = node.create_publisher(Image, topic, qos_profile_sensor_data if best_effort else 5)
    frames = [image_message(view(photograph, round(50 + 50 * math.sin(n * math.pi / 30))), {}) for n in range(60)]
    stamps: list[int] = []
    stop, start = threading.Event(), time.monotonic()

    def stream() -> None:
        while not stop.wait(start + len(stamps) / hz - time.monotonic()):
            frame = frames[round(len(stamps) * CAMERA_HZ / hz) % len(frames)]
            frame.header.stamp = node.get_clock().now().to_msg()
            stamps.append(stamp_ns(frame.header.stamp))
            publisher.publish(frame)

    thread = threading.Thread(target=stream)
    thread.start()
    try:
        yield stamps
    finally:
        stop.set()
        thread.join()
        node.destroy_publisher(publisher)
