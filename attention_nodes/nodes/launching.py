"""The launch description that both launch files start from."""

from __future__ import annotations

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from attention_nodes.bringup import ARGUMENTS, plan_nodes


def attention_actions(**defaults: str) -> list[Any]:
    declarations = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, default), description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return [*declarations, OpaqueFunction(function=_nodes)]


def _nodes(context: Any) -> list[Any]:
    return [
        Node(
            package="task_attention",
            executable=plan.name,
            name=plan.name,
            namespace=plan.namespace,
            # With their types stated, since launch would read a folder named 2024 as a number.
            parameters=[
                *plan.parameter_files,
                *({name: ParameterValue(value, value_type=type(value))} for name, value in plan.parameters.items()),
            ],
            remappings=plan.remappings,
            output="screen",
            on_exit=Shutdown(),  # three nodes of a ring can do nothing
        )
        for plan in plan_nodes({name: context.launch_configurations[name] for name in ARGUMENTS})
    ]
