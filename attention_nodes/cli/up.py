"""up: the four nodes as child processes, without `ros2 launch`."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

from attention_nodes.bringup import NodePlan, plan_nodes
from attention_nodes.cli.connecting import require_ros
from attention_nodes.errors import AttentionError

_GRACE_S = 3.0
_PR_SET_PDEATHSIG = 1


def up(arguments: Namespace) -> None:
    if malformed := [text for text in arguments.assignments if ":=" not in text]:
        raise AttentionError(f"{malformed[0]!r} is not of the form NAME:=VALUE; `attention up --help` lists the names")
    with (
        contextlib.suppress(KeyboardInterrupt),
        running(dict(text.split(":=", 1) for text in arguments.assignments)) as nodes,
    ):
        while not (ended := [name for name, process in nodes.items() if process.poll() is not None]):
            time.sleep(0.1)
        raise AttentionError(
            f"{ended[0]} ended with status {nodes[ended[0]].returncode}, so the other nodes were stopped"
        )


@contextlib.contextmanager
def running(arguments: Mapping[str, str]) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    """The nodes' processes, by name. They end with the block, or with this process if it is killed."""
    plans = plan_nodes(arguments)
    require_ros()
    nodes: dict[str, subprocess.Popen[bytes]] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for plan in plans:
                # In a process group of its own, so that Ctrl-C reaches a node once, through us.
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
    os.setpgid(0, 0)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _command(plan: NodePlan, folder: Path) -> list[str]:
    files = list(plan.parameter_files)
    if plan.parameters:
        # Under the node's full name, as launch_ros does, so that these win. Quoted, so that text stays text.
        document = {f"{plan.namespace.rstrip('/')}/{plan.name}": {"ros__parameters": plan.parameters}}
        (own := folder / f"{plan.name}.yaml").write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        files.append(str(own))
    rules = [f"__ns:={plan.namespace}", *(f"{old}:={new}" for old, new in plan.remappings)]
    options = [("--params-file", file) for file in files] + [("--remap", rule) for rule in rules]
    return [
        sys.executable,
        "-m",
        "attention_nodes.nodes",
        plan.name,
        "--ros-args",
        *(part for pair in options for part in pair),
    ]
