"""The salience stage on a thread of its own, so that it takes the time that following leaves."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sensor_msgs.msg import Image
from task_attention.msg import InternalCandidates, InternalFeedback

from attention_nodes.core.messages import Feedback
from attention_nodes.core.model import LookRequest
from attention_nodes.core.process import yield_to_following
from attention_nodes.io.ros_messages.fields import header_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.salience.stage import FLAT_WARNING, Salience


class Search:
    def __init__(self, node: StageNode, stage: Salience, camera_topic: str) -> None:
        self._node, self._stage, self._camera_topic = node, stage, camera_topic
        self.is_free, self.rounds = True, 0
        self._worker = ThreadPoolExecutor(1, initializer=yield_to_following)
        self._candidates = node.create_publisher(InternalCandidates, "internal/candidates", qos.NEWEST)
        self._map = node.create_publisher(Image, "salience", qos.NEWEST)
        node.create_subscription(InternalFeedback, "internal/feedback", self._on_feedback, qos.NEWEST)

    def start(self, request: LookRequest) -> None:
        self.is_free = False
        consequence = f"did not search a frame from {self._camera_topic}"
        self._worker.submit(self._node.attempt, lambda: self._search(request), consequence)

    def _on_feedback(self, message: Any) -> None:
        self._stage.set_feedback(from_message(Feedback, message))

    def _search(self, request: LookRequest) -> None:
        try:
            batch, scan = self._stage.search(request, self._node.settings())
        finally:
            self.is_free = True  # before the answer can bring the next frame
        self.rounds += 1
        self._candidates.publish(to_message(InternalCandidates, batch))
        if self._map.get_subscription_count():
            self._map.publish(image_message(scan.field.salience, header_fields(batch.frame)))
        if scan.flat:
            self._node.complain(f"{self._camera_topic}: {FLAT_WARNING}")
