"""Pose and Transform messages as matrices, at any stamp."""

from __future__ import annotations

import math
from bisect import bisect_right, insort
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.ros_messages.images import stamp_ns

SAME_TIME_NS = 40_000_000
LATEST_NS = 5_000_000_000  # that a message is taken to come after its image. Beyond that, it has another clock.
_WIDEST_GAP_NS = 500_000_000
REWIND_NS = 500_000_000  # a smaller step back is a message out of order
# A localiser's correction, such as map to odom, comes seldom and changes little. So it is held until the next.
_SLOW_NS, _LONGEST_HOLD_NS = 250_000_000, 10_000_000_000
_SMALL_CHANGE = 0.1  # metres, or radians
_MOST_POSES = 2000
_MOST_KEPT = 50  # times the usual count, which bounds stamps that stand still


def xyz(vector: Any) -> tuple[float, float, float]:
    return float(vector.x), float(vector.y), float(vector.z)


def _parts(message: Any) -> tuple[Any, Any]:
    return (
        (message.position, message.orientation)
        if hasattr(message, "position")
        else (message.translation, message.rotation)
    )


def _is_pose(message: Any) -> bool:
    shift, turn = _parts(message)
    return math.isfinite(sum(xyz(shift))) and 1e-6 < math.hypot(*xyz(turn), turn.w) < math.inf


def pose_matrix(message: Any) -> Array:
    """From a Pose or a Transform."""
    if not _is_pose(message):
        raise AttentionError("the camera's pose is not finite, or its quaternion is zero; correct its publisher")
    shift, turn = _parts(message)
    quaternion = np.array([*xyz(turn), turn.w])
    *axis, w = quaternion / np.linalg.norm(quaternion)
    cross, matrix = np.cross(np.eye(3), axis), np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = xyz(shift)
    return matrix


class Timeline:
    """The last messages of a topic. One thread may add while another reads."""

    def __init__(self, most: int = _MOST_POSES, kept_ns: int = 0) -> None:
        """It keeps more than `most` where they are not yet `kept_ns` old."""
        self._most, self._kept_ns, self._messages = most, kept_ns, list[tuple[int, Any]]()
        self._asked_ns: int | None = None  # the stamp of the last image
        self._lateness_ns = -SAME_TIME_NS  # by how much the last message was older than that image, when it came

    @property
    def newest_ns(self) -> int | None:
        return self._messages[-1][0] if self._messages else None

    @property
    def count(self) -> int:
        return len(self._messages)

    def spans(self, wanted_ns: int) -> bool:
        return bool(self._messages) and self._messages[0][0] - SAME_TIME_NS <= wanted_ns <= self._messages[-1][0]

    def add(self, message: Any) -> None:
        time = stamp_ns(message.header.stamp)
        self._lateness_ns = -SAME_TIME_NS if self._asked_ns is None else self._asked_ns - time
        if self._messages and time < self._messages[-1][0] - REWIND_NS:
            self._messages = [(time, message)]
        else:
            insort(self._messages, (time, message), key=lambda pair: pair[0])
            old = bisect_right(self._messages, self._messages[-1][0] - self._kept_ns, key=lambda pair: pair[0])
            del self._messages[: max(min(old, self.count - self._most), self.count - _MOST_KEPT * self._most, 0)]

    def keep_from(self, image_ns: int) -> None:
        """Drops what no later image can need. The newest is kept, to explain a miss."""
        near = range(image_ns - REWIND_NS, image_ns + 2 * LATEST_NS)
        self._messages = [pair for pair in self._messages[:-1] if pair[0] in near] + self._messages[-1:]

    def note_image(self, image_ns: int) -> None:
        self._asked_ns = image_ns

    def cause_of_miss(self, wanted_ns: int) -> str:
        """Why none is of about that time, with the remedy."""
        times = [time for time, _ in self._messages.copy()]
        period = float(np.median(np.diff(times[-10:]))) if len(times) > 1 else 0
        if self._lateness_ns > LATEST_NS or times[0] > wanted_ns + LATEST_NS:
            return "its stamps are far from the camera's; give both one clock, and check use_sim_time"
        if times[0] > wanted_ns:
            return "the image is older than all that are kept; check that both flow, and that the camera is not late"
        flows = wanted_ns - times[-1] - self._lateness_ns < max(3 * period, _WIDEST_GAP_NS)
        if times[-1] < wanted_ns and flows and self._lateness_ns >= max(period - 2 * SAME_TIME_NS, 0):
            late_s = max(self._lateness_ns, SAME_TIME_NS) / 1e9
            return f"it arrives too late, about {late_s:.1g} s after its image; lighten or speed up what makes it"
        return "it comes less often than the images, or has stopped; publish it at the camera's rate"

    def nearest(self, wanted_ns: int) -> Any:
        """None if none is of about that time."""
        newest_first = reversed(self._messages.copy())  # which decides among stamps that repeat
        time, message = min(newest_first, key=lambda pair: abs(pair[0] - wanted_ns), default=(0, None))
        return message if abs(time - wanted_ns) <= SAME_TIME_NS else None

    def pose_at(self, wanted_ns: int) -> tuple[Array, str] | None:
        """Between the poses before and after, with the name of the frame that it is in."""
        messages = self._messages.copy()
        if 0 < (later := bisect_right(messages, wanted_ns, key=lambda pair: pair[0])) < len(messages):
            (start, before), (end, after) = messages[later - 1 : later + 1]
            if end - start <= _WIDEST_GAP_NS and before.header.frame_id == after.header.frame_id:
                share = (wanted_ns - start) / (end - start)
                return _between(_matrix(before), _matrix(after), share), before.header.frame_id
        message = self.nearest(wanted_ns)
        return None if message is None else (_matrix(message), message.header.frame_id)

    def held_at(self, wanted_ns: int) -> tuple[Array, str] | None:
        """The last pose of a link that is slow and steady. A fast one that has stalled is not held."""
        messages = self._messages.copy()
        last = max(bisect_right(messages, wanted_ns, key=lambda pair: pair[0]) - 1, 0)
        if not messages or abs(wanted_ns - messages[last][0]) > _LONGEST_HOLD_NS:
            return None
        time, message = messages[last]
        neighbours = messages[max(last - 1, 0) : last] + messages[last + 1 : last + 2]
        if neighbours and not any(
            abs(other_time - time) >= max(_SLOW_NS, abs(wanted_ns - time) / 3)
            and np.abs(_matrix(other) - _matrix(message)).max() <= _SMALL_CHANGE
            for other_time, other in neighbours
        ):
            return None
        return _matrix(message), message.header.frame_id


