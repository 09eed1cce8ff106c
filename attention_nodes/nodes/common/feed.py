"""A subscription that follows its publishers: raw or compressed, reliable or best effort."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from attention_nodes.io.ros_messages.images import stamp_ns, stamped
from attention_nodes.nodes.common import qos

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class Feed:
    """Call `follow` now and then. `topics` are resolved names, the preferred first."""

    def __init__(self, node: Any, topics: list[str], types: Mapping[str, Any], receive: Callable[[Any], None]) -> None:
        self._node, self._topics, self._types, self._receive = node, topics, types, receive
        self._subscription: Any = None
        self.restamps = False  # whether the last message came with a stamp of zero
        self.source: tuple[str, str, bool] | None = None  # topic, type, and whether it is reliable

    def follow(self, wanted: bool = True) -> bool:
        """Returns whether it has just subscribed."""
        source = self._best_source() or self.source if wanted else None
        if source == self.source:
            return False
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self.source, self._subscription = source, None
        if source:
            topic, type_name, reliable = source
            profile = qos.RELIABLE_CAMERA if reliable else qos.BEST_EFFORT_CAMERA
            self._subscription = self._node.create_subscription(
                self._types[type_name], topic, self._on_message, profile
            )
            self._node.get_logger().info(f"watching {topic} ({type_name}, {'reliable' if reliable else 'best effort'})")
        return source is not None

    def _on_message(self, message: Any) -> None:
        self.restamps = not stamp_ns(message.header.stamp)
        self._receive(stamped(message, self._node.get_clock().now().nanoseconds))

    def _best_source(self) -> tuple[str, str, bool] | None:
        """Reliable if every publisher is, since best effort loses large frames. Publishers may come and go."""
        for topic in self._topics:
            known = self._node.get_publishers_info_by_topic(topic)
            if publishers := [one for one in known if one.topic_type in self._types]:
                reliable = all(one.qos_profile.reliability == ReliabilityPolicy.RELIABLE for one in publishers)
                return topic, publishers[0].topic_type, reliable
        return None
