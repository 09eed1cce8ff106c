"""Turning a bag's bytes into messages. Only the types of the topics that are used are ever parsed."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.share import SHARE
from attention_nodes.io.bags.bag_file import Topic

STORES = {"cdr": Stores.ROS2_JAZZY, "ros1": Stores.ROS1_NOETIC}  # by the encoding of the messages
# The fields of vision_msgs 4, for bags from before Iron, which carry no definitions.
_VISION = {
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\nstring id",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "Point2D": "float64 x\nfloat64 y",
}


@cache
def known_types() -> Typestore:
    """ROS 2's own, those of our results, and vision_msgs' boxes."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for name in ("Box", "Fixation", "Fixations", "Detection", "Detections"):
        types.register(get_types_from_msg((SHARE / "msg" / f"{name}.msg").read_text(), f"task_attention/msg/{name}"))
    for name, text in _VISION.items():
        types.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    return types


@cache
def decoder_of(topic: Topic) -> Callable[[bytes], Any]:
    types = _types_of(topic)
    if topic.type not in types.fielddefs:
        raise AttentionError(
            f"the bag does not define {topic.type}, the type of {topic.name}; add the definition by converting it "
            "with `ros2 bag convert` to MCAP, where that type is installed"
        )
    return partial(types.deserialize_ros1 if topic.encoding == "ros1" else types.deserialize_cdr, typename=topic.type)


def _types_of(topic: Topic) -> Typestore:
    """The standard types have not changed between distributions, so a writer's spelling of them does not matter."""
    if topic.type in (standard := _standard(topic.encoding)).fielddefs or not topic.definition.strip():
        return known_types() if topic.encoding == "cdr" else standard
    try:
        if topic.is_idl:
            parts = filter(str.strip, re.split(r"^={80}\nIDL: .*\n", topic.definition, flags=re.MULTILINE))
            own = {name: fields for part in parts for name, fields in get_types_from_idl(part).items()}
        else:
            own = get_types_from_msg(topic.definition, topic.type)
        (types := get_typestore(Stores.EMPTY)).register({**standard.fielddefs, **own})
    except TypesysError as error:
        raise AttentionError(f"the bag's definition of {topic.type}, for {topic.name}, cannot be parsed") from error
    return types


@cache
def _standard(encoding: str) -> Typestore:
    return get_typestore(STORES[encoding])
