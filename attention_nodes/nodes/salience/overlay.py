"""The topics that need both a frame and its results. They belong to the salience node, which alone has the frames."""

from __future__ import annotations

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
from attention_nodes.nodes.common.pairing import Pairing
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera

_MOST_CROPS = 4


class Overlay:
    def __init__(self, node: StageNode, camera: Camera) -> None:
        self._camera = camera
        self._pictures = node.create_publisher(Image, f"{camera.prefix}overlay", qos.NEWEST)
        self._crops = node.create_publisher(Crops, f"{camera.prefix}crops", qos.NEWEST)
        self._pairing = Pairing()
        results = {f"{camera.prefix}fixations": Fixations, f"{camera.prefix}detections": Detections}
        node.subscribe_on_demand([self._pictures, self._crops], results, self._on_result, qos.RESULTS)

    def _on_result(self, result: Any) -> None:
        self._pairing.add(result)
        if (frame := self._camera.recent(stamp_ns(result.header.stamp))) is None:
            return
        if self._pictures.get_subscription_count() and (pair := self._pairing.take(result.header)):
            fixations = [from_message(Fixation, one) for one in pair[0]]
            detections = [from_message(Detection, one) for one in pair[1].detections]
            self._pictures.publish(image_message(annotated(decode_image(frame), fixations, detections), result.header))
        if self._crops.get_subscription_count() and isinstance(result, Fixations):
            head = {name: getattr(result, name) for name in ("header", "image_width", "image_height", "task_id")}
            image = decode_image(frame)
            crops = [_crop(one, image, result.header) for one in result.fixations[:_MOST_CROPS]]
            self._crops.publish(Crops(**head, crops=crops))


def _crop(fixation: Any, image: Any, header: Any) -> Any:
    x, y, width, height = box = whole_pixels(from_message(Box, fixation.box), CROP_CONTEXT, *image.shape[1::-1])
    picture = image_message(image[y : y + height, x : x + width], header)
    return filled(Crop(fixation=fixation, image=picture), {"box": fields_of(Box(*box))})
