"""A simulated pan-tilt head, with delay and joint limits, follows the gaze target over a wide photograph.

It finds and centres an object that starts out of view, and then searches in vain for one that is not there.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
import tempfile
import threading
import time
from collections import deque
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import CameraInfo, Image
from skimage import data
from task_attention.msg import Detections

from attention_nodes import AttentionError, Client, Code
from attention_nodes.cli.up import running
from attention_nodes.core.images import Array
from attention_nodes.core.optics import quaternion_of
from attention_nodes.core.process import set_up_process
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.nodes.common.convert import filled, image_message
from attention_nodes.relevance.panorama import orientation

WIDTH, HEIGHT, FOCAL, FPS = 320, 240, 500.0, 15
WALL_FOCAL = 700.0  # the photograph hangs in front of the head, at this distance in its own pixels
LIMITS, SPEED, DELAY_FRAMES = np.radians([26.0, 12.0]), math.radians(45), 3  # pan and tilt; each second; of a command
TAIL_LIGHT = (92, 196, 34, 28)  # in the left photograph. In the right one, which the head sees, it is at 24 degrees.
CENTRED_PIXELS = 12  # the gaze ignores an error of a degree, which is 9


def lens(focal: float, width: int, height: int) -> Array:
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


class Head:
    """All that it knows of the attention system is the gaze target."""

    def __init__(self, node: Any, wall: Array) -> None:
        self._node, self._wall = node, wall
        self._angles = self._wanted = np.array([-LIMITS[0], 0.0])
        self._commands = deque([self._angles] * DELAY_FRAMES)
        self._images = node.create_publisher(Image, "/head/image_raw", 5)
        self._infos = node.create_publisher(CameraInfo, "/head/camera_info", 5)
        self._poses = node.create_publisher(PoseStamped, "/head/pose", 5)
        node.create_subscription(PointStamped, "/attention/gaze_target", self._on_target, 5)
        node.create_timer(1 / FPS, self._tick)

    def _on_target(self, target: Any) -> None:
        if target.header.frame_id == "base":  # until the first pose has arrived, it is in the camera's frame
            x, y, z = target.point.x, target.point.y, target.point.z
            self._wanted = np.array([math.atan2(y, x), math.atan2(z, math.hypot(x, y))])

    def _tick(self) -> None:
        self._commands.append(self._wanted)
        error = np.clip(self._commands.popleft(), -LIMITS, LIMITS) - self._angles
        self._angles = self._angles + np.clip(error, -SPEED / FPS, SPEED / FPS)
        turn = orientation(*self._angles)[:3, :3]
        stamp = self._node.get_clock().now().to_msg()
        header = {"stamp": stamp, "frame_id": "head_optical"}
        quaternion = dict(zip("xyzw", quaternion_of(turn), strict=True))
        pose = {"header": {"stamp": stamp, "frame_id": "base"}, "pose": {"orientation": quaternion}}
        self._poses.publish(filled(PoseStamped(), pose))
        own = lens(FOCAL, WIDTH, HEIGHT)
        self._infos.publish(filled(CameraInfo(width=WIDTH, height=HEIGHT, k=own.ravel()), {"header": header}))
        to_wall = lens(WALL_FOCAL, *self._wall.shape[1::-1]) @ orientation(0, 0)[:3, :3].T @ turn @ np.linalg.inv(own)
        view = cv2.warpPerspective(self._wall, to_wall, (WIDTH, HEIGHT), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        self._images.publish(image_message(view, header))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep")
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(60 + os.getpid() % 40)}
    left, right = (cv2.cvtColor(photograph, cv2.COLOR_RGB2BGR) for photograph in data.stereo_motorcycle()[:2])
    centred, arguments = threading.Event(), {"profile": parser.parse_args().profile}

    def watch(message: Any) -> None:
        for box in (found.box for found in message.detections):
            if math.dist((box.x + box.width / 2, box.y + box.height / 2), (WIDTH / 2, HEIGHT / 2)) < CENTRED_PIXELS:
                centred.set()

    with (
        tempfile.TemporaryDirectory() as memory,
        running({**arguments, "memory": memory, "image": "/head/image_raw", "pose": "/head/pose"}),
        spinning_node("pan_tilt") as node,
    ):
        client = Client(node, patience_s=120)
        client.teach("tail light", left, [TAIL_LIGHT])
        client.teach("cat", cv2.cvtColor(data.chelsea(), cv2.COLOR_RGB2BGR), [(120, 60, 240, 200)])
        client.set_task({"tail light": 2.0})
        node.create_subscription(Detections, "/attention/detections", watch, 10)
        Head(node, right)
        start = time.monotonic()
        if not centred.wait(90):
            print("The tail light was not centred")
            return 1
        print(f"Found and centred the tail light after {time.monotonic() - start:.1f} s", flush=True)
        try:
            client.find("cat", timeout_s=8.0)
        except AttentionError as error:
            print(f"Timed out on the cat, which is not there: {error}")
            return int(error.code is not Code.NOT_FOUND)
    print("Found a cat that is not there")
    return 1


if __name__ == "__main__":
    set_up_process()
    try:
        sys.exit(main())
    except AttentionError as error:
        sys.exit(f"pan_tilt: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
