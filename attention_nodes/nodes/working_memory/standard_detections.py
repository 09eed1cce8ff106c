"""Detections again as vision_msgs/Detection2DArray, where that package is installed."""

from __future__ import annotations

import importlib.util
from typing import Any

from attention_nodes.nodes.common import qos


class StandardDetections:
    def __init__(self, node: Any) -> None:
        self._publisher = None
        if importlib.util.find_spec("vision_msgs"):
            self._types = importlib.import_module("vision_msgs.msg")
            self._publisher = node.create_publisher(self._types.Detection2DArray, "detections_2d", qos.RESULTS)

    def publish(self, own: Any) -> None:
        if self._publisher and self._publisher.get_subscription_count():
            detections = [self._standard(one, own.header) for one in own.detections]
            self._publisher.publish(self._types.Detection2DArray(header=own.header, detections=detections))

    def _standard(self, own: Any, header: Any) -> Any:
        result = self._types.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = own.label, own.score
        detection = self._types.Detection2D(header=header, id=str(own.id), results=[result])
        box, middle = own.box, detection.bbox.center.position
        middle.x, middle.y = box.x + box.width / 2, box.y + box.height / 2
        detection.bbox.size_x, detection.bbox.size_y = box.width, box.height
        return detection
