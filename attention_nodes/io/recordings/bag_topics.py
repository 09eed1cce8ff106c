"""Which of a bag's topics are the camera, and which of the others belong to it."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import networkx as nx

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.ros_messages.camera_info import camera_info_beside, camera_info_topics
from attention_nodes.io.ros_messages.detections import DETECTION_TYPES
from attention_nodes.io.ros_messages.images import doubt_about_picture, is_depth, is_grey, is_surely_depth, normalised
from attention_nodes.io.ros_messages.poses import LATEST_NS
from attention_nodes.io.ros_messages.synchroniser import is_registered

if TYPE_CHECKING:
    from attention_nodes.io.bags.bag import Bag

POSE_TYPE, _INFO_TYPE = "geometry_msgs/msg/PoseStamped", "sensor_msgs/msg/CameraInfo"
_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_TF_PEEK_NS = 2 * LATEST_NS  # a sensor's link is static, or comes several times a second
_NO_DEPTH = re.compile("confidence|disparity|amplitude|variance|noise|mask|segment|label", re.IGNORECASE)


def without_transport(topic: str) -> str:
    return re.sub("/compressed(Depth)?$", "", topic)


def first_images(bag: Bag) -> dict[str, Any]:
    return _first_messages(bag, bag.of_type(*_IMAGE_TYPES))


def _first_messages(bag: Bag, names: list[str]) -> dict[str, Any]:
    firsts = ((name, first) for name in names if (first := next(bag.messages([name]), None)))
    return {name: normalised(message, record.recorded_ns) for name, (record, message) in firsts}


def chosen_topics(bag: Bag, first: dict[str, Any], wanted: BagTopics) -> tuple[BagTopics, list[str]]:
    """With warnings. `first` has each image topic's first message. Names are guessed from only where none is given."""

    def named(name: str, among: list[str], what: str, option: str) -> str:
        by_bare_name = {one.strip("/"): one for one in among}
        for suffix in ("", "/compressed", "/compressedDepth"):
            if name.strip("/") + suffix in by_bare_name:
                return by_bare_name[name.strip("/") + suffix]
        remedy = f"give {option} one of: {', '.join(among)}" if among else f"it has none at all, so leave {option} out"
        if foreign := [_described(bag, one) for one in bag.foreign if one.strip("/") == name.strip("/")]:
            raise AttentionError(f"in the bag {bag.path}, {foreign[0]} is no ROS message; {remedy}")
        raise AttentionError(f"the bag {bag.path} has no {what} on {name}; {remedy}")

    depth = wanted.depth and named(wanted.depth, list(first), "images", "--depth")
    possible = [name for name in first if name != depth and not is_surely_depth(first[name])]
    cameras = [name for name in possible if not is_depth(first[name], name)]
    cameras = cameras or [name for name in possible if "depth" not in name.lower()]
    if not possible or not (wanted.image or cameras):
        remedy = f"if one of {', '.join(possible)} is a picture and not depth, name it with --topic"
        raise AttentionError(
            f"the bag {bag.path} has no {'colour or grey ' if first else ''}images; "
            f"{remedy if possible else 'record a ROS topic of type Image or CompressedImage'}. "
            f"Its topics are: {', '.join(_described(bag, one) for one in (*bag.types, *bag.foreign)) or 'none'}"
        )
    if not wanted.image and len(cameras) > 1:
        raise AttentionError(
            f"the bag {bag.path} has several image topics; pick one with --topic: {', '.join(cameras)}"
        )
    image, infos = named(wanted.image or cameras[0], possible, "images", "--topic"), bag.of_type(_INFO_TYPE)
    cameras = [*dict.fromkeys([*cameras, image])]

    def own_info(name: str) -> str:
        """By its name, or else as the only one in its frame."""
        if usual := [one for one in camera_info_topics(name) if one in infos]:
            return usual[0]
        frame_id = first[name].header.frame_id
        taken = {camera_info_beside(one) for one in first if first[one].header.frame_id != frame_id or one in cameras}
        free = _first_messages(bag, [one for one in infos if one not in taken])
        alike = [one for one in free if frame_id and free[one].header.frame_id == frame_id]
        is_alone = sum(first[one].header.frame_id == frame_id for one in {*cameras, name}) == 1
        return alike[0] if len(alike) == 1 and is_alone else ""

    info = named(wanted.camera_info, infos, "CameraInfo", "--camera-info") if wanted.camera_info else own_info(image)
    poses, warnings = bag.of_type(POSE_TYPE), [doubt_about_picture(first[image], image)]
    depth_info = wanted.depth_info and named(wanted.depth_info, infos, "CameraInfo", "--depth-info")

    def is_aligned(name: str) -> bool:
        return is_registered(first[name].header, first[image].header)

    def info_of(name: str) -> str:
        return depth_info or (own := own_info(name)) * (own != info)

    def lack(name: str) -> str:
        if not info:
            return f"there is no {camera_info_beside(image)}; give --camera-info"
        if is_aligned(name):
            return ""
        if not info_of(name):
            return "it is not registered to the image, and has no CameraInfo of its own beside it; give --depth-info"
        own, other = (first[one].header.frame_id for one in (name, image))
        if not _are_joined(bag, image, own, other):
            return f"it is not registered to the image, and TF does not join {own!r} to {other!r}; record /tf_static"
        return ""

    if not depth and (depths := [name for name in first if name != image and is_depth(first[name], name)]):
        twins = [name for name in cameras if is_aligned(name)]  # their frame id does not tell whose a depth is
        aligned = [name for name in depths if is_aligned(name) and _is_nearest(name, image, twins)]
        any_kind = [
            name for name in depths if _is_nearest(name, image, cameras) and not _has_rival(name, image, cameras, first)
        ]
        own = _own_depths(image, cameras, aligned) or _own_depths(image, cameras, any_kind)
        if len(own) != 1:
            doubt = "which is this camera's is not clear" if own else "none seems to be this camera's"
            warnings.append(f"no depth is used: of {', '.join(own or depths)}, {doubt}; choose one with --depth")
        elif cause := lack(own[0]):
            warnings.append(f"{own[0]} is not used, as {cause}")
        else:
            depth = own[0]
    pose = wanted.pose and named(wanted.pose, poses, "PoseStamped", "--pose")
    detector = wanted.detector and named(wanted.detector, bag.of_type(*DETECTION_TYPES), "detections", "--detector")
    chosen = BagTopics(image, info, depth, pose, wanted.fixed_frame, depth and info_of(depth), detector)
    return chosen, list(filter(None, warnings))


