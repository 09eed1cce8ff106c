"""The library's values as nested dictionaries, named as in msg/. rclpy and rosbags each build messages from them."""

from __future__ import annotations

from dataclasses import is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box
from attention_nodes.core.optics import Position
from attention_nodes.core.results import Detection, Fixation, Track, TrackState


def time_fields(stamp_ns: int) -> dict[str, int]:
    return dict(zip(("sec", "nanosec"), divmod(stamp_ns, 10**9), strict=True))


def header_fields(frame: Frame) -> dict[str, Any]:
    return {"stamp": time_fields(frame.stamp_ns), "frame_id": frame.frame_id}


def result_fields(frame: Frame, task_id: int, **lists: Any) -> dict[str, Any]:
    """A Fixations, Detections or Tracks message."""
    head = {"header": header_fields(frame), "image_width": frame.width, "image_height": frame.height}
    return {**head, "task_id": task_id, **{name: fields_of(values) for name, values in lists.items()}}


def fields_of(value: Any) -> Any:
    if isinstance(value, Box):
        return {name: float(number) for name, number in value._asdict().items()}
    if isinstance(value, Enum):  # its members are in the order of the message's constants
        return list(type(value)).index(value)
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.str, "shape": list(value.shape), "data": value.tobytes()}
    if isinstance(value, (list, tuple)):
        return [fields_of(item) for item in value]
    if not is_dataclass(value):
        return value
    fields = {name: fields_of(item) for name, item in vars(value).items() if name != "thumbnail"}
    if isinstance(value, (Fixation, Detection)):
        fields |= {"has_bearing": bool(value.bearing), "bearing": value.bearing._asdict() if value.bearing else {}}
    if isinstance(value, Detection):
        fields["last_seen"] = time_fields(fields.pop("last_seen_ns"))
        position = point_fields(value.position, value.last_seen_ns) if value.position else {}
        fields |= {"has_position": bool(position), "position": position}
    if isinstance(value, Track):
        fields["velocity"] = np.array(value.velocity, np.float32)
        fields["linear_velocity"] = value.linear_velocity._asdict() if value.linear_velocity else {}
    return fields


def gaze_fields(frame: Frame, state: TrackState, track_id: int, target: Position | None) -> dict[str, Any]:
    aim = {"has_target": bool(target), "target": point_fields(target, frame.stamp_ns) if target else {}}
    return {"header": header_fields(frame), "state": fields_of(state), "track_id": track_id, **aim}


def point_fields(position: Position, stamp_ns: int) -> dict[str, Any]:
    """A PointStamped."""
    header = {"stamp": time_fields(stamp_ns), "frame_id": position.frame_id}
    return {"header": header, "point": dict(zip("xyz", position[:3], strict=True))}
