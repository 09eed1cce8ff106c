"""What the console hears on the public topics. It subscribes only while a browser is connected."""

from __future__ import annotations

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import Image
from task_attention.msg import Annotation, Fixations, Task, Tracks

from attention_nodes.console import pictures
from attention_nodes.core import task as tasks
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.results import Fixation, Track
from attention_nodes.core.settings import GROUNDING, NODES
from attention_nodes.io.drawing import fate
from attention_nodes.io.ros_messages.images import decode_depth, decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, task_of
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed
from attention_nodes.nodes.common.pairing import Pairing
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S

_ALWAYS = {
    "fixations": (Fixations, qos.RESULTS),
    "tracks": (Tracks, qos.RESULTS),
    "task": (Task, qos.LATCHED),
    "standing_task": (Task, qos.LATCHED),
    "/diagnostics": (DiagnosticArray, qos.RESULTS),
}
_LAYERS = {"salience": (Image, qos.NEWEST), "relevance": (Image, qos.NEWEST), "annotation": (Annotation, qos.NEWEST)}
_RESULTS_WAIT_S = 1.0  # after which frames are shown without results
_SILENT_S = 3.5


@dataclass(frozen=True, eq=False)
class ConsoleView:
    frame: Any
    fixations: Any = ()
    tracks: Any = ()

    def image(self) -> Array:
        return decode_image(self.frame)

    def results(self) -> dict[str, Any]:
        fixations = [from_message(Fixation, one) for one in self.fixations]
        return {
            "fixations": [{"x": one.x, "y": one.y, "fate": fate(one)} for one in fixations],
            "tracks": [asdict(from_message(Track, one)) for one in self.tracks],
        }