def _described(bag: Bag, name: str) -> str:
    if (topic := bag.foreign.get(name)) is None:
        return f"{name} ({bag.types[name]})"
    return f"{name} ({topic.type or 'no type'}, encoded as {topic.encoding})"


def _are_joined(bag: Bag, image: str, frame: str, other: str) -> bool:
    links = nx.empty_graph([frame, other])
    with suppress(AttentionError):  # TF that is another robot's joins nothing
        for name in sorted(tf_ranks(bag, image), key=lambda one: not one.endswith("static")):
            for record, message in bag.messages([name]):
                if not name.endswith("static") and record.recorded_ns > bag.start_ns + _TF_PEEK_NS:
                    break
                for one in message.transforms:
                    links.add_edge(one.header.frame_id.lstrip("/"), one.child_frame_id.lstrip("/"))
                if nx.has_path(links, frame, other):
                    return True
    return False


def tf_ranks(bag: Bag, image: str) -> dict[str, int]:
    """The TF topics in the camera's namespace or above it, the nearer the higher; or else the only ones there are."""
    spaces = {name: _parts(name)[:-1] for name in bag.of_type("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")}
    own = {name: len(space) for name, space in spaces.items() if _parts(image)[: len(space)] == space}
    if not own and len({tuple(space) for space in spaces.values()}) > 1:
        raise AttentionError(
            f"the bag {bag.path} has several robots' TF ({', '.join(spaces)}), and {image} is under none"
        )
    return own or dict.fromkeys(spaces, 0)


def _parts(topic: str) -> list[str]:
    return without_transport(topic).strip("/").split("/")


def _shared(a: str, b: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, _parts(a), _parts(b)))))


def _likeness(name: str, other: str) -> int:
    """How many words they begin with in common."""
    words, others = (re.findall("[^_/]+", one) for one in (name, other))
    return len(list(takewhile(bool, map(str.__eq__, words, others))))


def _has_rival(depth: str, image: str, cameras: list[str], first: dict[str, Any]) -> bool:
    """Whether it could as well be another camera's, by the words of their topics and frames."""

    def nearness(camera: str) -> tuple[int, int]:
        frames = _likeness(first[depth].header.frame_id, first[camera].header.frame_id)
        return _shared(depth, camera), _likeness(depth, camera) + frames

    others = [one for one in cameras if not is_registered(first[one].header, first[image].header)]
    if _likeness(first[depth].header.frame_id, first[image].header.frame_id) and not is_grey(first[image]):
        others = [one for one in others if not is_grey(first[one])]  # the stereo pair of the same sensor
    return any(nearness(one) >= nearness(image) for one in others)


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
