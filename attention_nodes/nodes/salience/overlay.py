"""The topics that need both a frame and its results. They belong to the salience node, which alone has the frames."""

from __future__ import annotations

from collections import deque
from typing import Any

from sensor_msgs.msg import Image
from task_attention.msg import Crop, Crops, Detections, Fixations

from attention_nodes.core.geometry import Box, whole_pixels
from attention_nodes.core.images import CROP_CONTEXT
from attention_nodes.core.results import Detection, Fixation
from attention_nodes.io.drawing import annotated
from attention_nodes.io.ros_messages.fields import fields_of
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera

_MOST_CROPS = 4


class Overlay:
    def __init__(self, node: StageNode, camera: Camera) -> None:
        self._node, self._camera = node, camera
        self._pictures = node.create_publisher(Image, "overlay", qos.NEWEST)
        self._crops = node.create_publisher(Crops, "crops", qos.NEWEST)
        self._subscriptions: list[Any] = []
        self._unpaired: deque[Any] = deque(maxlen=10)
        node.every(0.2, self._follow_subscribers)

    def _follow_subscribers(self) -> None:
        if not (self._pictures.get_subscription_count() or self._crops.get_subscription_count()):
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
        image = decode_image(frame)
        if self._pictures.get_subscription_count():
            fixations = [from_message(Fixation, one) for one in scanpath.fixations]
            picture = annotated(image, fixations, [from_message(Detection, one) for one in found.detections])
            self._pictures.publish(image_message(picture, result.header))
        if self._crops.get_subscription_count():
            head = {name: getattr(scanpath, name) for name in ("header", "image_width", "image_height", "task_id")}
            crops = [_crop(one, image, result.header) for one in scanpath.fixations[:_MOST_CROPS]]
            self._crops.publish(Crops(**head, crops=crops))


def _crop(fixation: Any, image: Any, header: Any) -> Any:
    x, y, width, height = box = whole_pixels(from_message(Box, fixation.box), CROP_CONTEXT, *image.shape[1::-1])
    picture = image_message(image[y : y + height, x : x + width], header)
    return filled(Crop(fixation=fixation, image=picture), {"box": fields_of(Box(*box))})
