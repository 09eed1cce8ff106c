"""The camera: its newest frame, and its recent ones."""

from __future__ import annotations

import threading
import time
from collections import deque
from itertools import islice
from pathlib import Path
from typing import Any

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.io.ros_messages.images import doubt_about_picture, stamp_ns
from attention_nodes.io.ros_messages.one_camera import OneCamera
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S
from attention_nodes.nodes.salience.sensors import Sensors
from attention_nodes.nodes.salience.transform_listener import TransformListener

_RECENT_BYTES, _RECENT_FRAMES = 64 * 2**20, 300
_STAMPS_COMPARED, _STAMPS_KEPT = 10, 1000
_LATEST_FOR_S = 10.0
_SILENT_AFTER_S = 3.0
_RECEIVE_BUFFER_LIMIT = Path("/proc/sys/net/core/rmem_max")


def _buffer_is_small() -> bool:
    return _RECEIVE_BUFFER_LIMIT.exists() and int(_RECEIVE_BUFFER_LIMIT.read_text()) < 2**22


class Camera:
    """Frames arrive on the executor's thread. `take_newest` is for the thread that processes them."""

    def __init__(self, node: StageNode, prefix: str, tf: TransformListener) -> None:
        self._node, self.prefix = node, prefix
        self.topic: str = node.resolve_topic_name(f"{prefix}image")
        self.paused = False
        self.received = self.dropped = 0
        self._feed = Feed(node, [self.topic, f"{self.topic}/compressed"], IMAGE_TYPES, self._receive)
        self.sensors = Sensors(node, prefix, self.topic, tf)
        self._recent: deque[Any] = deque()
        self._recent_bytes, self._one_camera = 0, OneCamera()
        self._heard_at = time.monotonic()
        self._waiting: Any = None
        self.stamps_ns = deque[int](maxlen=_STAMPS_KEPT)
        self._arrival = threading.Condition()
        node.every(CHECK_PERIOD_S, self._follow_publishers)

    def set_paused(self, paused: bool) -> None:
        self.paused, self._heard_at = paused, time.monotonic()
        self._follow_publishers()
        if paused:
            with self._arrival:
                self._replace_waiting(None)
                self._recent, self._recent_bytes = deque(), 0

    def take_newest(self) -> Any:
        with self._arrival:
            self._arrival.wait_for(lambda: self._waiting is not None)
            message, self._waiting = self._waiting, None
            return message

    @property
    def is_ahead(self) -> bool:
        """Whether a frame is waiting."""
        return self._waiting is not None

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

    def frame(self, wanted_ns: int) -> Any:
        """By its stamp, or for 0 the latest."""
        if (frame := self.recent(wanted_ns) if wanted_ns else self.latest()) is None:
            raise AttentionError(
                f"no recent frame is stamped {wanted_ns / 1e9:.6f}; send the image itself, or no stamp for the latest",
                Code.NO_CAMERA,
            )
        return frame

    def _follow_publishers(self) -> None:
        self.sensors.follow(wanted := self._node.active and not self.paused)
        if self._feed.follow(wanted) and self._feed.source and not self._feed.source.reliable and _buffer_is_small():
            self._node.get_logger().warning(
                "large best-effort frames may be lost; run `sudo sysctl net.core.rmem_max=16777216` and restart"
            )
        if wanted and time.monotonic() - self._heard_at > _SILENT_AFTER_S:
            self._node.complain(
                f"no frames arrive on {self.topic}; start the camera, or name its topic with image:=",
                len(self._node.cameras) == 1,
            )

    def _replace_waiting(self, message: Any) -> None:
        """The caller holds `_arrival`."""
        self.dropped += self._waiting is not None
        self._waiting = message

    def _doubt(self, new_ns: int) -> str:
        earlier = [stamp_ns(one.header.stamp) for one in islice(reversed(self._recent), _STAMPS_COMPARED)]
        if earlier == [new_ns] * _STAMPS_COMPARED:
            return "its stamps stand still, so `find`, depth and poses cannot tell frames apart; mend the driver"
        if self._feed.publishers > 1:
            return (
                f"it has {self._feed.publishers} publishers; unless one has just been killed, give each its own topic"
            )
        return ""

    def _receive(self, message: Any) -> None:
        if not self._node.active:
            return
        self._heard_at = time.monotonic()
        if objection := self._one_camera.objection(message.header.frame_id, self._heard_at):
            self._node.complain(f"{self.topic}: {objection}")
            return
        if problem := doubt_about_picture(message, self.topic) or self._doubt(stamp_ns(message.header.stamp)):
            self._node.complain(f"{self.topic}: {problem}")
        with self._arrival:
            self.received += 1
            self.stamps_ns.append(stamp_ns(message.header.stamp))
            self._replace_waiting(message)
            self._arrival.notify()
        self._recent.append(message)
        self._recent_bytes += len(message.data)
        while len(self._recent) > 2 and (self._recent_bytes > _RECENT_BYTES or len(self._recent) > _RECENT_FRAMES):
            self._recent_bytes -= len(self._recent.popleft().data)
