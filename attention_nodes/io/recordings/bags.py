"""Reading cameras, with their CameraInfo, depth, poses and detections, from a ROS 2 or ROS 1 bag."""

from __future__ import annotations

import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.bags.layout import METADATA, bag_files, bag_name
from attention_nodes.io.recordings.bag_topics import POSE_TYPE, chosen_topics, first_images, tf_ranks
from attention_nodes.io.recordings.recorded_detections import BagDetections
from attention_nodes.io.recordings.recording import DEFAULT_FPS, BagTopics, RecordedFrame, Recording
from attention_nodes.io.ros_messages.images import decode_image, normalised, stamp_ns
from attention_nodes.io.ros_messages.one_camera import OneCamera
from attention_nodes.io.ros_messages.poses import LATEST_NS, REWIND_NS, Transforms
from attention_nodes.io.ros_messages.synchroniser import Synchroniser

if TYPE_CHECKING:
    from attention_nodes.io.bags.bag import Bag

_CHECK_NS = 50_000_000  # how often a frame that waits for its depth, pose or CameraInfo looks for them
_MOST_WAITING_BYTES = 512 * 2**20
_KEPT_NS = LATEST_NS + 2 * REWIND_NS  # of depth and poses, which may be read so long before their image is searched


def is_bag(path: Path) -> bool:
    return bool(bag_files(path)) or (path / METADATA).is_file()


def is_one_bag(folder: Path) -> bool:
    """And not several, each in a file."""
    return len({bag_name(file.name) for file in bag_files(folder)}) == 1


@contextmanager
def open_bag(path: Path, wanted: Sequence[BagTopics], names: Mapping[int, str]) -> Iterator[Recording]:
    """Its frames end in an error if it is damaged, after all that are whole."""
    try:
        from attention_nodes.io.bags.bag import Bag  # here, since apt has no package of mcap
    except ImportError as error:
        raise AttentionError("reading a bag needs `pip install mcap rosbags`") from error
    with tempfile.TemporaryDirectory() as scratch:
        bag = Bag(path, Path(scratch))
        try:
            cameras, warnings = _cameras(bag, wanted, names)
        except AttentionError as error:
            if damage := bag.damage():  # what is asked for may have been in the part that is lost
                raise AttentionError(f"{error}. Also, {damage}" if bag.counts else damage) from None
            raise
        count, seconds = sum(bag.counts[one.topics.image] for one in cameras), (bag.end_ns - bag.start_ns) / 1e9
        detectors = [one.detector for one in cameras if one.detector]
        yield Recording(
            _frames(bag, cameras),
            count,
            (count - 1) / seconds if count > 1 and seconds > 1e-3 else DEFAULT_FPS,
            warnings=[*bag.warnings, *warnings],
            topics=cameras[0].topics,
            pose_topics=bag.of_type(POSE_TYPE),
            labels=[*dict.fromkeys(label for one in detectors for label in one.labels)],
            later_warnings=lambda: [*filter(None, [bag.damage()]), *(x for one in detectors for x in one.warnings())],
        )


def _refused(objection: str) -> Array:
    raise AttentionError(objection)


class _BagCamera:
    def __init__(self, bag: Bag, topics: BagTopics) -> None:
        self._transforms, self._one_camera = Transforms(_KEPT_NS), OneCamera()
        self.synchroniser = synchroniser = Synchroniser(topics.fixed_frame, self._transforms.pose, _KEPT_NS)
        self.topics, self.count = topics, 0
        self.frame_id = ""  # in place of the images' own
        self.detector: BagDetections | None = None
        self.takers: dict[str, Callable[[Any], None]] = {
            topics.depth_info: partial(synchroniser.set_depth_info, depth_topic=topics.depth),
            topics.camera_info: synchroniser.set_info,
            topics.depth: synchroniser.depths.add,
            topics.pose: synchroniser.poses.add,
        }
        self._tf_topics = tf_ranks(bag, topics.image) if topics.fixed_frame or topics.depth_info else {}
        for name, rank in self._tf_topics.items():
            self.takers[name] = partial(self._transforms.add, static=name.endswith("static"), rank=rank)

    def is_ready(self, header: Any, read: Counter[str], left: Counter[str]) -> bool:
        """Whether all that belongs to an image has been read, as far as the bag still has any."""
        topics, time, synchroniser = self.topics, stamp_ns(header.stamp), self.synchroniser
        lines = {topics.depth: synchroniser.depths, topics.pose: synchroniser.poses}
        if any(left[name] and not line.spans(time) for name, line in lines.items()):
            return False
        if any(left[name] and not read[name] for name in (topics.camera_info, topics.depth_info)):
            return False
        others = filter(None, [topics.fixed_frame * (not topics.pose), synchroniser.depth_frame])
        has_more_tf = any(left[name] for name in self._tf_topics)
        return not has_more_tf or all(self._transforms.has_reached(header.frame_id, one, time) for one in others)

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
            camera=partial(self.synchroniser.state, self.topics.image, header),
            detections=self.detector.of(taken_ns, recorded_ns) if self.detector else None,
            topic=self.topics.image * among_several,
        )


