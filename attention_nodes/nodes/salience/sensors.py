"""The camera's CameraInfo, depth and pose, from their topics and from TF."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState
from attention_nodes.io.ros_messages.camera_info import camera_info_beside
from attention_nodes.io.ros_messages.images import stamp_ns
from attention_nodes.io.ros_messages.poses import LateTransformError, Timeline, Transforms
from attention_nodes.io.ros_messages.synchroniser import Synchroniser
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import optional_messages
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed
from attention_nodes.nodes.common.stage_node import StageNode

_WAIT_S = 0.05  # for a depth image or a pose that is sent after its image
_ALIVE_S = 2.0
_EARLY_NS = 10_000_000


class Sensors:
    def __init__(self, node: StageNode, image_topic: str) -> None:
        self._node, self._image_topic = node, image_topic
        fixed_frame = node.settings().fixed_frame
        self._synchroniser = Synchroniser(fixed_frame, _transform_finder(node) if fixed_frame else None)
        self._arrival, self._heard_at = threading.Condition(), dict[Timeline, float]()
        info, depth, pose = (node.resolve_topic_name(name) for name in ("camera_info", "depth", "pose"))
        if info == node.resolve_topic_name("camera_info", only_expand=True):  # it is not remapped
            info = camera_info_beside(image_topic)
        depths = [depth, f"{depth}/compressedDepth", f"{depth}/compressed"]
        self._feeds = [
            Feed(node, [info], {"sensor_msgs/msg/CameraInfo": CameraInfo}, self._synchroniser.set_info),
            Feed(node, depths, IMAGE_TYPES, self._adding_to(self._synchroniser.depths)),
            Feed(
                node, [pose], {"geometry_msgs/msg/PoseStamped": PoseStamped}, self._adding_to(self._synchroniser.poses)
            ),
        ]
        # A topic that the user named, and that nothing publishes, is worth a word.
        named = {"depth": (depth, self._feeds[1]), "pose": (pose, self._feeds[2])}
        self._expected = [
            pair for name, pair in named.items() if pair[0] != node.resolve_topic_name(name, only_expand=True)
        ]

    def follow(self, wanted: bool) -> None:
        for feed in self._feeds:
            feed.follow(wanted)

    def state(self, header: Any, image: Array) -> CameraState:
        """For the thread that processes frames."""

        def caught_up() -> bool:
            alive = (line for line, heard in self._heard_at.items() if time.monotonic() - heard < _ALIVE_S)
            return all((line.newest_ns or 0) >= stamp_ns(header.stamp) - _EARLY_NS for line in alive)

        with self._arrival:
            self._arrival.wait_for(caught_up, _WAIT_S)
        state, problems = self._synchroniser.state(self._image_topic, header, image.shape[1], image.shape[0])
        problems += [f"nothing publishes {topic}; check its name" for topic, feed in self._expected if not feed.source]
        for problem in problems:
            self._node.complain(problem)
        return state

    def _adding_to(self, line: Timeline) -> Callable[[Any], None]:
        def add(message: Any) -> None:
            with self._arrival:
                line.add(message)
                self._heard_at[line] = time.monotonic()
                self._arrival.notify()

        return add


def _transform_finder(node: StageNode) -> Callable[[str, str, int], Array]:
    transforms = Transforms()
    if tf := optional_messages("tf2_msgs"):
        node.create_subscription(tf.TFMessage, "/tf", lambda one: transforms.add(one, static=False), qos.TF)
        node.create_subscription(
            tf.TFMessage, "/tf_static", lambda one: transforms.add(one, static=True), qos.TF_STATIC
        )

    def look_up(frame: str, fixed_frame: str, wanted_ns: int) -> Array:
        if not tf:
            raise AttentionError("fixed_frame needs tf2_msgs, which is not installed; install it, or give pose:=TOPIC")
        deadline = time.monotonic() + _WAIT_S
        while True:
            try:
                return transforms.pose(frame, fixed_frame, wanted_ns)
            except LateTransformError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.003)

    return look_up
