"""What the console hears on the public topics. It subscribes only while a browser is connected."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from task_attention.msg import Task

from attention_nodes.core import task as tasks
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import GROUNDING, NODES
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import task_of
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S
from attention_nodes.nodes.console.camera_watcher import CameraWatcher
from attention_nodes.nodes.console.listener import SILENT_S, Listener

_TOPICS = {
    "task": (Task, qos.LATCHED),
    "standing_task": (Task, qos.LATCHED),
    "/diagnostics": (DiagnosticArray, qos.RESULTS),
}


class Watcher:
    """Its public methods are for the server's threads. All else runs on the executor's."""

    def __init__(self, node: Any) -> None:
        self._node, self._listener = node, Listener(node, self._hear)
        # By the prefix of their topics. The salience node's diagnostics tell of those after the first.
        self._cameras = {"": CameraWatcher(node, "", node.resolve_topic_name("image"))}
        self._sessions: dict[object, tuple[str, str]] = {}  # with the camera and the layer that each shows
        self._since = time.monotonic()
        self._wake = node.create_guard_condition(self._follow)
        self._timer = node.create_timer(CHECK_PERIOD_S, self._follow, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def join(self, session: object) -> None:
        self._sessions[session] = "", ""
        self._wake_executor()

    def watch(self, session: object, camera: str, layer: str) -> None:
        """A request may outlast its session, and must not bring that back."""
        if self._sessions.get(session) not in (None, (camera, layer)):
            self._sessions[session] = camera, layer
            self._wake_executor()

    def leave(self, session: object) -> None:
        self._sessions.pop(session, None)
        self._wake_executor()

    def _wake_executor(self) -> None:
        with suppress(RuntimeError):  # browsers outlast the node as it stops
            self._wake.trigger()

    def camera(self, prefix: str) -> CameraWatcher:
        if prefix not in self._cameras:
            raise AttentionError(f"there is no camera {prefix!r}; choose another")
        return self._cameras[prefix]

    @property
    def _nodes(self) -> tuple[str, ...]:
        has_grounding = self._listener.last(f"node {GROUNDING}") or self.health("biasing").get("profile") == "open"
        return (*NODES, GROUNDING) if has_grounding else NODES

    def health(self, node: str) -> dict[str, str]:
        """Empty if it is silent."""
        return _health(status) if (status := self._listener.fresh(f"node {node}")) else {}

    def task(self, topic: str) -> tasks.Task | None:
        if (message := self._listener.last(topic)) is None:
            return None
        keywords, region = task_of(message)
        return tasks.Task(message.id, tuple(keywords), region, message.errand)

    def status(self, camera: str) -> dict[str, Any]:
        return {
            "settled": time.monotonic() - self._since > SILENT_S,  # before that, silence says nothing
            "namespace": self._node.get_namespace(),
            "camera": self.camera(camera).status(),
            "cameras": {prefix: one.topic for prefix, one in self._cameras.copy().items()},
            "nodes": {name: self.health(name) or None for name in self._nodes},
        }

    def _follow(self) -> None:
        shown = set(self._sessions.copy().values())
        if shown and not self._listener.is_listening:
            self._since = time.monotonic()
            self._timer.reset()
        self._listener.listen_to(_TOPICS if shown else {})
        for prefix, camera in self._cameras.items():
            camera.follow({layer for own, layer in shown if own == prefix})
        if not shown:
            self._timer.cancel()

    def _hear(self, message: Any) -> None:
        for status in message.status if isinstance(message, DiagnosticArray) else ():
            if status.hardware_id == self._node.get_namespace():
                self._listener.note(f"node {(name := status.name.rpartition('/')[2])}", status)
                if name == "salience":
                    self._take_cameras(_health(status))

    def _take_cameras(self, salience: dict[str, str]) -> None:
        for key, topic in salience.items():
            if key.endswith("/camera") and (prefix := key.removesuffix("camera")) not in self._cameras:
                self._cameras[prefix] = CameraWatcher(self._node, prefix, topic)
        for camera in self._cameras.values():
            camera.is_paused = salience.get("paused") == "true"


def _health(status: Any) -> dict[str, Any]:
    problem = "" if status.level == DiagnosticStatus.OK else status.message
    return {pair.key: pair.value for pair in status.values} | {"problem": problem}
