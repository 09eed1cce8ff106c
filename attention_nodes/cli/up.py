"""up: the nodes as child processes, without `ros2 launch`."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

from attention_nodes.cli.connecting import require_ros
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.process import end_with_parent, uninterrupted
from attention_nodes.nodes.bringup.plan import (
    REFUSED_STATUS,
    RESTART_DELAY_S,
    ProcessPlan,
    plan_processes,
    run_environment,
)

_GRACE_S = 3.0
_MOST_RESTARTS, _WITHIN_S = 5, 30.0


def up(arguments: Namespace) -> None:
    if malformed := [text for text in arguments.assignments if ":=" not in text]:
        raise AttentionError(f"{malformed[0]!r} is not of the form NAME:=VALUE; `attention up --help` lists the names")
    with (
        contextlib.suppress(KeyboardInterrupt),
        running(dict(text.split(":=", 1) for text in arguments.assignments)) as nodes,
    ):
        endings: dict[str, list[float]] = {name: [] for name in nodes}
        while True:
            time.sleep(RESTART_DELAY_S)
            for name, process in nodes.items():
                if (status := process.poll()) is None:
                    continue
                endings[name] = [
                    *(one for one in endings[name] if one > time.monotonic() - _WITHIN_S),
                    time.monotonic(),
                ]
                if status == REFUSED_STATUS or len(endings[name]) > _MOST_RESTARTS:
                    raise AttentionError(f"{name} cannot run (status {status}), so the other nodes were stopped")
                print(f"attention: {name} ended with status {status}, and is started again", file=sys.stderr)
                start_again(nodes, name)


def start_again(nodes: dict[str, subprocess.Popen[bytes]], name: str) -> None:
    with uninterrupted():
        nodes[name] = subprocess.Popen(nodes[name].args, preexec_fn=_detach)


@contextlib.contextmanager
def running(arguments: Mapping[str, str]) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    """The nodes' processes, by name. They end with the block, or with this process if it is killed."""
    plans = plan_processes(arguments)
    require_ros()
    os.environ.update(run_environment())  # for the restarts too
    nodes: dict[str, subprocess.Popen[bytes]] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for plan in plans:
                with uninterrupted():
                    nodes[plan.name] = subprocess.Popen(_command(plan, Path(folder)), preexec_fn=_detach)
            yield nodes
        finally:
            for process in nodes.values():
                process.terminate()
            deadline = time.monotonic() + _GRACE_S
            for process in nodes.values():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(max(deadline - time.monotonic(), 0))
                process.kill()
                process.wait()


def _detach() -> None:
    os.setpgid(0, 0)  # so that Ctrl-C reaches a node once, through us
    end_with_parent()


def _command(plan: ProcessPlan, folder: Path) -> list[str]:
    rules = [f"__ns:={plan.namespace}", *(f"{old}:={new}" for old, new in plan.remappings)]
    options = [("--params-file", file) for file in plan.files_in(folder)] + [("--remap", rule) for rule in rules]
    return [
        sys.executable,
        "-m",
        "attention_nodes.nodes",
        plan.name,
        "--ros-args",
        *(part for pair in options for part in pair),
    ]
