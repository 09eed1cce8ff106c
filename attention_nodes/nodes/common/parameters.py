"""A node's share of the settings, as ROS parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import Settings


def declared_settings(node: Any) -> Callable[[], Settings]:
    """Returns the function that takes a snapshot of them."""
    own = [setting for setting in fields(Settings) if node.get_name() in setting.metadata["nodes"]]
    for setting in own:
        _declare(node, setting)
    return lambda: Settings(**{setting.name: node.get_parameter(setting.name).value for setting in own})


def _declare(node: Any, setting: Field[Any]) -> None:
    limits, default = setting.metadata["limits"], setting.default
    descriptor = ParameterDescriptor(
        description=setting.metadata["description"], read_only=not setting.metadata["live"]
    )
    if limits and isinstance(default, int):
        descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
    elif limits:
        descriptor.floating_point_range = [FloatingPointRange(from_value=limits[0], to_value=limits[1])]
    try:
        node.declare_parameter(setting.name, default, descriptor)
    except ParameterException as error:
        bounds = f" from {limits[0]} to {limits[1]}" if limits else ""
        raise AttentionError(
            f"the parameter {setting.name} is wrong ({error}); give a value{bounds} written like {default!r}"
        ) from error
