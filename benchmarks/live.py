"""The four nodes on a 640x480 camera at 30 Hz: results per second, latency, CPU, memory, and the time to teach."""

from __future__ import annotations

import argparse
import math
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import psutil
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from skimage import data
from task_attention.msg import Detections

from attention_nodes.cli.up import running
from attention_nodes.images import Array
from attention_nodes.io.image_messages import stamp_ns
from attention_nodes.nodes.client import Client
from attention_nodes.nodes.convert import image_message
from attention_nodes.nodes.session import spinning_node

CAMERA_HZ = 30
CAN, HEADLIGHT = (400, 56, 19, 34), (516, 124, 46, 64)  # in the left photograph


def view(photograph: Array, left: int) -> Array:
    return photograph[:480, left : left + 640]


@contextmanager
def camera(node: Any, photograph: Array, best_effort: bool) -> Iterator[list[int]]:
    """A swaying stock camera. Yields the stamps that it has sent."""
    publisher = node.create_publisher(Image, "/camera/image_raw", qos_profile_sensor_data if best_effort else 5)
    frames = [image_message(view(photograph, round(50 + 50 * math.sin(n * math.pi / 30))), {}) for n in range(60)]
    stamps: list[int] = []
    stop, start = threading.Event(), time.monotonic()

    def stream() -> None:
        while not stop.wait(start + len(stamps) / CAMERA_HZ - time.monotonic()):
            frame = frames[len(stamps) % len(frames)]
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


def teach_five(client: Client, name: str, photograph: Array, box: tuple[int, int, int, int]) -> float:
    start = time.monotonic()
    for left in range(0, 100, 20):
        client.teach(name, view(photograph, left), [(box[0] - left, *box[1:])])
    return time.monotonic() - start


def cpu_shares(processes: dict[str, psutil.Process], seconds: float) -> dict[str, float]:
    for process in processes.values():
        process.cpu_percent()
    time.sleep(seconds)
    return {name: process.cpu_percent() for name, process in processes.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--best-effort", action="store_true", help="publish the camera with sensor-data QoS")
    arguments = parser.parse_args()
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(60 + os.getpid() % 40)}
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # inherited by the nodes
    left, right = (cv2.cvtColor(photograph, cv2.COLOR_RGB2BGR) for photograph in data.stereo_motorcycle()[:2])
    results: dict[int, tuple[int, int]] = {}  # by stamp: when it came, and how many of the objects it holds

    def note(message: Any) -> None:
        results[stamp_ns(message.header.stamp)] = time.time_ns(), len({found.label for found in message.detections})

    with (
        tempfile.TemporaryDirectory() as memory,
        running({"memory": memory, "profile": arguments.profile}) as nodes,
        spinning_node("benchmark") as node,
    ):
        client = Client(node, patience_s=120)
        node.create_subscription(Detections, "/attention/detections", note, 100)
        client.set_task({})
        time.sleep(2)  # the other nodes finish starting
        teaching_idle = teach_five(client, "can", left, CAN)
        client.set_task({"can": 2.0})
        processes = {name: psutil.Process(process.pid) for name, process in nodes.items()}
        with camera(node, right, arguments.best_effort) as stamps:
            time.sleep(2)
            teaching_busy = teach_five(client, "headlight", left, HEADLIGHT)
            client.set_task({"can": 2.0, "headlight": 2.0})
            time.sleep(2)
            first = len(stamps)
            shares = cpu_shares(processes, arguments.seconds)
            sent = stamps[first:]
            resident = {name: process.memory_info().rss / 1e6 for name, process in processes.items()}
            time.sleep(0.5)  # the last results arrive
            client.pause(True)
            paused = cpu_shares(processes, 3)

    answered = [stamp for stamp in sent if stamp in results]
    latencies = [(results[stamp][0] - stamp) / 1e6 for stamp in answered]
    print(f"results per second: {len(answered) / arguments.seconds:.1f} ({len(answered)} of {len(sent)} frames)")
    print(f"frames with both objects: {np.mean([results[stamp][1] == 2 for stamp in answered]):.1%}")
    for name, value in zip(("median", "99th percentile"), np.percentile(latencies, [50, 99]), strict=True):
        print(f"latency, {name}: {value:.0f} ms ({value * CAMERA_HZ / 1000:.1f} frame periods)")
    print(f"teaching five pictures: {teaching_idle:.2f} s; while frames flow: {teaching_busy:.2f} s")
    print(f"{'node':16}{'CPU %':>8}{'paused':>8}{'RSS MB':>8}")
    for name in [*processes, "all"]:
        row = (table.get(name, sum(table.values())) for table in (shares, paused, resident))
        print(f"{name:16}" + "".join(f"{value:8.0f}" for value in row))
    return 0


if __name__ == "__main__":
    sys.exit(main())
