"""The console node. It uses only the public topics and services."""

from __future__ import annotations

import os
from functools import partial

from rclpy.node import Node

from attention_nodes.console.guards import TOKEN_VARIABLE, Guards
from attention_nodes.console.server import serve
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.common.health import REPEAT_WARNING_S
from attention_nodes.nodes.common.parameters import declared_settings
from attention_nodes.nodes.common.waiting import BRIEF_WAIT_S
from attention_nodes.nodes.console.browser_session import BrowserSession
from attention_nodes.nodes.console.goals import Goals
from attention_nodes.nodes.console.state import RobotState
from attention_nodes.nodes.console.watcher import Watcher


class ConsoleNode(Node):
    def __init__(self) -> None:
        super().__init__("console")
        self._settings = declared_settings(self)()
        self._admission = Guards(self._settings.console_host, os.environ.get(TOKEN_VARIABLE, ""))
        self._client = client = Client(self, self.get_namespace(), patience_s=BRIEF_WAIT_S)
        watcher = Watcher(self)
        state = RobotState(client, watcher, goals := Goals())
        self._begin_session = partial(BrowserSession, client, watcher, state, goals)

    def start(self) -> None:
        port = serve(self._admission, self._settings.console_port, self._begin_session)
        host = f"[{self._admission.host}]" if ":" in self._admission.host else self._admission.host
        self.get_logger().info(f"the console is at http://{host}:{port}/")

    def stop(self, _: object) -> None:
        self._client.close()

    def survive(self, error: Exception) -> None:
        self.get_logger().error(repr(error), throttle_duration_sec=REPEAT_WARNING_S)
