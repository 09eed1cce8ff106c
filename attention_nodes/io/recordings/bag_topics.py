"""Which of a bag's topics are the camera, and which of the others belong to it."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import networkx as nx
from rosbags.highlevel import AnyReader

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.ros_messages.camera_info import camera_info_beside
from attention_nodes.io.ros_messages.detections import DETECTION_TYPES
from attention_nodes.io.ros_messages.images import is_depth, lost_colour, normalised
from attention_nodes.io.ros_messages.synchroniser import is_registered

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_TF_PEEK_NS = 2_000_000_000  # a sensor's link is static, or comes several times a second
_NO_DEPTH = re.compile("confidence|disparity|amplitude|variance|noise|mask|segment|label", re.IGNORECASE)


def without_transport(topic: str) -> str:
    return re.sub("/compressed(Depth)?$", "", topic)


def of_type(reader: AnyReader, *types: str) -> list[str]:
    return [name for name, info in reader.topics.items() if info.msgtype in types and info.msgcount]


def first_images(reader: AnyReader) -> dict[str, Any]:
    first: dict[str, Any] = {}
    for name in of_type(reader, *_IMAGE_TYPES):
        for connection, recorded_ns, content in reader.messages(reader.topics[name].connections):
            first[name] = normalised(reader.deserialize(content, connection.msgtype), name, recorded_ns)
            break
    return first


def chosen_topics(
    path: Path, reader: AnyReader, first: dict[str, Any], wanted: BagTopics
) -> tuple[BagTopics, list[str]]:
    """With warnings. `first` has each image topic's first message."""

    def named(name: str, among: list[str], what: str, option: str) -> str:
        by_bare_name = {one.strip("/"): one for one in among}
        for suffix in ("", "/compressed", "/compressedDepth"):
            if name.strip("/") + suffix in by_bare_name:
                return by_bare_name[name.strip("/") + suffix]
        remedy = f"give {option} one of: {', '.join(among)}" if among else f"it has none at all, so leave {option} out"
        raise AttentionError(f"the bag {path} has no {what} on {name}; {remedy}")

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
    depth_info = wanted.depth_info and named(wanted.depth_info, infos, "CameraInfo", "--depth-info")

    def is_aligned(name: str) -> bool:
        return is_registered(first[name].header, first[image].header)

    def info_of(name: str) -> str:
        beside = camera_info_beside(name)
        return "" if is_aligned(name) else depth_info or beside * (beside in infos and beside != info)

    def lack(name: str) -> str:
        if not info:
            return f"there is no {camera_info_beside(image)}; give --camera-info"
        if is_aligned(name):
            return ""
        if not info_of(name):
            return "it is not registered to the image, and has no CameraInfo of its own beside it; give --depth-info"
        own, other = (first[one].header.frame_id for one in (name, image))
        if not _are_joined(path, reader, image, own, other):
            return f"it is not registered to the image, and TF does not join {own!r} to {other!r}; record /tf_static"
        return ""

    if not depth and (depths := [name for name in first if is_depth(first[name])]):
        twins = [name for name in cameras if is_aligned(name)]  # their frame id does not tell whose a depth is
        aligned = [name for name in depths if is_aligned(name) and _is_nearest(name, image, twins)]
        any_kind = [name for name in depths if _is_nearest(name, image, cameras)]
        own = _own_depths(image, cameras, aligned) or _own_depths(image, cameras, any_kind)
        if len(own) != 1:
            doubt = "which is this camera's is not clear" if own else "none seems to be this camera's"
            warnings.append(f"no depth is used: of {', '.join(own or depths)}, {doubt}; choose one with --depth")
        elif cause := lack(own[0]):
            warnings.append(f"{own[0]} is not used, as {cause}")
        else:
            depth = own[0]
    pose = wanted.pose and named(wanted.pose, poses, "PoseStamped", "--pose")
    detector = wanted.detector and named(wanted.detector, of_type(reader, *DETECTION_TYPES), "detections", "--detector")
    chosen = BagTopics(image, info, depth, pose, wanted.fixed_frame, depth and info_of(depth), detector)
    return chosen, list(filter(None, warnings))


def _are_joined(path: Path, reader: AnyReader, image: str, frame: str, other: str) -> bool:
    links = nx.empty_graph([frame, other])
    with suppress(AttentionError):  # TF that is another robot's joins nothing
        for name in tf_ranks(path, reader, image):
            stop = None if name.endswith("static") else reader.start_time + _TF_PEEK_NS
            for connection, _, content in reader.messages(reader.topics[name].connections, stop=stop):
                message: Any = reader.deserialize(content, connection.msgtype)
                for one in message.transforms:
                    links.add_edge(one.header.frame_id.lstrip("/"), one.child_frame_id.lstrip("/"))
    return bool(nx.has_path(links, frame, other))


def tf_ranks(path: Path, reader: AnyReader, image: str) -> dict[str, int]:
    """The TF topics in the camera's namespace or above it, the nearer the higher; or else the only ones there are."""
    spaces = {name: _parts(name)[:-1] for name in of_type(reader, "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")}
    own = {name: len(space) for name, space in spaces.items() if _parts(image)[: len(space)] == space}
    if not own and len({tuple(space) for space in spaces.values()}) > 1:
        raise AttentionError(f"the bag {path} has several robots' TF ({', '.join(spaces)}), and {image} is under none")
    return own or dict.fromkeys(spaces, 0)


def _parts(topic: str) -> list[str]:
    return without_transport(topic).strip("/").split("/")


def _shared(a: str, b: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, _parts(a), _parts(b)))))


def _is_nearest(depth: str, image: str, cameras: list[str]) -> bool:
    return all(_shared(depth, image) >= _shared(depth, camera) for camera in cameras)


def _own_depths(image: str, cameras: list[str], depths: list[str]) -> list[str]:
    """Those whose names are nearest to the image's, each under one transport."""

    def is_another_robots(name: str) -> bool:
        own, other = _parts(image), _parts(name)
        twin = own[0] != other[0] and own[1:2] == other[1:2] and min(len(own), len(other)) > 2
        return twin or any(
            _shared(name, camera) > _shared(name, image) for camera in cameras if not _shared(camera, image)
        )

    merits = {
        name: (_shared(name, image), "depth" in name.lower())
        for name in sorted(depths)
        if not _NO_DEPTH.search(name) and not is_another_robots(name)
    }
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    return [name for name in best if name == without_transport(name) or without_transport(name) not in best]
