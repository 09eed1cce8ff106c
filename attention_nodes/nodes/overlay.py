"""The overlay topic. It belongs to the salience node, which alone has the frames."""

from __future__ import annotations

from collections import deque
from typing import Any

from sensor_msgs.msg import Image
from task_attention.msg import Detections, Fixations

from attention_nodes.io.drawing import annotated
from attention_nodes.io.image_messages import decode_image, stamp_ns
from attention_nodes.nodes import qos
from attention_nodes.nodes.base import StageNode
from attention_nodes.nodes.camera import Camera
from attention_nodes.nodes.convert import from_message, image_message
from attention_nodes.results import Detection, Fixation


class Overlay:
    def __init__(self, node: StageNode, camera: Camera) -> None:
        self._node, self._camera = node, camera
        self._publisher = node.create_publisher(Image, "overlay", qos.NEWEST)
        self._subscriptions: list[Any] = []
        self._unpaired: deque[Any] = deque(maxlen=10)
        node.every(0.2, self._follow_subscribers)

    def _follow_subscribers(self) -> None:
        if not self._publisher.get_subscription_count():
            while self._subscriptions:
                self._node.destroy_subscription(self._subscriptions.pop())
        elif not self._subscriptions:
            self._subscriptions = [
                self._node.create_subscription(kind, topic, self._pair, qos.RESULTS)
                for kind, topic in ((Fixations, "fixations"), (Detections, "detections"))
            ]

    def _pair(self, result: Any) -> None:
        """A frame's fixations and detections come from two nodes, in either order."""
        other = next(
            (one for one in self._unpaired if one.header == result.header and type(one) is not type(result)), None
        )
        if other is None:
            self._unpaired.append(result)
            return
        self._unpaired.remove(other)
        if (frame := self._camera.recent(stamp_ns(result.header.stamp))) is None:
            return
        scanpath, found = (result, other) if isinstance(result, Fixations) else (other, result)
        fixations = [from_message(Fixation, one) for one in scanpath.fixations]
        detections = [from_message(Detection, one) for one in found.detections]
        picture = annotated(decode_image(frame), fixations, detections)
        self._publisher.publish(image_message(picture, result.header))
