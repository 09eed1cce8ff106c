"""Publishing a recording as a camera would."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState, quaternion_of
from attention_nodes.core.process import uninterrupted
from attention_nodes.io.recordings.bag_topics import without_transport
from attention_nodes.io.recordings.recording import BagTopics, Recording
from attention_nodes.io.ros_messages.camera_info import camera_info_beside
from attention_nodes.io.ros_messages.fields import time_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, image_message

_COMPANIONS_WAIT_S = 1.0  # they may have no listener


class Player:
    """Frames are stamped as they are sent, unless the player also publishes /clock."""

    def __init__(self, node: Any, topic: str, clock: bool) -> None:
        self._node, self._topic, self._companions = node, topic, dict[str, Any]()
        self._images = node.create_publisher(Image, topic, qos.RELIABLE_CAMERA)
        self._clock = node.create_publisher(Clock, "/clock", qos.RESULTS) if clock else None

    def announce(self, topics: BagTopics) -> dict[str, str]:
        """Makes the publishers of a bag's CameraInfo, depth and poses. Returns their topics, by launch argument."""
        beside = camera_info_beside(self._topic)
        pose = topics.pose or (topics.fixed_frame and beside.removesuffix("camera_info") + "pose")
        names = {"camera_info": topics.camera_info and beside, "depth": without_transport(topics.depth), "pose": pose}
        for role, kind in (("camera_info", CameraInfo), ("depth", Image), ("pose", PoseStamped)):
            if names[role]:
                self._companions[role] = self._node.create_publisher(kind, names[role], qos.RELIABLE_CAMERA)
        return {role: name for role, name in names.items() if name}

    def wait_for_subscriber(self, timeout_s: float) -> bool:
        if heard := _all_subscribed([self._images], timeout_s):
            _all_subscribed(self._companions.values(), _COMPANIONS_WAIT_S)
        return heard

    def play(self, recording: Recording, speed: float, warn: Callable[[str], None]) -> int:
        """Returns how many frames were sent."""
        sent, origin = 0, None
        for frame in recording.frames:
            try:
                image = frame.load()
            except AttentionError as error:
                warn(f"skipped a frame: {error}")
                continue
            camera, problems = frame.camera(*image.shape[1::-1]) if frame.camera else (CameraState(), [])
            for problem in problems if not sent else ():
                warn(problem)
            due = frame.recorded_ns / 1e9 / speed
            origin = time.monotonic() - due if origin is None else origin
            if not recording.live:
                time.sleep(max(origin + due - time.monotonic(), 0))
            stamp = time_fields(frame.stamp_ns if self._clock else self._node.get_clock().now().nanoseconds)
            with uninterrupted():
                if self._clock:
                    self._clock.publish(filled(Clock(), {"clock": stamp}))
                header = {"stamp": stamp, "frame_id": frame.frame_id}
                for role, message in _companion_messages(camera, header, image):
                    self._companions[role].publish(message)
                self._images.publish(image_message(image, header))
            sent += 1
        time.sleep(1 / recording.fps / speed)  # the last frame's turn, also before a loop's first
        return sent

    def flush(self) -> None:
        self._images.wait_for_all_acked(Duration(seconds=1))


def _all_subscribed(publishers: Collection[Any], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not (heard := all(one.get_subscription_count() for one in publishers)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return heard


def _companion_messages(camera: CameraState, header: dict[str, Any], image: Array) -> Iterator[tuple[str, Any]]:
    """As they have been paired with the frame, so they hold under a new stamp and a new topic's name."""
    if (lens := camera.calibration).fx:
        fields = {"header": header, "width": image.shape[1], "height": image.shape[0], "d": list(lens.distortion)}
        model = "equidistant" if lens.fisheye else "plumb_bob" if len(lens.distortion) < 8 else "rational_polynomial"
        matrix = [lens.fx, 0.0, lens.cx, 0.0, lens.fy, lens.cy, 0.0, 0.0, 1.0]
        yield "camera_info", filled(CameraInfo(k=matrix, distortion_model=model), fields)
    if camera.depth is not None:
        yield "depth", image_message(camera.coarse_depth(camera.depth.shape[1]), header)
    if camera.pose is not None:
        pose = {
            "position": dict(zip("xyz", camera.pose[:3, 3].tolist(), strict=True)),
            "orientation": dict(zip("xyzw", quaternion_of(camera.pose[:3, :3]), strict=True)),
        }
        yield "pose", filled(PoseStamped(), {"header": header | {"frame_id": camera.fixed_frame}, "pose": pose})
