"""A subscription that follows its publishers: raw or compressed, reliable or best effort."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from attention_nodes.io.ros_messages.images import normalised, stamp_ns
from attention_nodes.nodes.common import qos

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class Publication(NamedTuple):
    topic: str
    type_name: str
    reliable: bool
    latched: bool = False


class Feed:
    """Call `follow` now and then. `topics` are resolved names, the preferred first."""

    def __init__(
        self,
        node: Any,
        topics: list[str],
        types: Mapping[str, Any],
        receive: Callable[[Any], None],
        restamp: bool = True,
    ) -> None:
        self._restamp = restamp
        self._node, self._topics, self._types, self._receive = node, topics, types, receive
        self._subscriptions: dict[Publication, Any] = {}
        self.publishers = 0  # of the source, as of the last `follow`
        self.restamps = False  # whether the last message came with a stamp of zero
        self.source: Publication | None = None

    def follow(self, wanted: bool = True) -> bool:
        """Returns whether it has just found a source."""
        before, self.source = self.source, self._best_source() or self.source if wanted else None
        self._subscribe([self.source] if self.source else self._guesses() if wanted else [])
        if self.source is None or self.source == before:
            return False
        topic, type_name, reliable, _ = self.source
        self._node.get_logger().info(f"watching {topic} ({type_name}, {'reliable' if reliable else 'best effort'})")
        return True

    def _guesses(self) -> list[Publication]:
        """A discovery server tells a client only of the topics that it uses, whatever their types.

        A right guess is kept and a wrong one gets no data, since a reader that replaces another in the middle of a
        frame can hang Fast DDS, or never get a frame.
        """
        if not os.environ.get("ROS_DISCOVERY_SERVER"):
            return []
        names = list(self._types)
        return [Publication(topic, names[-1 if "/compressed" in topic else 0], True) for topic in self._topics]

    def _subscribe(self, sources: list[Publication]) -> None:
        for source in set(self._subscriptions) - set(sources):
            self._node.destroy_subscription(self._subscriptions.pop(source))
        for source in set(sources) - set(self._subscriptions):
            profile = qos.RELIABLE_CAMERA if source.reliable else qos.BEST_EFFORT_CAMERA
            self._subscriptions[source] = self._node.create_subscription(
                self._types[source.type_name],
                source.topic,
                partial(self._on_message, source),
                qos.LATCHED if source.latched else profile,
            )

    def _on_message(self, source: Publication, message: Any) -> None:
        if source == self.source:
            self.restamps = not stamp_ns(message.header.stamp)
            self._receive(normalised(message, self._node.get_clock().now().nanoseconds * self._restamp))

    def _best_source(self) -> Publication | None:
        """Reliable if every publisher is, since best effort loses large frames. Publishers may come and go."""
        for topic in self._topics:
            known = self._node.get_publishers_info_by_topic(topic)
            if publishers := [one for one in known if one.topic_type in self._types]:
                self.publishers = len(publishers)
                reliable = all(one.qos_profile.reliability == ReliabilityPolicy.RELIABLE for one in publishers)
                latched = all(one.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in publishers)
                # Some drivers send their calibration only once. Of anything else, an old message is of no use.
                is_info = publishers[0].topic_type == "sensor_msgs/msg/CameraInfo"
                return Publication(topic, publishers[0].topic_type, reliable, reliable and latched and is_info)
        return None
