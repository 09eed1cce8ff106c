"""The console node. It uses only the public topics and services."""

from __future__ import annotations

import os

from rclpy.node import Node

from attention_nodes.console.guards import TOKEN_VARIABLE, Guards
from attention_nodes.console.server import serve
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.common.parameters import declared_settings
from attention_nodes.nodes.console.browser_session import BrowserSession
from attention_nodes.nodes.console.watcher import Watcher


class ConsoleNode(Node):
    def __init__(self) -> None:
        super().__init__("console")
        self._settings = declared_settings(self)()
        self._admission = Guards(self._settings.console_host, os.environ.get(TOKEN_VARIABLE, ""))
        self._client, self._watcher = Client(self, self.get_namespace(), patience_s=3.0), Watcher(self)

    def start(self) -> None:
        port = serve(self._admission, self._settings.console_port, lambda: BrowserSession(self._client, self._watcher))
        host = f"[{self._admission.host}]" if ":" in self._admission.host else self._admission.host
        self.get_logger().info(f"the console is at http://{host}:{port}/")

    def survive(self, error: Exception) -> None:
        self.get_logger().error(repr(error), throttle_duration_sec=10)
