"""Memory and latency of the four nodes over many frames, with the task changing, as ratios to the first part."""

from __future__ import annotations

import argparse
import itertools
import math
import queue
import time

import numpy as np
import psutil
from intervals import print_table
from live_system import CAN, HEADLIGHT, LEFT, RIGHT, system, view
from sensor_msgs.msg import Image
from task_attention.msg import Detections

from attention_nodes.nodes.common.convert import image_message

_PARTS, _FRAMES_PER_TASK = 6, 50
_TASKS: list[dict[str, float]] = [{"can": 2.0}, {"can": 3.0, "headlight": 1.5}, {}, {"headlight": 2.0}, {"drink": 2.0}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--frames", type=int, default=30_000)
    arguments = parser.parse_args()
    frames = [image_message(view(RIGHT, round(50 + 50 * math.sin(n * math.pi / 30))), {}) for n in range(60)]
    results: queue.Queue[Detections] = queue.Queue()
    parts, tasks, lost = [], itertools.cycle(_TASKS), 0
    with system(profile=arguments.profile) as (nodes, node, client):
        client.teach("can", LEFT, [CAN])
        client.teach("headlight", LEFT, [HEADLIGHT])
        node.create_subscription(Detections, "/attention/detections", results.put, 10)
        camera = node.create_publisher(Image, "/camera/image_raw", 5)
        time.sleep(2)
        for _ in range(_PARTS):
            latencies = []
            for n in range(arguments.frames // _PARTS):  # each frame is sent when the last has been answered
                if n % _FRAMES_PER_TASK == 0:
                    client.set_task(next(tasks))
                frame, start = frames[n % len(frames)], time.monotonic()
                frame.header.stamp = node.get_clock().now().to_msg()
                camera.publish(frame)
                try:
                    while results.get(timeout=5).header.stamp != frame.header.stamp:
                        pass
                    latencies.append(1e3 * (time.monotonic() - start))
                except queue.Empty:
                    lost += 1
            resident = sum(psutil.Process(process.pid).memory_info().rss for process in nodes.values()) / 1e6
            parts.append(np.array([resident, *np.percentile(latencies, [50, 99])]))
    rows = [
        [
            n * arguments.frames // _PARTS,
            *(f"{value:.0f} ({value / first:.2f})" for value, first in zip(part, parts[0], strict=True)),
        ]
        for n, part in enumerate(parts, start=1)
    ]
    print_table(f"{lost} frames went unanswered", ["Frames", "Memory, MB", "Median ms", "99th percentile"], rows)


if __name__ == "__main__":
    main()
