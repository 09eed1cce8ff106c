"""The four nodes on a 640x480 camera at 30 Hz: results per second, latency, CPU, memory, and the time to teach."""

from __future__ import annotations

import argparse
import sys
import time
from typing import Any

import numpy as np
import psutil
from live_system import CAMERA_HZ, CAN, HEADLIGHT, LEFT, RIGHT, camera, system, view
from task_attention.msg import Detections

from attention_nodes import Client
from attention_nodes.io.ros_messages.images import stamp_ns


def teach_five(client: Client, name: str, box: tuple[int, int, int, int], together: bool = False) -> float:
    """Each when the last is learned; or `together`, as `attention teach --labels` sends them."""
    examples = [(name, view(LEFT, left), [(box[0] - left, *box[1:])], None) for left in range(0, 100, 20)]
    start = time.monotonic()
    if together:
        list(client.teach_each(examples))
    else:
        for example in examples:
            client.teach(*example)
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
    parser.add_argument("--single-process", action="store_true")
    parser.add_argument("--objects", type=int, choices=(1, 2), default=2, help="in the task")
    arguments = parser.parse_args()
    results: dict[int, tuple[int, int]] = {}  # by stamp: when it came, and how many of the objects it holds

    def note(message: Any) -> None:
        results[stamp_ns(message.header.stamp)] = time.time_ns(), len({found.label for found in message.detections})

    with system(profile=arguments.profile, single_process=str(arguments.single_process)) as (nodes, node, client):
        node.create_subscription(Detections, "/attention/detections", note, 100)
        client.set_task({})
        time.sleep(2)  # the other nodes finish starting
        teaching_idle = teach_five(client, "can", CAN)
        client.set_task({"can": 2.0})
        processes = {name: psutil.Process(process.pid) for name, process in nodes.items()}
        with camera(node, RIGHT, arguments.best_effort) as stamps:
            time.sleep(2)
            teaching_busy = teach_five(client, "headlight", HEADLIGHT)
            client.forget("headlight")
            first = len(results)
            teaching_together = teach_five(client, "headlight", HEADLIGHT, together=True)
            rate_while_teaching = (len(results) - first) / teaching_together
            client.set_task(dict.fromkeys(["can", "headlight"][: arguments.objects], 2.0))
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
    print(f"frames with every object: {np.mean([results[stamp][1] == arguments.objects for stamp in answered]):.1%}")
    for name, value in zip(("median", "99th percentile"), np.percentile(latencies, [50, 99]), strict=True):
        print(f"latency, {name}: {value:.0f} ms ({value * CAMERA_HZ / 1000:.1f} frame periods)")
    print(
        f"teaching five pictures together: {teaching_together:.2f} s, with {rate_while_teaching:.1f} results a second"
    )
    print(f"teaching them one by one: {teaching_busy:.2f} s; with the camera off: {teaching_idle:.2f} s")
    print(f"{'node':16}{'CPU %':>8}{'paused':>8}{'RSS MB':>8}")
    for name in [*processes, "all"]:
        row = (table.get(name, sum(table.values())) for table in (shares, paused, resident))
        print(f"{name:16}" + "".join(f"{value:8.0f}" for value in row))
    return 0


if __name__ == "__main__":
    sys.exit(main())
