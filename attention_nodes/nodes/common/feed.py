"""A subscription that follows its publishers: raw or compressed, reliable or best effort."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from attention_nodes.io.ros_messages.images import normalised, stamp_ns
from attention_nodes.nodes.common import qos

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class Feed:
    """Call `follow` now and then. `topics` are resolved names, the preferred first."""

    def __init__(self, node: Any, topics: list[str], types: Mapping[str, Any], receive: Callable[[Any], None]) -> None:
        self._node, self._topics, self._types, self._receive = node, topics, types, receive
        self._subscription: Any = None
        self._probes: list[Any] = []
        self.publishers = 0  # of the source, as of the last `follow`
        self.restamps = False  # whether the last message came with a stamp of zero
        self.source: tuple[str, str, bool] | None = None  # topic, type, and whether it is reliable

    def follow(self, wanted: bool = True) -> bool:
        """Returns whether it has just subscribed."""
        source = self._best_source() or self.source if wanted else None
        self._probe(wanted and not source and bool(os.environ.get("ROS_DISCOVERY_SERVER")))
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

    def _probe(self, wanted: bool) -> None:
        """A discovery server tells a client only of the topics that it uses. The type need not be the right one."""
        if wanted and not self._probes:
            kinds = list(self._types.values())
            for topic in self._topics:
                kind = kinds[-1 if "/compressed" in topic else 0]
                self._probes.append(self._node.create_subscription(kind, topic, lambda _: None, qos.BEST_EFFORT_CAMERA))
        while self._probes and not wanted:
            self._node.destroy_subscription(self._probes.pop())

    def _on_message(self, message: Any) -> None:
        self.restamps = not stamp_ns(message.header.stamp)
        self._receive(normalised(message, self._topics[0], self._node.get_clock().now().nanoseconds))

    def _best_source(self) -> tuple[str, str, bool] | None:
        """Reliable if every publisher is, since best effort loses large frames. Publishers may come and go."""
        for topic in self._topics:
            known = self._node.get_publishers_info_by_topic(topic)
            if publishers := [one for one in known if one.topic_type in self._types]:
                self.publishers = len(publishers)
                reliable = all(one.qos_profile.reliability == ReliabilityPolicy.RELIABLE for one in publishers)
                return topic, publishers[0].topic_type, reliable
        return None
