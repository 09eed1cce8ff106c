"""One system with one, two and four 640x480 cameras: its rounds of the search, CPU time and memory."""

from __future__ import annotations

import argparse
import time
from contextlib import ExitStack
from typing import Any

import cv2
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from intervals import print_table
from live import cpu_shares, teach_five
from live_system import CAN, RIGHT, camera, system
from skimage import data

_WALL = cv2.resize(cv2.cvtColor(data.brick(), cv2.COLOR_GRAY2BGR), (740, 480))
_HZ = 10  # at which two cores can send and follow four cameras


def measured(count: int, seconds: float) -> dict[str, list[float]]:
    """Frames and rounds a second, CPU and megabytes: while no camera sees the target, and while all hold it."""
    topics, reports, results = [f"/camera{n}/image" for n in range(count)], list[tuple[float, dict[str, str]]](), {}

    def note(message: Any) -> None:
        if message.status[0].name.endswith("salience"):
            reports.append((time.monotonic(), {pair.key: pair.value for pair in message.status[0].values}))

    def rate(ending: str, first: int) -> float:
        (start, before), (end, after) = reports[first], reports[-1]
        return sum(int(after[key]) - int(before[key]) for key in after if key.endswith(ending)) / (end - start)

    with system(image=",".join(topics)) as (nodes, node, client):
        node.create_subscription(DiagnosticArray, "/diagnostics", note, 10)
        teach_five(client, "can", CAN)
        client.set_task({"can": 2.0})
        processes = {name: psutil.Process(process.pid) for name, process in nodes.items()}
        for state, photograph in (("missing", _WALL), ("held", RIGHT)):
            with ExitStack() as stack:
                for topic in topics:
                    stack.enter_context(camera(node, photograph, False, topic, _HZ))
                time.sleep(4)  # the search settles
                first, cpu = len(reports), sum(cpu_shares(processes, seconds).values())
                megabytes = sum(process.memory_info().rss for process in processes.values()) / 1e6
                results[state] = [rate("processed", first), rate("searched", first), cpu, megabytes]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    seconds = parser.parse_args().seconds
    by_count = {count: measured(count, seconds) for count in (1, 2, 4)}
    rows = [
        [state, str(count), *(f"{value:.1f} ({value / one:.2f})" for value, one in zip(own[state], alone, strict=True))]
        for state, alone in by_count[1].items()
        for count, own in by_count.items()
    ]
    heads = ["Target", "Cameras", "Frames a second", "Rounds a second", "CPU, % of a core", "MB"]
    print_table("In brackets: as a multiple of one camera's", heads, rows)


if __name__ == "__main__":
    main()
