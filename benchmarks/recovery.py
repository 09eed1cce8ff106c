"""How long finds stop when a node is killed while frames flow, and how soon a goal ends when its other side goes."""

from __future__ import annotations

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np
import psutil
from intervals import print_table
from live_system import CAN, LEFT, RIGHT, camera, isolate
from task_attention.msg import Detections, Task

from attention_nodes import AttentionError, Client
from attention_nodes.core.settings import NODES
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.nodes.common import qos

_ROUNDS, _WATCH_S, _GIVE_UP_S = 6, 6.0, 30.0
_COMMAND = [
    sys.executable,
    "-m",
    "attention_nodes",
    "find",
    "can",
    "--positioned",
    "--timeout",
    "0",
]  # there is no depth
_PLAIN_CLIENT = """
import rclpy
from rclpy.action import ActionClient
from task_attention.action import Find
from task_attention.msg import Keyword

rclpy.init()
(finder := ActionClient(node := rclpy.create_node("plain"), Find, "/attention/find")).wait_for_server()
finder.send_goal_async(Find.Goal(keywords=[Keyword(name="can")], positioned=True))
rclpy.spin(node)
"""


def _process_of(name: str, up: subprocess.Popen[bytes]) -> psutil.Process:
    return next(one for one in psutil.Process(up.pid).children() if name in one.cmdline())


def _endings(node: Any, up: subprocess.Popen[bytes]) -> list[list[str]]:
    """A killed client's goal has ended when the standing task is back, and a command's when the command has."""
    errands, rows = [False], []
    node.create_subscription(Task, "/attention/task", lambda one: errands.append(one.errand), qos.LATCHED)

    def seconds_until(is_errand: bool) -> float:
        start = time.monotonic()
        while errands[-1] != is_errand:
            if time.monotonic() > start + 2 * _GIVE_UP_S:
                raise TimeoutError(f"the goal has not {'begun' if is_errand else 'ended'}")
            time.sleep(0.05)
        return time.monotonic() - start

    for who, command in (("A plain ROS client", [sys.executable, "-c", _PLAIN_CLIENT]), ("The command", _COMMAND)):
        with subprocess.Popen(command) as process:
            try:
                seconds_until(True)
            finally:
                process.kill()
        rows.append([f"{who} is killed", f"{seconds_until(False):.1f}"])
    for fault, number in (("stopped", signal.SIGSTOP), ("killed", signal.SIGKILL)):
        server = _process_of("working_memory", up)
        with subprocess.Popen(_COMMAND) as process:
            try:
                seconds_until(True)
                server.send_signal(number)
                start = time.monotonic()
                process.wait(2 * _GIVE_UP_S)
                rows.append([f"Working memory is {fault}", f"{time.monotonic() - start:.1f}"])
            finally:
                process.kill()
                with contextlib.suppress(psutil.NoSuchProcess):
                    server.resume()
        seconds_until(False)
    return rows


def main() -> None:
    isolate()
    found_at: list[float] = []
    gaps, goals = ({name: list[float]() for name in NODES} for _ in range(2))
    with contextlib.ExitStack() as stack:
        memory = stack.enter_context(tempfile.TemporaryDirectory())
        up = stack.enter_context(subprocess.Popen([sys.executable, "-m", "attention_nodes", "up", f"memory:={memory}"]))
        stack.callback(up.terminate)
        node = stack.enter_context(spinning_node("benchmark"))
        client = stack.enter_context(Client(node, patience_s=60))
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
            _process_of(name, up).kill()
            killed_at = time.monotonic()
            time.sleep(_WATCH_S)
            while max(found_at, default=0) < killed_at + 1 and time.monotonic() < killed_at + _GIVE_UP_S:
                time.sleep(0.05)
            gaps[name].append(
                np.diff([killed_at, *(one for one in found_at if one > killed_at), time.monotonic()]).max()
            )
            start = time.monotonic()
            try:
                client.find("can", hold_for=0)
                goals[name].append(time.monotonic() - start)
            except AttentionError:
                goals[name].append(np.inf)
        client.close()  # a plain client's goal outlives it while any other client of the action is there
        endings = _endings(node, up)
    rows = [
        [name, *(f"{value:.1f}" for value in (np.median(gaps[name]), max(gaps[name]), max(goals[name])))]
        for name in NODES
    ]
    head = ["Killed", "Median seconds without a find", "Worst", "Slowest goal afterwards"]
    print_table(f"{_ROUNDS} kills of each node", head, rows)
    print_table("A find goal with no timeout", ["Fault", "Seconds until it has ended"], endings)


if __name__ == "__main__":
    main()