def _cameras(bag: Bag, wanted: Sequence[BagTopics], names: Mapping[int, str]) -> tuple[list[_BagCamera], list[str]]:
    """With warnings."""
    first, cameras, warnings = first_images(bag), dict[str, _BagCamera](), list[str]()
    for one in wanted:
        topics, notes = chosen_topics(bag, first, one)
        if topics.image in cameras:
            raise AttentionError(f"--topic names {topics.image} twice; name each camera once")
        cameras[topics.image] = _BagCamera(bag, topics)
        warnings += [f"{topics.image}: " * (len(wanted) > 1) + note for note in notes]
    frame_ids = [first[image].header.frame_id for image in cameras]
    for (image, camera), frame_id in zip(cameras.items(), frame_ids, strict=True):
        is_shared = sum(one.topics.detector == camera.topics.detector for one in cameras.values()) > 1
        if topic := camera.topics.detector:
            camera.detector = BagDetections(bag, topic, names, frame_id if is_shared else None)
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


class _Waiting(NamedTuple):
    frame: RecordedFrame
    camera: _BagCamera
    header: Any
    bytes_before: int  # of all that had been read


def _is_after(time_ns: int, one: _Waiting) -> bool:
    return one.frame.stamp_ns > time_ns


def _frames(bag: Bag, cameras: Sequence[_BagCamera]) -> Iterator[RecordedFrame]:
    """In the order of recording. A frame is held back until what has its stamp has been read, if that came late."""
    waiting, read, left = deque[_Waiting](), Counter[str](), bag.counts.copy()
    first_ns, checked_ns, total_bytes, last_stamps = None, 0, 0, dict[tuple[str, str], int]()
    images = [one.topics.image for one in cameras]

    def is_due(one: _Waiting, now_ns: int) -> bool:
        is_overdue = now_ns - one.frame.recorded_ns > LATEST_NS or total_bytes - one.bytes_before > _MOST_WAITING_BYTES
        return is_overdue or one.camera.is_ready(one.header, read, left)

    def released(is_time_for: Callable[[_Waiting], bool]) -> Iterator[RecordedFrame]:
        while waiting and is_time_for(waiting[0]):
            yield (one := waiting.popleft()).frame
            one.camera.synchroniser.keep_from(one.frame.stamp_ns)

    for record, message in bag.messages({*images, *(name for one in cameras for name in one.takers)}):
        name, now_ns = record.topic.name, record.recorded_ns
        if now_ns - checked_ns > _CHECK_NS:
            yield from released(partial(is_due, now_ns=(checked_ns := now_ns)))
        read[name], left[name] = read[name] + 1, left[name] - 1
        total_bytes += len(getattr(message, "data", ()))
        if hasattr(message, "header"):
            normalised(message, now_ns)
        for part in () if name in images or name.endswith("static") else getattr(message, "transforms", [message]):
            source, time = (name, getattr(part, "child_frame_id", "")), stamp_ns(part.header.stamp)
            if time < last_stamps.get(source, 0) - REWIND_NS:  # what came before is about to be dropped
                yield from released(partial(_is_after, time + REWIND_NS))
            last_stamps[source] = time
        for camera in cameras:
            if name == camera.topics.image:
                first_ns = now_ns if first_ns is None else first_ns
                frame = camera.frame(message, now_ns, (now_ns - first_ns) / 1e9, len(cameras) > 1)
                waiting.append(_Waiting(frame, camera, message.header, total_bytes))
            elif name in camera.takers:
                camera.takers[name](message)
    yield from (one.frame for one in waiting)
    if damage := bag.damage(images):
        raise AttentionError(damage)