def _matrix(stamped: Any) -> Array:
    return pose_matrix(stamped.pose if hasattr(stamped, "pose") else stamped.transform)


def _between(a: Array, b: Array, share: float) -> Array:
    pose = (1 - share) * a + share * b
    pose[:3, :3] = a[:3, :3] @ cv2.Rodrigues(share * cv2.Rodrigues(a[:3, :3].T @ b[:3, :3])[0])[0]
    return pose


class Transforms:
    """A TF tree, from topics or from a bag. Unlike tf2's, it outlasts a rewind, and holds a slow link."""

    def __init__(self, kept_ns: int = 0) -> None:
        self._kept_ns = kept_ns
        self._static: dict[str, tuple[Array, str]] = {}
        self._moving: dict[str, Timeline] = {}
        self._ranks: dict[str, int] = {}
        self._impossible: set[str] = set()

    def add(self, message: Any, static: bool, rank: int = 0) -> None:
        """Of two topics that place one frame, only that of the higher rank counts.

        As in tf2, an impossible transform is passed over, and a link is static or not as its last message was.
        """
        for one in message.transforms:
            parent, child = one.header.frame_id.lstrip("/"), one.child_frame_id.lstrip("/")
            if not (parent and child and parent != child and _is_pose(one.transform)):
                self._impossible.add(child)
                continue
            if rank > self._ranks.setdefault(child, rank):
                self._ranks[child] = rank
                self._moving.pop(child, None)
            if rank == self._ranks[child] and (static or not stamp_ns(one.header.stamp)):
                self._static[child] = _matrix(one), parent
                self._moving.pop(child, None)
            elif rank == self._ranks[child]:
                self._moving.setdefault(child, Timeline(kept_ns=self._kept_ns)).add(one)
                self._static.pop(child, None)

    def pose(self, frame: str, fixed_frame: str, wanted_ns: int) -> Array:
        own, fixed = self._chain(frame, wanted_ns), self._chain(fixed_frame, wanted_ns)
        if (shared := next((name for name in own if name in fixed), None)) is not None:
            return np.asarray(np.linalg.inv(fixed[shared]) @ own[shared])
        if line := self._moving.get(end := list(own)[-1]):
            cause = line.cause_of_miss(wanted_ns)
            line.note_image(wanted_ns)
            raise LateTransformError(f"TF has no pose of {end!r} near the image's time: {cause}")
        if end in self._impossible:
            raise AttentionError(f"TF's pose of {end!r} is not finite, or has a zero quaternion or no parent; mend it")
        raise AttentionError(f"TF does not join {frame!r} to {fixed_frame!r}, but ends at {end!r}; check the name")

    def has_reached(self, frame: str, other: str, wanted_ns: int) -> bool:
        """Whether later messages would add nothing to `pose`. A link's first does not show yet whether it is slow."""
        own, others = (self._chain(one, wanted_ns + 2 * SAME_TIME_NS) for one in (frame, other))
        lines = [self._moving[name] for name in own.keys() ^ others.keys() if name in self._moving]
        return not own.keys().isdisjoint(others) and all(line.spans(wanted_ns) or line.count > 1 for line in lines)

    def _chain(self, frame: str, wanted_ns: int) -> dict[str, Array]:
        """The frame's pose in itself and in each of its ancestors."""
        chain, pose = {}, np.eye(4)
        while (frame := frame.lstrip("/")) not in chain:
            chain[frame], line = pose, self._moving.get(frame)
            if link := self._static.get(frame) or (line and (line.pose_at(wanted_ns) or line.held_at(wanted_ns))):
                pose, frame = link[0] @ pose, link[1]
        return chain


class LateTransformError(AttentionError):
    """The link is known, so its pose may be on its way."""
