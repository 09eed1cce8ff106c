"""The launch description that both launch files start from."""

from __future__ import annotations

import atexit
import shutil
import tempfile
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from attention_nodes.nodes.bringup.plan import (
    ARGUMENTS,
    REFUSED_STATUS,
    RESTART_DELAY_S,
    plan_processes,
    run_environment,
)


def attention_actions(**defaults: str) -> list[Any]:
    declarations = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, default), description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return [*declarations, OpaqueFunction(function=_nodes)]


def _nodes(context: Any) -> list[Any]:
    plans = plan_processes({name: context.launch_configurations[name] for name in ARGUMENTS})
    atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp()), ignore_errors=True)
    environment = run_environment()
    return [
        Node(
            package="task_attention",
            executable=plan.name,
            namespace=plan.namespace,
            parameters=plan.files_in(folder),
            remappings=plan.remappings,
            additional_env=environment,
            output="screen",
            respawn=True,
            respawn_delay=RESTART_DELAY_S,
            on_exit=lambda event, _: Shutdown() if event.returncode == REFUSED_STATUS else None,
        )
        for plan in plans
    ]
