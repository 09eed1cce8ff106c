"""Between the library's values and rclpy messages."""

from __future__ import annotations

import array
import dataclasses
import functools
import importlib.util
import re
import sys
import types
import typing
from enum import EnumMeta
from typing import Any, TypeVar

import geometry_msgs.msg  # noqa: F401  `filled` looks its types up by name
import numpy as np
import task_attention.msg
from sensor_msgs.msg import Image

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position, Vector
from attention_nodes.core.places import FloorPlan, Place, Places, Viewpoint
from attention_nodes.core.results import Detection, Occasion, Recollection
from attention_nodes.core.task import Keyword, Region, checked_region
from attention_nodes.io.ros_messages.fields import PLAIN_EVIDENCE, fields_of, recollection_fields
from attention_nodes.io.ros_messages.images import stamp_ns
from attention_nodes.io.ros_messages.poses import xyz

_Value = TypeVar("_Value")
_field_types = functools.cache(typing.get_type_hints)


def optional_messages(package: str) -> Any:
    """Its message types, or None where it is not installed."""
    return importlib.import_module(f"{package}.msg") if importlib.util.find_spec(package) else None


def filled(message: Any, fields: dict[str, Any]) -> Any:
    """An optional part is a sequence of at most one."""
    for name, value in fields.items():
        if value is None or (isinstance(value, dict) and isinstance(getattr(message, name), list)):
            value = [value] if value else []
        if isinstance(value, dict):
            filled(getattr(message, name), value)
            continue
        if isinstance(value, bytes):
            value = array.array("B", value)  # anything else is checked byte by byte
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            package, item_type = re.findall(r"\w+", message.get_fields_and_field_types()[name])[1:3]
            value = [filled(getattr(sys.modules[f"{package}.msg"], item_type)(), item) for item in value]
        setattr(message, name, value)
    return message


def to_message(message_type: Any, value: object) -> Any:
    return filled(message_type(), fields_of(value))


def from_message(value_type: type[_Value], message: Any) -> _Value:
    return typing.cast("_Value", _restored(value_type, message))


def _restored(value_type: Any, message: Any) -> Any:
    if value_type in (bool, int, float, str, bytes):
        return value_type(message)
    if isinstance(value_type, EnumMeta):
        members: list[Any] = list(value_type)
        if message >= len(members):
            raise AttentionError(f"{message} is no {value_type.__name__.lower()}; use one of the message's constants")
        return members[message]
    if value_type == Array:
        return np.frombuffer(message.data, message.dtype).reshape(message.shape)
    if value_type is Box:
        return Box(message.x, message.y, message.width, message.height)
    if value_type is Position:
        return Position(*xyz(message.point), message.header.frame_id)
    if typing.get_origin(value_type) is types.UnionType:
        return _restored(typing.get_args(value_type)[0], message[0]) if message else None
    if typing.get_origin(value_type) is tuple:
        return tuple(_restored(typing.get_args(value_type)[0], item) for item in message)
    return value_type(
        **{name: _field(message, name, kind) for name, kind in _field_types(value_type).items() if name[0] != "_"}
    )


def _field(message: Any, name: str, kind: Any) -> Any:
    if name == "last_seen_ns":
        return stamp_ns(message.last_seen)
    if name == "instance" and kind is not str:
        return getattr(message, name, "") or None
    if name == "bearing":
        return Vector(*xyz(message.bearing)) if message.has_bearing else None
    if name == "linear_velocity":
        return Vector(*xyz(message.linear_velocity)) if message.has_position else None
    if name == "position":
        return _restored(Position, message.position) if getattr(message, "has_position", True) else None
    return _restored(kind, getattr(message, name))


def image_message(image: Array, header: Any) -> Any:
    """BGR or grey uint8, or a float32 map. The header is a message or its fields."""
    encoding = "32FC1" if image.dtype == np.float32 else "bgr8" if image.ndim == 3 else "mono8"
    size = {"height": image.shape[0], "width": image.shape[1], "step": image[0].nbytes}
    return filled(Image(), {"header": header, **size, "encoding": encoding, "data": image.tobytes()})


def recollection_message(one: Recollection) -> Any:
    return filled(task_attention.msg.Recollection(), recollection_fields(one))


def recollection_of(message: Any) -> Recollection:
    box, turn = message.cuboid, message.cuboid.centre.orientation
    cuboid = Cuboid.of([*xyz(box.centre.position), *xyz(turn), turn.w, *xyz(box.size)], box.header.frame_id)
    return Recollection(
        **vars(dataclasses.replace(from_message(Detection, message.detection), instance=message.instance or None)),
        **{name: getattr(message, name) for name in PLAIN_EVIDENCE},
        first_seen_ns=stamp_ns(message.first_seen),
        cuboid=cuboid if message.has_cuboid else None,
        seen_from=from_message(Position, message.seen_from) if message.has_seen_from else None,
        thumbnail_jpeg=bytes(message.thumbnail.data),
        history=tuple(Occasion(stamp_ns(one.header.stamp), from_message(Position, one)) for one in message.history),
    )


def plan_message(plan: FloorPlan) -> Any:
    fields = {"origin": np.array(plan.origin), "cells": image_message(plan.cells, {"frame_id": plan.frame_id})}
    return filled(task_attention.msg.FloorPlan(), fields_of(plan) | fields)


def places_of(reply: Any) -> Places:
    own, plan = reply.plan, None
    if own.frame_id:
        cells = np.frombuffer(own.cells.data, np.uint8).reshape(own.cells.height, own.cells.width)
        cameras = tuple(from_message(Viewpoint, one) for one in own.cameras)
        plan = FloorPlan(own.frame_id, (float(own.origin[0]), float(own.origin[1])), own.cell_size, cells, cameras)
    return Places((from_message(Place, one) for one in reply.places), reply.message, plan)


def task_of(request: Any) -> tuple[list[Keyword], Region]:
    keywords = [from_message(Keyword, keyword) for keyword in request.keywords]
    return keywords, checked_region(from_message(Region, request.region))
