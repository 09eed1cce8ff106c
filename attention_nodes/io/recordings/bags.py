"""Reading a camera, with its CameraInfo, depth and poses, from a ROS 2 or ROS 1 bag."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.pictures import in_counting_order
from attention_nodes.io.recordings.recording import DEFAULT_FPS, RecordedFrame, Recording
from attention_nodes.io.ros_messages.camera_info import camera_info_beside
from attention_nodes.io.ros_messages.images import decode_image, is_depth, stamp_ns, stamped
from attention_nodes.io.ros_messages.poses import RecordedTransforms
from attention_nodes.io.ros_messages.synchroniser import Synchroniser

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_REPAIRS = {
    ".mcap": "`mcap recover FILE -o NEW.mcap`",
    ".db3": "`sqlite3 FILE .recover | sqlite3 NEW.db3`",
    ".bag": "`rosbag reindex FILE`",
}
_LOOK_AHEAD_NS = 150_000_000  # an image's depth and pose may be recorded after it


@dataclass(frozen=True)
class BagTopics:
    """What is left empty is chosen where the bag leaves no doubt."""

    image: str = ""
    camera_info: str = ""
    depth: str = ""
    pose: str = ""
    fixed_frame: str = ""


def _storage(path: Path) -> list[Path]:
    files = sorted(path.iterdir(), key=in_counting_order) if path.is_dir() else [path]
    return [file for file in files if file.suffix in _REPAIRS and not (path.is_dir() and file.name.startswith("."))]


def is_bag(path: Path) -> bool:
    return bool(_storage(path)) or (path / "metadata.yaml").is_file()


def _damaged(path: Path, cause: str) -> AttentionError:
    repair = _REPAIRS[next((file.suffix for file in _storage(path)), ".mcap")]
    return AttentionError(
        f"the bag {path} is cut off or damaged ({cause}); copy it again, or save what is left with {repair} "
        "and name the mended file"
    )


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except AttentionError:
        raise
    except Exception as error:  # rosbags lets its storage libraries' own errors through
        raise _damaged(path, str(error).rstrip(".")) from error


@contextmanager
def open_bag(path: Path, wanted: BagTopics) -> Iterator[Recording]:
    unindexed = path.is_dir() and not (path / "metadata.yaml").exists()
    with ExitStack() as stack:
        with _as_damage(path):
            # Bags from before Iron carry no type definitions.
            types = get_typestore(Stores.ROS2_JAZZY)
            reader = stack.enter_context(AnyReader(_storage(path) if unindexed else [path], default_typestore=types))
            topics = _chosen(path, reader, wanted)
        count, seconds = reader.topics[topics.image].msgcount, reader.duration / 1e9
        fps = (count - 1) / seconds if count > 1 and seconds > 1e-3 else DEFAULT_FPS
        doubt = f"{path} has no metadata.yaml, so its recording may have been cut off; `ros2 bag reindex` writes one"
        yield Recording(_frames(path, reader, topics), count, fps, warning=doubt if unindexed else "")


def _chosen(path: Path, reader: AnyReader, wanted: BagTopics) -> BagTopics:
    def of_type(*types: str) -> list[str]:
        return [name for name, info in reader.topics.items() if info.msgtype in types and info.msgcount]

    def named(name: str, among: list[str], what: str, option: str) -> str:
        by_bare_name = {one.strip("/"): one for one in among}
        for suffix in ("", "/compressed", "/compressedDepth"):
            if name.strip("/") + suffix in by_bare_name:
                return by_bare_name[name.strip("/") + suffix]
        remedy = f"give {option} one of: {', '.join(among)}" if among else f"it has none at all, so leave {option} out"
        raise AttentionError(f"the bag {path} has no {what} on {name}; {remedy}")

    first: dict[str, Any] = {}
    for name in of_type(*_IMAGE_TYPES):
        for connection, _, content in reader.messages(reader.topics[name].connections):
            first[name] = reader.deserialize(content, connection.msgtype)
            break
    depth = wanted.depth and named(wanted.depth, list(first), "images", "--depth")
    if not (cameras := [name for name in first if name != depth and not is_depth(first[name])]):
        raise AttentionError(
            f"the bag {path} has no {'colour or grey ' if first else ''}images; record a topic of type Image or "
            f"CompressedImage. Its topics are: {', '.join(reader.topics) or 'none'}"
        )
    if not wanted.image and len(cameras) > 1:
        raise AttentionError(f"the bag {path} has several image topics; pick one with --topic: {', '.join(cameras)}")
    image = named(wanted.image or cameras[0], cameras, "images", "--topic")
    infos = of_type("sensor_msgs/msg/CameraInfo")
    if wanted.camera_info:
        info = named(wanted.camera_info, infos, "CameraInfo", "--camera-info")
    else:
        info = camera_info_beside(image) if camera_info_beside(image) in infos else ""
    registered = (
        name for name, one in first.items() if is_depth(one) and one.header.frame_id == first[image].header.frame_id
    )
    pose = wanted.pose and named(wanted.pose, of_type("geometry_msgs/msg/PoseStamped"), "PoseStamped", "--pose")
    return BagTopics(image, info, depth or (info and next(registered, "")), pose, wanted.fixed_frame)


def _frames(path: Path, reader: AnyReader, topics: BagTopics) -> Iterator[RecordedFrame]:
    transforms = RecordedTransforms()
    synchroniser, waiting, count = Synchroniser(topics.fixed_frame, transforms.pose), deque[RecordedFrame](), 0
    takers: dict[str, Callable[[Any], None]] = {
        topics.camera_info: synchroniser.set_info,
        topics.depth: synchroniser.depths.add,
        topics.pose: synchroniser.poses.add,
    }
    for name, info in reader.topics.items():
        if topics.fixed_frame and info.msgtype == "tf2_msgs/msg/TFMessage":
            takers[name] = partial(transforms.add, static=name.endswith("static"))
    connections = [one for one in reader.connections if one.topic == topics.image or one.topic in takers]
    try:
        with _as_damage(path):
            for connection, recorded_ns, content in reader.messages(connections):
                while waiting and waiting[0].recorded_ns + _LOOK_AHEAD_NS < recorded_ns:
                    yield waiting.popleft()
                message: Any = reader.deserialize(content, connection.msgtype)
                if hasattr(message, "header"):
                    stamped(message, recorded_ns)
                if connection.topic != topics.image:
                    takers[connection.topic](message)
                    continue
                header, count = message.header, count + 1
                load, state = partial(decode_image, message), partial(synchroniser.state, topics.image, header)
                waiting.append(RecordedFrame(stamp_ns(header.stamp), recorded_ns, load, header.frame_id, camera=state))
    except AttentionError:
        yield from waiting
        raise
    yield from waiting
    if count < (listed := reader.topics[topics.image].msgcount):
        raise _damaged(path, f"it holds {count} of the {listed} images that it lists")
