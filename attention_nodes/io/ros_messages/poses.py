"""Pose and Transform messages as matrices, at any stamp."""

from __future__ import annotations

from bisect import bisect_right, insort
from typing import Any

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.io.ros_messages.images import stamp_ns

SAME_TIME_NS = 40_000_000
_WIDEST_GAP_NS = 500_000_000
_REWIND_NS = 500_000_000  # a smaller step back is a message out of order
# A localiser's correction, such as map to odom, comes seldom and changes little. So it is held until the next.
_SLOW_NS, _LONGEST_HOLD_NS = 250_000_000, 10_000_000_000
_SMALL_CHANGE = 0.1  # metres, or radians
_MOST_POSES = 2000


def xyz(vector: Any) -> tuple[float, float, float]:
    return float(vector.x), float(vector.y), float(vector.z)


def pose_matrix(message: Any) -> Array:
    """From a Pose or a Transform."""
    shift, turn = (
        (message.position, message.orientation)
        if hasattr(message, "position")
        else (message.translation, message.rotation)
    )
    quaternion = np.array([*xyz(turn), turn.w])
    if not (np.isfinite([*quaternion, *xyz(shift)]).all() and np.linalg.norm(quaternion) > 1e-6):
        raise AttentionError("the camera's pose is not finite, or its quaternion is zero; correct its publisher")
    *axis, w = quaternion / np.linalg.norm(quaternion)
    cross, matrix = np.cross(np.eye(3), axis), np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = xyz(shift)
    return matrix


class Timeline:
    """The last messages of a topic. One thread may add while another reads."""

    def __init__(self, most: int = _MOST_POSES) -> None:
        self._most, self._messages = most, list[tuple[int, Any]]()

    @property
    def newest_ns(self) -> int | None:
        return self._messages[-1][0] if self._messages else None

    def add(self, message: Any) -> None:
        time = stamp_ns(message.header.stamp)
        if self._messages and time < self._messages[-1][0] - _REWIND_NS:
            self._messages = [(time, message)]
        else:
            insort(self._messages, (time, message), key=lambda pair: pair[0])
            del self._messages[: -self._most]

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
            if end - start <= _WIDEST_GAP_NS:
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
        if pair := messages[last + 1 : last + 2] or messages[max(last - 1, 0) : last]:
            period, change = abs(pair[0][0] - time), np.abs(_matrix(pair[0][1]) - _matrix(message)).max()
            if period < _SLOW_NS or change > _SMALL_CHANGE or abs(wanted_ns - time) > 3 * period:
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

    def __init__(self) -> None:
        self._static: dict[str, tuple[Array, str]] = {}
        self._moving: dict[str, Timeline] = {}
        self._ranks: dict[str, int] = {}

    def add(self, message: Any, static: bool, rank: int = 0) -> None:
        """Of two topics that place one frame, only that of the higher rank counts."""
        for one in message.transforms:
            if rank > self._ranks.setdefault(child := one.child_frame_id.lstrip("/"), rank):
                self._ranks[child] = rank
                self._static.pop(child, None)
                self._moving.pop(child, None)
            if rank == self._ranks[child] and (static or not stamp_ns(one.header.stamp)):
                self._static[child] = _matrix(one), one.header.frame_id
            elif rank == self._ranks[child]:
                self._moving.setdefault(child, Timeline()).add(one)

    def pose(self, frame: str, fixed_frame: str, wanted_ns: int) -> Array:
        own, fixed = self._chain(frame, wanted_ns), self._chain(fixed_frame, wanted_ns)
        if (shared := next((name for name in own if name in fixed), None)) is not None:
            return np.asarray(np.linalg.inv(fixed[shared]) @ own[shared])
        if (end := list(own)[-1]) in self._moving:
            raise LateTransformError(
                f"TF has no pose of {end!r} near the image's time; check that it flows, and on the camera's clock"
            )
        raise AttentionError(f"TF does not join {frame!r} to {fixed_frame!r}, but ends at {end!r}; check the name")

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
