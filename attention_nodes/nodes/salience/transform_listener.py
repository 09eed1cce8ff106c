"""TF, for all cameras. It is listened to only once it is needed, since a robot's TF is a lot of messages."""

from __future__ import annotations

import time
from functools import partial

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.ros_messages.poses import LateTransformError, Transforms
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import optional_messages
from attention_nodes.nodes.common.stage_node import StageNode

SENSOR_WAIT_S = 0.05  # for a depth image or a pose that is sent after its image


class TransformListener:
    def __init__(self, node: StageNode) -> None:
        self._node, self._transforms, self._types = node, Transforms(), optional_messages("tf2_msgs")
        self._is_listening, self._wanted = False, node.create_guard_condition(self._listen)
        self._fixed_frame = node.settings().fixed_frame
        if self._fixed_frame:
            self._listen()

    def look_up(self, frame: str, other: str, wanted_ns: int) -> Array:
        """The pose of the one in the other. It is for the threads that process frames."""
        if not self._types and other == self._fixed_frame:
            raise AttentionError("fixed_frame needs tf2_msgs, which is not installed; install it, or give pose:=TOPIC")
        if not self._types:
            raise AttentionError("tf2_msgs is not installed")
        if not self._is_listening:
            self._wanted.trigger()
        deadline = time.monotonic() + SENSOR_WAIT_S
        while True:
            try:
                return self._transforms.pose(frame, other, wanted_ns)
            except LateTransformError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.003)

    def _listen(self) -> None:
        if self._types and not self._is_listening:
            self._is_listening = True
            for topic, static, profile in (("/tf", False, qos.TF), ("/tf_static", True, qos.TF_STATIC)):
                add = partial(self._transforms.add, static=static)
                self._node.create_subscription(self._types.TFMessage, topic, add, profile)
