"""What the commands act on: a running system or a memory folder."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

from attention_nodes.core.errors import AttentionError, Code

if TYPE_CHECKING:
    from attention_nodes.nodes.client.client import Client


def require_ros() -> None:
    if not all(map(importlib.util.find_spec, ("rclpy", "task_attention"))):
        raise AttentionError(
            "this needs ROS 2 and the task_attention interfaces, and Python cannot find them. Source a workspace "
            "built with colcon; or work offline, with `attention run` and --memory DIR",
            Code.UNAVAILABLE,
        )


def connected(namespace: str) -> Client:
    require_ros()
    from attention_nodes.nodes.client.client import Client

    return Client(namespace=namespace)


def existing_memory(folder: Path) -> Path:
    if not folder.expanduser().exists():
        raise AttentionError(f"the memory folder {folder} does not exist; make it with `attention teach --memory`")
    return folder
