"""The salience stage on a thread of its own, so that it takes the time that following leaves."""

from __future__ import annotations

from concurrent.futures import Executor

from sensor_msgs.msg import Image
from task_attention.msg import InternalCandidates

from attention_nodes.core.model import LookRequest
from attention_nodes.io.ros_messages.fields import header_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.salience.stage import FLAT_WARNING, Salience


class Search:
    def __init__(self, node: StageNode, stage: Salience, camera: Camera, worker: Executor) -> None:
        """All cameras share the worker. Each has at most one frame in its queue, so they take turns."""
        self._node, self._stage, self._camera_topic, self._worker = node, stage, camera.topic, worker
        self.is_free, self.rounds = True, 0
        self._candidates = node.create_publisher(InternalCandidates, "internal/candidates", qos.NEWEST)
        self._map = node.create_publisher(Image, f"{camera.prefix}salience", qos.NEWEST)

    def start(self, request: LookRequest) -> None:
        self.is_free = False
        consequence = f"did not search a frame from {self._camera_topic}"
        self._worker.submit(self._node.attempt, lambda: self._search(request), consequence)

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
