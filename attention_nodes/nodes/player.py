"""Publishing a recording as a camera would."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.process import uninterrupted
from attention_nodes.io.recordings.recording import Recording
from attention_nodes.io.ros_messages.fields import time_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, image_message


class Player:
    """Frames are stamped as they are sent, unless the player also publishes /clock."""

    def __init__(self, node: Any, topic: str, clock: bool) -> None:
        self._node = node
        self._images = node.create_publisher(Image, topic, qos.RELIABLE_CAMERA)
        self._clock = node.create_publisher(Clock, "/clock", qos.RESULTS) if clock else None

    def wait_for_subscriber(self, timeout_s: float) -> bool:
        deadline = time.monotonic() + timeout_s
        while not self._images.get_subscription_count() and time.monotonic() < deadline:
            time.sleep(0.02)
        return bool(self._images.get_subscription_count())

    def play(self, recording: Recording, speed: float, warn: Callable[[str], None]) -> int:
        """Returns how many frames were sent."""
        sent, origin = 0, None
        for frame in recording.frames:
            try:
                image = frame.load()
            except AttentionError as error:
                warn(f"skipped a frame: {error}")
                continue
            due = frame.recorded_ns / 1e9 / speed
            origin = time.monotonic() - due if origin is None else origin
            if not recording.live:
                time.sleep(max(origin + due - time.monotonic(), 0))
            stamp = time_fields(frame.stamp_ns if self._clock else self._node.get_clock().now().nanoseconds)
            with uninterrupted():
                if self._clock:
                    self._clock.publish(filled(Clock(), {"clock": stamp}))
                self._images.publish(image_message(image, {"stamp": stamp, "frame_id": frame.frame_id}))
            sent += 1
        time.sleep(1 / recording.fps / speed)  # the last frame's turn, also before a loop's first
        return sent

    def flush(self) -> None:
        self._images.wait_for_all_acked(Duration(seconds=1))
