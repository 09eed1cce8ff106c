"""Reading a camera from a ROS 2 or ROS 1 bag."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.interfaces import TopicInfo
from rosbags.typesys import Stores, get_typestore

from attention_nodes.errors import AttentionError
from attention_nodes.io.image_messages import decode_image, stamp_ns
from attention_nodes.io.recording import DEFAULT_FPS, RecordedFrame, Recording

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_STORAGE_SUFFIXES = (".mcap", ".db3")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(file.suffix in _STORAGE_SUFFIXES or file.name == "metadata.yaml" for file in path.iterdir())
    return path.suffix in (".bag", *_STORAGE_SUFFIXES)


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rosbags lets its storage libraries' own errors through
        repair = "rosbag reindex" if path.suffix == ".bag" else "ros2 bag reindex"
        raise AttentionError(
            f"the bag {path} cannot be read to its end ({str(error).rstrip('.')}); copy it again, or try `{repair}`"
        ) from error


@contextmanager
def open_bag(path: Path, topic: str | None) -> Iterator[Recording]:
    with ExitStack() as stack:
        with _as_damage(path):
            # Bags from before Iron carry no type definitions.
            reader = stack.enter_context(AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)))
        camera = _camera(path, reader.topics, topic)
        seconds = reader.duration / 1e9
        fps = (camera.msgcount - 1) / seconds if camera.msgcount > 1 and seconds > 1e-3 else DEFAULT_FPS
        yield Recording(_frames(path, reader, camera), camera.msgcount, fps)


def _camera(path: Path, topics: dict[str, TopicInfo], wanted: str | None) -> TopicInfo:
    cameras = {name: info for name, info in topics.items() if info.msgtype in _IMAGE_TYPES and info.msgcount}
    if not cameras:
        raise AttentionError(
            f"the bag {path} has no images{f' on {wanted} or elsewhere' if wanted else ''}; "
            f"record a topic of type Image or CompressedImage. Its topics are: {', '.join(topics) or 'none'}"
        )
    if wanted is None:
        if len(cameras) == 1:
            return next(iter(cameras.values()))
        raise AttentionError(f"the bag {path} has several image topics; pick one with --topic: {', '.join(cameras)}")
    by_bare_name = {name.strip("/"): info for name, info in cameras.items()}
    if camera := by_bare_name.get(wanted.strip("/")) or by_bare_name.get(f"{wanted.strip('/')}/compressed"):
        return camera
    raise AttentionError(f"the bag {path} has no images on {wanted}; give --topic one of: {', '.join(cameras)}")


def _frames(path: Path, reader: AnyReader, camera: TopicInfo) -> Iterator[RecordedFrame]:
    with _as_damage(path):
        for connection, recorded_ns, content in reader.messages(camera.connections):
            message: Any = reader.deserialize(content, connection.msgtype)
            taken_ns = stamp_ns(message.header.stamp) or recorded_ns  # some publishers leave the stamp at zero
            yield RecordedFrame(taken_ns, recorded_ns, partial(decode_image, message), message.header.frame_id)
