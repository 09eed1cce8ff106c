"""How long finds stop, and how soon a new find goal succeeds, when a node is killed while frames flow."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
from intervals import print_table
from live_system import CAN, LEFT, RIGHT, camera, isolate
from task_attention.msg import Detections

from attention_nodes import AttentionError
from attention_nodes.core.settings import NODES
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.client.spinning import spinning_node

_ROUNDS, _WATCH_S, _GIVE_UP_S = 6, 6.0, 30.0


def main() -> None:
    isolate()
    found_at: list[float] = []
    gaps, goals = ({name: list[float]() for name in NODES} for _ in range(2))
    with contextlib.ExitStack() as stack:
        memory = stack.enter_context(tempfile.TemporaryDirectory())
        up = stack.enter_context(subprocess.Popen([sys.executable, "-m", "attention_nodes", "up", f"memory:={memory}"]))
        stack.callback(up.terminate)
        node = stack.enter_context(spinning_node("benchmark"))
        client = Client(node, patience_s=60)
        client.teach("can", LEFT, [CAN])
        client.set_task({"can": 2.0})
        node.create_subscription(
            Detections,
            "/attention/detections",
            lambda one: found_at.extend([time.monotonic()] * bool(one.detections)),
            10,
        )
        stack.enter_context(camera(node, RIGHT, best_effort=False))
        for name in NODES * _ROUNDS:
            time.sleep(2)
            next(one for one in psutil.Process(up.pid).children() if name in one.cmdline()).kill()
            killed_at = time.monotonic()
            time.sleep(_WATCH_S)
            while max(found_at, default=0) < killed_at + 1 and time.monotonic() < killed_at + _GIVE_UP_S:
                time.sleep(0.05)
            gaps[name].append(
                np.diff([killed_at, *(one for one in found_at if one > killed_at), time.monotonic()]).max()
            )
            start = time.monotonic()
            try:
                client.find({"can": 2.0}, None, False, 10.0)
                goals[name].append(time.monotonic() - start)
            except AttentionError:
                goals[name].append(np.inf)
    rows = [
        [name, *(f"{value:.1f}" for value in (np.median(gaps[name]), max(gaps[name]), max(goals[name])))]
        for name in NODES
    ]
    head = ["Killed", "Median seconds without a find", "Worst", "Slowest goal afterwards"]
    print_table(f"{_ROUNDS} kills of each node", head, rows)


if __name__ == "__main__":
    main()
