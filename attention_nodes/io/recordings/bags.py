"""Reading a camera, with its CameraInfo, depth and poses, from a ROS 2 or ROS 1 bag."""

from __future__ import annotations

import importlib
import re
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.pictures import visible_in
from attention_nodes.io.recordings.bag_topics import chosen_topics, of_type, tf_ranks
from attention_nodes.io.recordings.recording import DEFAULT_FPS, BagTopics, RecordedFrame, Recording
from attention_nodes.io.ros_messages.images import decode_image, normalised, stamp_ns
from attention_nodes.io.ros_messages.one_camera import OneCamera
from attention_nodes.io.ros_messages.poses import Transforms
from attention_nodes.io.ros_messages.synchroniser import Synchroniser

_PACKED = ".zstd"
_REPAIRS = {
    ".mcap": "`mcap recover FILE -o NEW.mcap`",
    ".db3": "`sqlite3 FILE .recover | sqlite3 NEW.db3`",
    ".bag": "`rosbag reindex FILE`",
}
_LOOK_AHEAD_NS = 150_000_000  # an image's depth and pose may be recorded after it


def _kind(file: Path) -> str:
    return Path(file.name.removesuffix(_PACKED)).suffix


def _storage(path: Path) -> list[Path]:
    return [file for file in (visible_in(path) if path.is_dir() else [path]) if _kind(file) in _REPAIRS]


def is_bag(path: Path) -> bool:
    return bool(_storage(path)) or (path / "metadata.yaml").is_file()


def is_one_bag(folder: Path) -> bool:
    """And not several, each in a file. A recorder names the parts of one NAME_0, NAME_1 and so on."""
    names = {re.sub(r"_\d+(?=\.\w+$)", "", file.name.removesuffix(_PACKED)) for file in _storage(folder)}
    return len(names) == 1


def _damaged(path: Path, cause: str) -> AttentionError:
    repair = _REPAIRS[next((_kind(file) for file in _storage(path)), ".mcap")]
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


def _unpacked(file: Path, folder: Path) -> Path:
    """rosbags unpacks a whole file only by its metadata.yaml. The library is one that rosbags requires."""
    if file.suffix != _PACKED:
        return file
    zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    with zstd.open(file) as packed, (folder / file.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / file.stem


@contextmanager
def open_bag(path: Path, wanted: BagTopics) -> Iterator[Recording]:
    indexed = (path / "metadata.yaml").exists()
    with ExitStack() as stack:
        with _as_damage(path):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            files = [path] if indexed else [_unpacked(file, folder) for file in _storage(path)]
            # Bags from before Iron carry no type definitions.
            reader = stack.enter_context(AnyReader(files, default_typestore=get_typestore(Stores.ROS2_JAZZY)))
            topics, warnings = chosen_topics(path, reader, wanted)
        count, seconds = reader.topics[topics.image].msgcount, reader.duration / 1e9
        fps = (count - 1) / seconds if count > 1 and seconds > 1e-3 else DEFAULT_FPS
        if path.is_dir() and not indexed:
            warnings.append(
                f"{path} has no metadata.yaml, so its recording may have been cut off; `ros2 bag reindex` writes one"
            )
        poses = of_type(reader, "geometry_msgs/msg/PoseStamped")
        yield Recording(_frames(path, reader, topics), count, fps, warnings=warnings, topics=topics, pose_topics=poses)


def _refused(objection: str) -> Array:
    raise AttentionError(objection)


def _frames(path: Path, reader: AnyReader, topics: BagTopics) -> Iterator[RecordedFrame]:
    transforms, one_camera, first_ns = Transforms(), OneCamera(), 0
    synchroniser, waiting, count = Synchroniser(topics.fixed_frame, transforms.pose), deque[RecordedFrame](), 0
    takers: dict[str, Callable[[Any], None]] = {
        topics.camera_info: synchroniser.set_info,
        topics.depth: synchroniser.depths.add,
        topics.pose: synchroniser.poses.add,
    }
    for name, rank in tf_ranks(path, reader, topics.image).items() if topics.fixed_frame else ():
        takers[name] = partial(transforms.add, static=name.endswith("static"), rank=rank)
    connections = [one for one in reader.connections if one.topic == topics.image or one.topic in takers]
    try:
        with _as_damage(path):
            for connection, recorded_ns, content in reader.messages(connections):
                while waiting and waiting[0].recorded_ns + _LOOK_AHEAD_NS < recorded_ns:
                    yield waiting.popleft()
                message: Any = reader.deserialize(content, connection.msgtype)
                if hasattr(message, "header"):
                    normalised(message, connection.topic, recorded_ns)
                if connection.topic != topics.image:
                    takers[connection.topic](message)
                    continue
                header, count = message.header, count + 1
                load, state = partial(decode_image, message), partial(synchroniser.state, topics.image, header)
                if objection := one_camera.objection(header.frame_id, recorded_ns / 1e9):
                    load = partial(_refused, objection)
                first_ns = recorded_ns if count == 1 else first_ns
                when = count - 1, (recorded_ns - first_ns) / 1e9
                waiting.append(
                    RecordedFrame(stamp_ns(header.stamp), recorded_ns, load, *when, header.frame_id, camera=state)
                )
    except AttentionError:
        yield from waiting
        raise
    yield from waiting
    if count < (listed := reader.topics[topics.image].msgcount):
        raise _damaged(path, f"it holds {count} of the {listed} images that it lists")
