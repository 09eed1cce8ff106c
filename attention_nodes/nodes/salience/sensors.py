"""The camera's CameraInfo, depth and pose, from their topics and from TF."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo

from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState
from attention_nodes.io.ros_messages.camera_info import camera_info_topics
from attention_nodes.io.ros_messages.images import stamp_ns
from attention_nodes.io.ros_messages.poses import Timeline
from attention_nodes.io.ros_messages.synchroniser import Synchroniser
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.transform_listener import SENSOR_WAIT_S, TransformListener

_ALIVE_S = 2.0
_EARLY_NS = 10_000_000
_INFO_TYPES, _POSE_TYPES = {"sensor_msgs/msg/CameraInfo": CameraInfo}, {"geometry_msgs/msg/PoseStamped": PoseStamped}


class Sensors:
    def __init__(self, node: StageNode, prefix: str, image_topic: str, tf: TransformListener) -> None:
        self._node, self._image_topic, settings = node, image_topic, node.settings()
        self._synchroniser = synchroniser = Synchroniser(
            settings.fixed_frame, tf.look_up, mount_frame=settings.mount_frame
        )
        self._arrival, self._heard_at = threading.Condition(), dict[Timeline, float]()

        def remapped(name: str) -> str:
            topic: str = node.resolve_topic_name(prefix + name)
            return topic if topic != node.resolve_topic_name(prefix + name, only_expand=True) else ""

        depth, pose = (node.resolve_topic_name(prefix + name) for name in ("depth", "pose"))
        infos, depth_infos = (
            [topic] if (topic := remapped(name)) else camera_info_topics(own)
            for name, own in (("camera_info", image_topic), ("depth_info", depth))
        )
        depths = [depth, f"{depth}/compressedDepth", f"{depth}/compressed"]
        feeds = {
            "camera_info": Feed(node, infos, _INFO_TYPES, synchroniser.set_info),
            "depth_info": Feed(node, depth_infos, _INFO_TYPES, lambda one: synchroniser.set_depth_info(one, depth)),
            "depth": Feed(node, depths, IMAGE_TYPES, self._adding_to(synchroniser.depths)),
            "pose": Feed(node, [pose], _POSE_TYPES, self._adding_to(synchroniser.poses)),
        }
        self._feeds = list(feeds.values())
        # A topic that the user named, and that nothing publishes, is worth a word.
        self._expected = [(topic, feeds[name]) for name in ("depth", "depth_info", "pose") if (topic := remapped(name))]

    def follow(self, wanted: bool) -> None:
        for feed in self._feeds:
            feed.follow(wanted)

    def state(self, header: Any, image: Array) -> CameraState:
        """For the thread that processes frames."""

        def caught_up() -> bool:
            alive = (line for line, heard in self._heard_at.items() if time.monotonic() - heard < _ALIVE_S)
            return all((line.newest_ns or 0) >= stamp_ns(header.stamp) - _EARLY_NS for line in alive)

        with self._arrival:
            self._arrival.wait_for(caught_up, SENSOR_WAIT_S)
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
