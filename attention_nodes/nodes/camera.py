"""Subscribing to a camera of either image type and either reliability, and keeping its recent frames."""

from __future__ import annotations

import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from attention_nodes.errors import AttentionError, Code
from attention_nodes.io.image_messages import stamp_ns
from attention_nodes.nodes import qos
from attention_nodes.nodes.base import StageNode

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_RECENT_BYTES, _RECENT_FRAMES = 64 * 2**20, 300
_LATEST_FOR_S = 10.0
_SILENT_AFTER_S = 5.0
_RECEIVE_BUFFER_LIMIT = Path("/proc/sys/net/core/rmem_max")


class Camera:
    """Frames arrive on the executor's thread. `take_newest` is for the thread that processes them."""

    def __init__(self, node: StageNode) -> None:
        self._node = node
        self.topic: str = node.resolve_topic_name("image")
        self.paused = False
        self.received = self.dropped = 0
        self._subscription: Any = None
        self._source: tuple[str, str, bool] | None = None
        self._recent: deque[Any] = deque()
        self._recent_bytes = 0
        self._heard_at = time.monotonic()
        self._waiting: Any = None
        self._arrival = threading.Condition()
        node.every(0.2, self._follow_publishers)

    def set_paused(self, paused: bool) -> None:
        self.paused, self._heard_at = paused, time.monotonic()
        self._follow_publishers()
        if paused:
            with self._arrival:
                self._waiting, self._recent, self._recent_bytes = None, deque(), 0

    def take_newest(self) -> Any:
        with self._arrival:
            self._arrival.wait_for(lambda: self._waiting is not None)
            message, self._waiting = self._waiting, None
            return message

    def recent(self, wanted_ns: int) -> Any:
        """The frame with that stamp, or None."""
        return next((one for one in reversed(self._recent) if stamp_ns(one.header.stamp) == wanted_ns), None)

    @property
    def newest(self) -> Any:
        """However old; or None."""
        return self._recent[-1] if self._recent else None

    def latest(self) -> Any:
        if not self._recent or time.monotonic() - self._heard_at > _LATEST_FOR_S:
            remedy = "resume the system" if self.paused else "start the camera"
            raise AttentionError(
                f"there is no current frame from {self.topic}; {remedy}, or send an image", Code.NO_CAMERA
            )
        return self._recent[-1]

    def _follow_publishers(self) -> None:
        source = None if self.paused else self._best_source() or self._source
        if source != self._source:
            if self._subscription is not None:
                self._node.destroy_subscription(self._subscription)
            self._source, self._subscription = source, source and self._subscribe(*source)
        if not self.paused and time.monotonic() - self._heard_at > _SILENT_AFTER_S:
            self._node.complain(f"no frames arrive on {self.topic}; start the camera, or name its topic with image:=")

    def _best_source(self) -> tuple[str, str, bool] | None:
        """Reliable if every publisher is, since best effort loses large frames. Publishers may come and go."""
        for topic in (self.topic, f"{self.topic}/compressed"):
            if publishers := [
                one for one in self._node.get_publishers_info_by_topic(topic) if one.topic_type in _TYPES
            ]:
                reliable = all(one.qos_profile.reliability == ReliabilityPolicy.RELIABLE for one in publishers)
                return topic, publishers[0].topic_type, reliable
        return None

    def _subscribe(self, topic: str, type_name: str, reliable: bool) -> Any:
        log = self._node.get_logger()
        log.info(f"watching {topic} ({type_name}, {'reliable' if reliable else 'best effort'})")
        if not reliable and _RECEIVE_BUFFER_LIMIT.exists() and int(_RECEIVE_BUFFER_LIMIT.read_text()) < 2**22:
            log.warning(
                "large best-effort frames may be lost; run `sudo sysctl net.core.rmem_max=16777216` and restart"
            )
        profile = qos.RELIABLE_CAMERA if reliable else qos.BEST_EFFORT_CAMERA
        return self._node.create_subscription(_TYPES[type_name], topic, self._receive, profile)

    def _receive(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        with self._arrival:
            self.received += 1
            self.dropped += self._waiting is not None
            self._waiting = message
            self._arrival.notify()
        self._recent.append(message)
        self._recent_bytes += len(message.data)
        while len(self._recent) > 2 and (self._recent_bytes > _RECENT_BYTES or len(self._recent) > _RECENT_FRAMES):
            self._recent_bytes -= len(self._recent.popleft().data)
