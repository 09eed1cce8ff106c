"""The topics of the detections' shapes. They belong to the salience node, which alone has the frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from task_attention.msg import Shape, Shapes, Tracks

from attention_nodes.core.frames import Shot
from attention_nodes.core.results import Track, TrackState, shape_of
from attention_nodes.io.ros_messages.fields import cuboid_fields, detection_fields, header_fields
from attention_nodes.io.ros_messages.images import stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, optional_messages
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.shape.stage import Shaping

# As PCL and RViz name them. Its `rgb` is four bytes, blue first.
_POINT = np.dtype([("xyz", "<f4", 3), ("bgra", "u1", 4), ("label", "<u4")])
_FIELDS = [(name, PointField.FLOAT32) for name in ("x", "y", "z", "rgb")] + [("label", PointField.UINT32)]


class ShapeTopics:
    def __init__(self, node: StageNode, camera: str, shaping: Shaping, shot_at: Callable[[int], Shot | None]) -> None:
        self._shaping, self._shot_at = shaping, shot_at
        self._shapes = node.create_publisher(Shapes, f"{camera}shapes", qos.NEWEST)
        self._points = node.create_publisher(PointCloud2, f"{camera}points", qos.NEWEST)
        self._types = optional_messages("vision_msgs")
        self._standard = self._types and node.create_publisher(
            self._types.Detection3DArray, f"{camera}detections_3d", qos.NEWEST
        )
        self._newest, self._wake = deque[tuple[Any, Shot]](maxlen=1), node.in_background(self._work)
        outputs = [one for one in (self._shapes, self._points, self._standard) if one]
        node.subscribe_on_demand(outputs, {f"{camera}tracks": Tracks}, self._on_tracks, qos.NEWEST)

    def _on_tracks(self, message: Any) -> None:
        if shot := self._shot_at(stamp_ns(message.header.stamp)):
            self._newest.append((message, shot))
            self._wake()

    def _work(self) -> None:
        while self._newest:
            self._publish(*self._newest.pop())

    def _publish(self, message: Any, shot: Shot) -> None:
        seen = [track for one in message.tracks if (track := from_message(Track, one)).state is TrackState.TRACKING]
        self._shaping.attach(shot, seen)
        shapes = [_shape(one, message.header) for one in seen]
        self._shapes.publish(Shapes(header=message.header, shapes=shapes))
        header = header_fields(shot.frame) | {"frame_id": shot.frame.position_frame}
        if self._points.get_subscription_count():
            self._points.publish(filled(_cloud(seen), {"header": header}))
        if self._standard and self._standard.get_subscription_count():
            boxes = [self._detection_3d(one) for one in shapes if one.has_cuboid]
            self._standard.publish(filled(self._types.Detection3DArray(detections=boxes), {"header": header}))

    def _detection_3d(self, shape: Any) -> Any:
        result, own, cuboid = self._types.ObjectHypothesisWithPose(), shape.detection, shape.cuboid
        result.hypothesis.class_id, result.hypothesis.score, result.pose.pose = own.label, own.score, cuboid.centre
        box = self._types.BoundingBox3D(center=cuboid.centre, size=cuboid.size)
        return self._types.Detection3D(header=cuboid.header, id=str(own.id), results=[result], bbox=box)


def _shape(seen: Track, header: Any) -> Any:
    assert seen.mask is not None
    fields = {"detection": detection_fields(seen), **cuboid_fields(seen.cuboid, stamp_ns(header.stamp))}
    return filled(Shape(instance=seen.instance or "", mask=image_message(seen.mask * np.uint8(255), header)), fields)


def _cloud(seen: Sequence[Track]) -> Any:
    parts = [np.zeros(0, _POINT)]
    for one in seen:
        if (shape := shape_of(one)).points is not None:
            parts.append(part := np.zeros(len(shape.points), _POINT))
            part["xyz"], part["bgra"][:, :3], part["label"] = shape.points, shape.colours, one.id % 2**32
    points = np.concatenate(parts)
    fields = [PointField(name=name, offset=4 * n, datatype=kind, count=1) for n, (name, kind) in enumerate(_FIELDS)]
    cloud = PointCloud2(height=1, width=len(points), fields=fields, point_step=_POINT.itemsize, is_dense=True)
    return filled(cloud, {"row_step": points.nbytes, "data": points.tobytes()})
