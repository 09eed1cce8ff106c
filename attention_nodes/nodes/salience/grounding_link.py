"""Grounding as following sees it from the salience node: a topic that takes pictures."""

from __future__ import annotations

from dataclasses import replace

import cv2
from task_attention.msg import InternalPicture

from attention_nodes.core.messages import GROUNDING_PIXELS, Picture
from attention_nodes.core.model import LookRequest
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import to_message
from attention_nodes.nodes.common.stage_node import StageNode


class GroundingLink:
    def __init__(self, node: StageNode) -> None:
        self._pictures = node.create_publisher(InternalPicture, "internal/picture", qos.NEWEST)

    @property
    def is_free(self) -> bool:
        return bool(self._pictures.get_subscription_count())

    def start(self, request: LookRequest) -> None:
        picture = Picture.of(request.shot, GROUNDING_PIXELS, request.as_before)
        jpeg = cv2.imencode(".jpg", picture.image)[1].ravel()  # a tenth of the size, for another machine
        self._pictures.publish(to_message(InternalPicture, replace(picture, image=jpeg)))
