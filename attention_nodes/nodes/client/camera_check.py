"""The doctor's look at a camera topic."""

from __future__ import annotations

import time
from typing import Any

from rclpy.logging import LoggingSeverity
from sensor_msgs.msg import CameraInfo

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import checked_image, is_flat
from attention_nodes.io.ros_messages.camera_info import calibration_from, camera_info_beside, camera_info_topics
from attention_nodes.io.ros_messages.images import decode_image, encoding_of, stamp_ns
from attention_nodes.nodes.bringup.dds_profile import dds_profile
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed
from attention_nodes.salience.stage import FLAT_WARNING

_ENOUGH_FRAMES = 10
_MOST_CLOCK_ERROR_S = 2.0


def checked_camera(name: str, timeout_s: float) -> str:
    frames: list[Any] = []
    infos: list[Any] = []
    with dds_profile(), spinning_node("attention_doctor") as node:  # frames come as they would to salience
        node.get_logger().set_level(LoggingSeverity.WARN)
        topic, deadline = node.resolve_topic_name(name), time.monotonic() + timeout_s
        camera = Feed(node, [topic, f"{topic}/compressed"], IMAGE_TYPES, frames.append)
        info = Feed(node, camera_info_topics(topic), {"sensor_msgs/msg/CameraInfo": CameraInfo}, infos.append)
        while len(frames) < _ENOUGH_FRAMES and time.monotonic() < deadline:
            camera.follow()
            info.follow()
            time.sleep(0.05)
        others = [one for one, types in node.get_topic_names_and_types() if set(types) & set(IMAGE_TYPES)]
    if not camera.source:
        remedy = f"give --image one of {', '.join(others)}" if others else "start the driver, and check ROS_DOMAIN_ID"
        raise AttentionError(f"nothing publishes images on {topic}; {remedy}")
    if not frames:
        remedy = "check the driver's log" if camera.source.reliable else "publish reliably, or raise net.core.rmem_max"
        raise AttentionError(f"{topic} has a publisher, but no frame came in {timeout_s} s; {remedy}")
    if is_flat(image := checked_image(decode_image(frames[-1]))):
        raise AttentionError(FLAT_WARNING)
    if abs(age := time.time() - stamp_ns(frames[-1].header.stamp) / 1e9) > _MOST_CLOCK_ERROR_S + timeout_s:
        raise AttentionError(
            f"its stamps are {abs(age):.0f} s off this machine's clock, which `find` goes by; "
            "synchronise the clocks, or set use_sim_time for a bag or a simulator"
        )
    height, width = image.shape[:2]
    calibrated = infos and calibration_from(infos[-1], topic, width, height).fx
    lens = "calibrated" if calibrated else f"no calibration on {camera_info_beside(topic)}, so no bearings"
    unstamped = "; its stamps are zero, so the time of arrival is used" * camera.restamps
    return f"{camera.source.topic} is {width}x{height} {encoding_of(frames[-1])}; {lens}{unstamped}"
