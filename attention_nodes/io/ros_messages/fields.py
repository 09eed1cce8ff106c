"""The library's values as nested dictionaries, named as in msg/. rclpy and rosbags each build messages from them."""

from __future__ import annotations

import dataclasses
from enum import Enum
from typing import Any

import numpy as np

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box
from attention_nodes.core.optics import Position
from attention_nodes.core.results import Detection, Fixation, Recollection, Track, TrackState, plain_detection

PLAIN_EVIDENCE = ("restored", "in_view", "unconfirmed", "sightings", "best_score", "spread")  # of a Recollection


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
    if isinstance(value, Position):
        return point_fields(value, 0)
    if isinstance(value, Enum):  # its members are in the order of the message's constants
        return list(type(value)).index(value)
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.str, "shape": list(value.shape), "data": value.tobytes()}
    if isinstance(value, (list, tuple)):
        return [fields_of(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    fields = {name: fields_of(item) for name, item in vars(value).items()}
    if isinstance(value, (Fixation, Detection)):
        fields |= {"has_bearing": bool(value.bearing), "bearing": value.bearing._asdict() if value.bearing else {}}
    if isinstance(value, Detection):
        fields["last_seen"] = time_fields(fields.pop("last_seen_ns"))
        position = point_fields(value.position, value.last_seen_ns) if value.position else {}
        fields |= {"has_position": bool(position), "position": position}
        del fields["instance"]  # Detection.msg has none
    if isinstance(value, Track):
        fields["instance"] = value.instance or ""
        fields["velocity"] = np.array(value.velocity, np.float32)
        fields["linear_velocity"] = value.linear_velocity._asdict() if value.linear_velocity else {}
    return fields


def detection_fields(found: Detection) -> dict[str, Any]:
    """A Detection message, also of what is more than a detection."""
    return dict(fields_of(plain_detection(found)))


def cuboid_fields(cuboid: Cuboid | None, stamp_ns: int) -> dict[str, Any]:
    """`has_cuboid` and `cuboid`."""
    if cuboid is None:
        return {"has_cuboid": False}
    where = point_fields(cuboid.centre, stamp_ns)
    centre = {"position": where["point"], "orientation": dict(zip("xyzw", cuboid.orientation, strict=True))}
    return {"has_cuboid": True, "cuboid": {"header": where["header"], "centre": centre, "size": cuboid.size._asdict()}}


def recollection_fields(one: Recollection) -> dict[str, Any]:
    return {
        "detection": detection_fields(one),
        "instance": one.instance or "",
        **{name: getattr(one, name) for name in PLAIN_EVIDENCE},
        "first_seen": time_fields(one.first_seen_ns),
        **cuboid_fields(one.cuboid, one.last_seen_ns),
        "has_seen_from": bool(one.seen_from),
        "seen_from": point_fields(one.seen_from, one.last_seen_ns) if one.seen_from else {},
        "thumbnail": {"format": "jpeg", "data": one.thumbnail_jpeg},
        "history": [point_fields(position, stamp_ns) for stamp_ns, position in one.history],
    }


def gaze_fields(frame: Frame, state: TrackState, track_id: int, target: Position | None) -> dict[str, Any]:
    aim = {"has_target": bool(target), "target": point_fields(target, frame.stamp_ns) if target else {}}
    return {"header": header_fields(frame), "state": fields_of(state), "track_id": track_id, **aim}


def point_fields(position: Position, stamp_ns: int) -> dict[str, Any]:
    """A PointStamped."""
    header = {"stamp": time_fields(stamp_ns), "frame_id": position.frame_id}
    return {"header": header, "point": dict(zip("xyz", position[:3], strict=True))}
