"""The topics of a frame's results."""

from __future__ import annotations

from typing import Any

import task_attention.msg as ros
from geometry_msgs.msg import PointStamped

from attention_nodes.core.messages import Report
from attention_nodes.io.ros_messages.fields import gaze_fields, point_fields, result_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled
from attention_nodes.nodes.working_memory.standard_detections import StandardDetections
from attention_nodes.working_memory.scene import held_fixations


class Results:
    def __init__(self, node: Any) -> None:
        self._detections = node.create_publisher(ros.Detections, "detections", qos.RESULTS)
        self._standard_detections = StandardDetections(node)
        self._tracks = node.create_publisher(ros.Tracks, "tracks", qos.RESULTS)
        self._fixations = node.create_publisher(ros.Fixations, "fixations", qos.RESULTS)
        self._gaze_target = node.create_publisher(PointStamped, "gaze_target", qos.RESULTS)
        self._gaze = node.create_publisher(ros.Gaze, "gaze", qos.RESULTS)

    def publish(self, report: Report, searched: bool) -> None:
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
        self._standard_detections.publish(detections)
        if report.detections and not searched and self._fixations.get_subscription_count():
            self._fixations.publish(
                filled(ros.Fixations(), result_fields(frame, task_id, fixations=held_fixations(report)))
            )
