"""Reading cameras, with their CameraInfo, depth, poses and detections, from a ROS 2 or ROS 1 bag."""

from __future__ import annotations

import importlib
import re
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.pictures import visible_in
from attention_nodes.io.recordings.bag_topics import chosen_topics, first_images, of_type, tf_ranks
from attention_nodes.io.recordings.recorded_detections import BagDetections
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
def open_bag(path: Path, wanted: Sequence[BagTopics], names: Mapping[int, str]) -> Iterator[Recording]:
    indexed = (path / "metadata.yaml").exists()
    with ExitStack() as stack:
        with _as_damage(path):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            files = [path] if indexed else [_unpacked(file, folder) for file in _storage(path)]
            # Bags from before Iron carry no type definitions.
            reader = stack.enter_context(AnyReader(files, default_typestore=get_typestore(Stores.ROS2_JAZZY)))
            cameras, warnings = _cameras(path, reader, wanted, names)
        count, seconds = sum(one.listed for one in cameras), reader.duration / 1e9
        fps = (count - 1) / seconds if count > 1 and seconds > 1e-3 else DEFAULT_FPS
        if path.is_dir() and not indexed:
            warnings.append(
                f"{path} has no metadata.yaml, so its recording may have been cut off; `ros2 bag reindex` writes one"
            )
        detectors = [one.detector for one in cameras if one.detector]
        yield Recording(
            _frames(path, reader, cameras),
            count,
            fps,
            warnings=warnings,
            topics=cameras[0].topics,
            pose_topics=of_type(reader, "geometry_msgs/msg/PoseStamped"),
            labels=[*dict.fromkeys(label for one in detectors for label in one.labels)],
            later_warnings=lambda: [warning for one in detectors for warning in one.warnings()],
        )


def _refused(objection: str) -> Array:
    raise AttentionError(objection)


class _BagCamera:
    def __init__(self, path: Path, reader: AnyReader, topics: BagTopics) -> None:
        transforms, self._one_camera = Transforms(), OneCamera()
        self._synchroniser = synchroniser = Synchroniser(topics.fixed_frame, transforms.pose)
        self.topics, self.listed, self.count = topics, reader.topics[topics.image].msgcount, 0
        self.frame_id = ""  # in place of the images' own
        self.detector: BagDetections | None = None
        self.takers: dict[str, Callable[[Any], None]] = {
            topics.depth_info: partial(synchroniser.set_depth_info, depth_topic=topics.depth),
            topics.camera_info: synchroniser.set_info,
            topics.depth: synchroniser.depths.add,
            topics.pose: synchroniser.poses.add,
        }
        for name, rank in (
            tf_ranks(path, reader, topics.image).items() if topics.fixed_frame or topics.depth_info else ()
        ):
            self.takers[name] = partial(transforms.add, static=name.endswith("static"), rank=rank)

    def frame(self, message: Any, recorded_ns: int, time_s: float, among_several: bool) -> RecordedFrame:
        header, taken_ns, self.count = message.header, stamp_ns(message.header.stamp), self.count + 1
        objection = self._one_camera.objection(header.frame_id, recorded_ns / 1e9)
        return RecordedFrame(
            taken_ns,
            recorded_ns,
            partial(_refused, objection) if objection else partial(decode_image, message),
            self.count - 1,
            time_s,
            self.frame_id or header.frame_id,
            camera=partial(self._synchroniser.state, self.topics.image, header),
            detections=self.detector.of(taken_ns, recorded_ns) if self.detector else None,
            topic=self.topics.image * among_several,
        )


def _cameras(
    path: Path, reader: AnyReader, wanted: Sequence[BagTopics], names: Mapping[int, str]
) -> tuple[list[_BagCamera], list[str]]:
    """With warnings."""
    first, cameras, warnings = first_images(reader), dict[str, _BagCamera](), list[str]()
    for one in wanted:
        topics, notes = chosen_topics(path, reader, first, one)
        if topics.image in cameras:
            raise AttentionError(f"--topic names {topics.image} twice; name each camera once")
        cameras[topics.image] = _BagCamera(path, reader, topics)
        warnings += [f"{topics.image}: " * (len(wanted) > 1) + note for note in notes]
    frame_ids = [first[image].header.frame_id for image in cameras]
    for (image, camera), frame_id in zip(cameras.items(), frame_ids, strict=True):
        is_shared = sum(one.topics.detector == camera.topics.detector for one in cameras.values()) > 1
        if topic := camera.topics.detector:
            camera.detector = BagDetections(reader, topic, names, frame_id if is_shared else None)
        if len(cameras) > 1 and (frame_ids.count(frame_id) > 1 or not frame_id):
            camera.frame_id = image.strip("/")
            warnings.append(f"{image} has no frame id of its own ({frame_id!r}), so it is called {camera.frame_id!r}")
            if topic and is_shared:
                raise AttentionError(
                    f"{topic} cannot tell cameras apart that share a frame id; give each its own --detector"
                )
            if frame_id and camera.topics.fixed_frame and not camera.topics.pose:
                raise AttentionError(
                    f"TF cannot place two cameras that are both in {frame_id!r}; give each a --pose, or search one"
                )
    return [*cameras.values()], warnings


def _frames(path: Path, reader: AnyReader, cameras: Sequence[_BagCamera]) -> Iterator[RecordedFrame]:
    """In the order of recording, as the live system met them."""
    waiting, first_ns = deque[RecordedFrame](), None
    topics = {name for one in cameras for name in (one.topics.image, *one.takers)}
    try:
        with _as_damage(path):
            for connection, recorded_ns, content in reader.messages(
                [one for one in reader.connections if one.topic in topics]
            ):
                while waiting and waiting[0].recorded_ns + _LOOK_AHEAD_NS < recorded_ns:
                    yield waiting.popleft()
                message: Any = reader.deserialize(content, connection.msgtype)
                if hasattr(message, "header"):
                    normalised(message, connection.topic, recorded_ns)
                for camera in cameras:
                    if connection.topic == camera.topics.image:
                        first_ns = recorded_ns if first_ns is None else first_ns
                        time_s = (recorded_ns - first_ns) / 1e9
                        waiting.append(camera.frame(message, recorded_ns, time_s, len(cameras) > 1))
                    elif connection.topic in camera.takers:
                        camera.takers[connection.topic](message)
    except AttentionError:
        yield from waiting
        raise
    yield from waiting
    if short := next((one for one in cameras if one.count < one.listed), None):
        raise _damaged(path, f"it holds {short.count} of the {short.listed} images that it lists")
