"""The topics of a frame's results."""

from __future__ import annotations

from typing import Any

import task_attention.msg as ros
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import Image

from attention_nodes.core.messages import Report
from attention_nodes.core.task import Task
from attention_nodes.io.ros_messages.fields import gaze_fields, point_fields, result_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, optional_messages
from attention_nodes.working_memory.scene import held_fixations


class Results:
    def __init__(self, node: Any, camera: str) -> None:
        """`camera` is the prefix of its topics."""
        self._detections = node.create_publisher(ros.Detections, f"{camera}detections", qos.RESULTS)
        self._types = optional_messages("vision_msgs")
        self._standard = self._types and node.create_publisher(
            self._types.Detection2DArray, f"{camera}detections_2d", qos.RESULTS
        )
        self.relevance = node.create_publisher(Image, f"{camera}relevance", qos.NEWEST)
        self._tracks = node.create_publisher(ros.Tracks, f"{camera}tracks", qos.RESULTS)
        self._fixations = node.create_publisher(ros.Fixations, f"{camera}fixations", qos.RESULTS)
        self._gaze_target = node.create_publisher(PointStamped, f"{camera}gaze_target", qos.RESULTS)
        self._gaze = node.create_publisher(ros.Gaze, f"{camera}gaze", qos.RESULTS)

    def publish(self, report: Report, searched: bool, task: Task) -> None:
        """Recognition sends the fixations of a frame that is searched."""
        frame, task_id = report.frame, report.task_id
        detections = filled(ros.Detections(), result_fields(frame, task_id, detections=report.detections))
        self._detections.publish(detections)
        if report.gaze_target:
            self._gaze_target.publish(filled(PointStamped(), point_fields(report.gaze_target, frame.stamp_ns)))
        if self._gaze.get_subscription_count():
            self._gaze.publish(
                filled(ros.Gaze(), gaze_fields(frame, report.gaze_state, report.gaze_id, report.gaze_target))
            )
        if self._tracks.get_subscription_count():
            self._tracks.publish(filled(ros.Tracks(), result_fields(frame, task_id, tracks=[*report.tracks.values()])))
        if self._standard and self._standard.get_subscription_count():
            boxes = [self._detection_2d(one, detections.header) for one in detections.detections]
            self._standard.publish(self._types.Detection2DArray(header=detections.header, detections=boxes))
        if (report.detections or task.is_the_detectors) and not searched and self._fixations.get_subscription_count():
            self._fixations.publish(
                filled(ros.Fixations(), result_fields(frame, task_id, fixations=held_fixations(report)))
            )

    def _detection_2d(self, own: Any, header: Any) -> Any:
        result = self._types.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = own.label, own.score
        detection = self._types.Detection2D(header=header, id=str(own.id), results=[result])
        box, middle = own.box, detection.bbox.center.position
        middle.x, middle.y = box.x + box.width / 2, box.y + box.height / 2
        detection.bbox.size_x, detection.bbox.size_y = box.width, box.height
        return detection
