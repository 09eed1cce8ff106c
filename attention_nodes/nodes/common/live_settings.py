"""What is set while the system runs. It reaches every node that has the parameter, and outlasts their restarts."""

from __future__ import annotations

import json
import time
from dataclasses import fields
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import String

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import Settings
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.run_note import RunNote

_LIVE = {one.name for one in fields(Settings) if one.metadata["live"]}
_Changes = dict[str, list[Any]]  # by name: when it was set, and the value


class LiveSettings:
    """Each node keeps all changes, and the latest wins.

    Its note has them before it takes a frame, and its peers tell it of those that were made while it was down.
    """

    def __init__(self, node: Any) -> None:
        self._node, self._note, self._changes = node, RunNote(node, "settings"), _Changes()
        self._is_applying = False
        self._news = node.create_publisher(String, "internal/settings", qos.LATCHED)
        node.create_subscription(String, "internal/settings", self._on_news, qos.LATCHED_BY_EACH_NODE)
        node.add_on_set_parameters_callback(self._on_set)
        self._apply(self._note.read() or {})

    def value_of(self, name: str, otherwise: Any) -> Any:
        """As it was set while running."""
        return self._changes.get(name, [0, otherwise])[1]

    def _on_news(self, message: Any) -> None:
        self._apply(json.loads(message.data))

    def _on_set(self, parameters: list[Any]) -> Any:
        """rclpy has checked types and ranges, but lets NaN through. Humble has no callback for after the change."""
        values = {} if self._is_applying else {one.name: one.value for one in parameters if one.name in _LIVE}
        try:
            Settings(**values)
        except AttentionError as error:
            return SetParametersResult(successful=False, reason=str(error))
        when = max([time.time_ns(), *(earlier + 1 for earlier, _ in self._changes.values())])
        self._keep({name: [when, value] for name, value in values.items()})
        return SetParametersResult(successful=True)

    def _apply(self, changes: _Changes) -> None:
        newer = {name: one for name, one in changes.items() if one > self._changes.get(name, [0])}
        self._keep(newer)
        self._is_applying = True
        try:
            for name in filter(self._node.has_parameter, newer):
                self._node.set_parameters([Parameter(name, value=newer[name][1])])
                self._node.get_logger().info(f"{name} is {newer[name][1]}, as was set while running")
        finally:
            self._is_applying = False

    def _keep(self, changes: _Changes) -> None:
        if changes:
            self._changes |= changes
            self._note.write(self._changes)
            self._news.publish(String(data=json.dumps(self._changes)))