class Watcher:
    """Its public methods are for the server's threads. All else runs on the executor's."""

    def __init__(self, node: Any) -> None:
        self._node, self._topic = node, node.resolve_topic_name("image")
        self._camera = Feed(node, [self._topic, f"{self._topic}/compressed"], IMAGE_TYPES, self._on_frame)
        self._sessions: dict[object, str] = {}  # with the layer that each shows
        self._subscriptions: dict[str, Any] = {}
        self._heard: dict[str, tuple[float, Any]] = {}  # by topic, or by node
        self._frames: deque[Any] = deque(maxlen=15)
        self._pairing = Pairing()
        self._view: ConsoleView | None = None
        self._news, self._since = threading.Condition(), time.monotonic()
        self._wake = node.create_guard_condition(self._follow)
        self._timer = node.create_timer(CHECK_PERIOD_S, self._follow, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def watch(self, session: object, layer: str) -> None:
        if self._sessions.get(session) != layer and (not layer or session in self._sessions):
            self._sessions[session] = layer
            self._wake_executor()

    def leave(self, session: object) -> None:
        self._sessions.pop(session, None)
        self._wake_executor()

    def _wake_executor(self) -> None:
        with suppress(RuntimeError):  # browsers outlast the node as it stops
            self._wake.trigger()

    def next_view(self, last: ConsoleView | None) -> ConsoleView | None:
        with self._news:
            return self._view if self._news.wait_for(lambda: self._view not in (None, last), 1.0) else None

    @property
    def newest_frame(self) -> tuple[Array, int]:
        """With the stamp by which the nodes know it, or 0."""
        if (frame := self._fresh(self._topic)) is None:
            raise AttentionError(f"nothing arrives on {self._topic}; start the camera", Code.NO_CAMERA)
        return decode_image(frame), 0 if self._camera.restamps else stamp_ns(frame.header.stamp)

    @property
    def camera_time_ns(self) -> int | None:
        """It runs on when the camera stops."""
        heard_at, frame = self._heard.get(self._topic, (0, None))
        return frame and stamp_ns(frame.header.stamp) + round(1e9 * (time.monotonic() - heard_at))

    def layer(self, name: str) -> dict[str, Any] | None:
        if name not in _LAYERS or (message := self._fresh(name)) is None:
            return None
        if name == "annotation":
            return pictures.word_layer(message.words, np.reshape(message.labels, (message.rows, message.columns)))
        return (pictures.salience_layer if name == "salience" else pictures.relevance_layer)(decode_depth(message))

    @property
    def _nodes(self) -> tuple[str, ...]:
        return (
            (*NODES, GROUNDING)
            if f"node {GROUNDING}" in self._heard or self.health("biasing").get("profile") == "open"
            else NODES
        )

    @property
    def is_settled(self) -> bool:
        """Before that, silence says nothing."""
        return time.monotonic() - self._since > _SILENT_S

    def health(self, node: str) -> dict[str, str]:
        """Empty if it is silent."""
        return _health(status) if (status := self._fresh(f"node {node}")) else {}

    def task(self, topic: str) -> tasks.Task | None:
        if (message := self._heard.get(topic, (0, None))[1]) is None:
            return None
        keywords, region = task_of(message)
        return tasks.Task(message.id, tuple(keywords), region, message.errand)

    def status(self) -> dict[str, Any]:
        return {
            "settled": self.is_settled,
            "namespace": self._node.get_namespace(),
            "camera": {"topic": self._topic, "live": self._fresh(self._topic) is not None},
            "nodes": {name: self.health(name) or None for name in self._nodes},
        }

    def _fresh(self, key: str, within_s: float = _SILENT_S) -> Any:
        heard_at, message = self._heard.get(key, (0, None))
        return message if time.monotonic() - heard_at < within_s else None

    def _follow(self) -> None:
        layers = set(self._sessions.copy().values())
        wanted = _ALWAYS | {name: kind for name, kind in _LAYERS.items() if name in layers} if layers else {}
        if wanted and not self._subscriptions:
            self._since = time.monotonic()
            self._timer.reset()
        for name in set(self._subscriptions) - set(wanted):
            self._node.destroy_subscription(self._subscriptions.pop(name))
        for name in set(wanted) - set(self._subscriptions):
            kind, profile = wanted[name]
            self._subscriptions[name] = self._node.create_subscription(kind, name, self._hearing(name), profile)
        self._camera.follow(bool(wanted))
        if not wanted:
            self._timer.cancel()
            self._frames.clear()
            self._heard, self._view = {}, None

    def _hearing(self, topic: str) -> Any:
        def hear(message: Any) -> None:
            self._heard[topic] = time.monotonic(), message
            if isinstance(message, DiagnosticArray):
                for status in message.status:
                    if status.hardware_id == self._node.get_namespace():
                        self._heard[f"node {status.name.rpartition('/')[2]}"] = time.monotonic(), status
            elif isinstance(message, (Fixations, Tracks)):
                self._pairing.add(message)
                self._show_with_results(message.header)

        return hear

    def _on_frame(self, frame: Any) -> None:
        self._heard[self._topic] = time.monotonic(), frame
        self._frames.append(frame)
        if not self._show_with_results(frame.header) and not self._fresh("results", _RESULTS_WAIT_S):
            self._show(ConsoleView(frame))

    def _show_with_results(self, header: Any) -> bool:
        frame = next((one for one in reversed(self._frames) if one.header == header), None)
        if frame is None and self._camera.restamps:  # salience has stamped it by its own arrival
            frame = min(
                self._frames, key=lambda one: abs(stamp_ns(one.header.stamp) - stamp_ns(header.stamp)), default=None
            )
        if frame is None or (pair := self._pairing.take(header)) is None:
            return False
        self._heard["results"] = time.monotonic(), True
        self._show(ConsoleView(frame, pair[0], pair[1].tracks))
        return True

    def _show(self, view: ConsoleView) -> None:
        with self._news:
            self._view = view
            self._news.notify_all()


def _health(status: Any) -> dict[str, Any]:
    problem = "" if status.level == DiagnosticStatus.OK else status.message
    return {pair.key: pair.value for pair in status.values} | {"problem": problem}
