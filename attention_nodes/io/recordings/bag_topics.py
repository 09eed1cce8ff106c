"""Which of a bag's topics are the camera, and which of the others belong to it."""

from __future__ import annotations

import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.ros_messages.camera_info import camera_info_beside
from attention_nodes.io.ros_messages.images import is_depth, lost_colour, normalised

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_NO_DEPTH = re.compile("confidence|disparity|amplitude|variance|noise|mask|segment|label", re.IGNORECASE)


def without_transport(topic: str) -> str:
    return re.sub("/compressed(Depth)?$", "", topic)


def of_type(reader: AnyReader, *types: str) -> list[str]:
    return [name for name, info in reader.topics.items() if info.msgtype in types and info.msgcount]


def chosen_topics(path: Path, reader: AnyReader, wanted: BagTopics) -> tuple[BagTopics, list[str]]:
    """With warnings."""

    def named(name: str, among: list[str], what: str, option: str) -> str:
        by_bare_name = {one.strip("/"): one for one in among}
        for suffix in ("", "/compressed", "/compressedDepth"):
            if name.strip("/") + suffix in by_bare_name:
                return by_bare_name[name.strip("/") + suffix]
        remedy = f"give {option} one of: {', '.join(among)}" if among else f"it has none at all, so leave {option} out"
        raise AttentionError(f"the bag {path} has no {what} on {name}; {remedy}")

    first: dict[str, Any] = {}
    for name in of_type(reader, *_IMAGE_TYPES):
        for connection, recorded_ns, content in reader.messages(reader.topics[name].connections):
            first[name] = normalised(reader.deserialize(content, connection.msgtype), name, recorded_ns)
            break
    depth = wanted.depth and named(wanted.depth, list(first), "images", "--depth")
    if not (cameras := [name for name in first if name != depth and not is_depth(first[name])]):
        raise AttentionError(
            f"the bag {path} has no {'colour or grey ' if first else ''}images; record a topic of type Image or "
            f"CompressedImage. Its topics are: {', '.join(reader.topics) or 'none'}"
        )
    if not wanted.image and len(cameras) > 1:
        raise AttentionError(f"the bag {path} has several image topics; pick one with --topic: {', '.join(cameras)}")
    image, infos = (
        named(wanted.image or cameras[0], cameras, "images", "--topic"),
        of_type(reader, "sensor_msgs/msg/CameraInfo"),
    )
    if wanted.camera_info:
        info = named(wanted.camera_info, infos, "CameraInfo", "--camera-info")
    else:
        info = camera_info_beside(image) if camera_info_beside(image) in infos else ""
    poses, warnings = of_type(reader, "geometry_msgs/msg/PoseStamped"), [lost_colour(first[image])]
    if not depth and (depths := [name for name in first if is_depth(first[name])]):
        if len(own := _own_depths(image, cameras, first)) == 1 and info:
            depth = own[0]
        elif len(own) == 1:
            warnings.append(f"{own[0]} is not used, as there is no {camera_info_beside(image)}; give --camera-info")
        else:
            doubt = "which is this camera's is not clear" if own else "none seems to be registered to this camera"
            warnings.append(f"no depth is used: of {', '.join(own or depths)}, {doubt}; choose one with --depth")
    pose = wanted.pose and named(wanted.pose, poses, "PoseStamped", "--pose")
    return BagTopics(image, info, depth, pose, wanted.fixed_frame), list(filter(None, warnings))


def tf_ranks(path: Path, reader: AnyReader, image: str) -> dict[str, int]:
    """The TF topics in the camera's namespace or above it, the nearer the higher; or else the only ones there are."""
    spaces = {name: _parts(name)[:-1] for name in of_type(reader, "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")}
    own = {name: len(space) for name, space in spaces.items() if _parts(image)[: len(space)] == space}
    if not own and len({tuple(space) for space in spaces.values()}) > 1:
        raise AttentionError(f"the bag {path} has several robots' TF ({', '.join(spaces)}), and {image} is under none")
    return own or dict.fromkeys(spaces, 0)


def _parts(topic: str) -> list[str]:
    return without_transport(topic).strip("/").split("/")


def _own_depths(image: str, cameras: list[str], first: dict[str, Any]) -> list[str]:
    """Those in the image's frame whose names are nearest to its own, each under one transport."""

    def shared(a: str, b: str) -> int:
        return len(list(takewhile(bool, map(str.__eq__, _parts(a), _parts(b)))))

    def is_another_robots(name: str) -> bool:
        own, other = _parts(image), _parts(name)
        twin = own[0] != other[0] and own[1:2] == other[1:2] and min(len(own), len(other)) > 2
        return twin or any(
            shared(name, camera) > shared(name, image) for camera in cameras if not shared(camera, image)
        )

    merits = {
        name: (shared(name, image), "depth" in name.lower())
        for name, message in sorted(first.items())
        if is_depth(message) and not _NO_DEPTH.search(name) and not is_another_robots(name)
        if message.header.frame_id in (first[image].header.frame_id, "")
    }
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    return [name for name in best if name == without_transport(name) or without_transport(name) not in best]
