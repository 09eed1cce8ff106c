"""The user's detector as one camera's following sees it: a topic of detections, or a file that is run here."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from attention_nodes.core.detections import SILENT_DETECTOR, Boxed, observed
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Observations
from attention_nodes.core.model import LookRequest
from attention_nodes.following.crowd import Crowd
from attention_nodes.following.reel import LONGEST_DELAY_S
from attention_nodes.io.ros_messages.detections import DETECTION_TYPES, detections_in, detections_stamp_ns
from attention_nodes.models.external.onnx_detector import OnnxDetector
from attention_nodes.nodes.common.convert import optional_messages
from attention_nodes.nodes.common.feed import Feed
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S
from attention_nodes.nodes.salience.camera import Camera

_SAME_STAMP_NS = 1_000_000  # a stamp that has been through a float is a little off
_EARLIEST_NS = 10**9  # by which an answer may come before its frame
_MISSING_FRAME = 1.5  # periods between two stamps
_MOST_WAITING = 64
_OUTPUTS = ("detections", "detections_2d")


class DetectorInbox:
    """Answers wait here for the camera's next frame, on whose thread they land."""

    def __init__(self, node: StageNode, camera: Camera, labels: Mapping[int, str], name: str) -> None:
        self._node, self._camera, self.labels, self.name = node, camera, labels, name
        self._waiting = deque[tuple[int, Callable[[int, int], list[Boxed]]]](maxlen=_MOST_WAITING)
        self.answers, self.advice = 0, "check that it is running"  # the advice is for when it is silent

    def add(self, stamp_ns: int, boxes: Callable[[int, int], list[Boxed]]) -> None:
        """`boxes` takes the image's width and height."""
        self._waiting.append((stamp_ns, boxes))

    def take(self, crowd: Crowd, frame: Frame) -> Iterator[Observations]:
        """The answers that are about this frame or earlier ones."""
        while self._waiting and not _SAME_STAMP_NS < self._waiting[0][0] - frame.stamp_ns < _EARLIEST_NS:
            stamp_ns, boxes = self._waiting.popleft()
            stamps_ns = np.sort(self._camera.stamps_ns.copy())
            if 0 < stamps_ns[0] - stamp_ns < LONGEST_DELAY_S * 1e9 and frame.age_s < LONGEST_DELAY_S:
                continue  # it had the camera before we did
            if not _is_a_frames(stamp_ns, stamps_ns):
                self._refuse(f"its stamps match no frame of {self._camera.topic}; have it copy its image's header")
            elif not (then := crowd.reel.nearest(stamp_ns)):
                self._refuse(f"it must answer in the frames' order, and within {LONGEST_DELAY_S:g} s")
            else:
                given, threshold = boxes(frame.width, frame.height), self._node.settings().threshold
                batch, faults = observed(given, self.labels, then.frame, threshold)
                self.answers, self.advice = self.answers + 1, "check that it is running"
                for fault in faults:
                    self._node.complain(f"{fault} ({self.name})")
                yield batch
        if crowd.is_silent(frame):
            self._node.complain(f"{self.name}: {SILENT_DETECTOR}; {self.advice}")

    def _refuse(self, cause: str) -> None:
        self.advice = cause
        self._node.complain(f"an answer is left out of {self.name}: {cause}")


def _is_a_frames(stamp_ns: int, stamps_ns: Array) -> bool:
    """It is one of the camera's stamps, or lies where a frame is missing that the detector has had."""
    if np.abs(stamps_ns - stamp_ns).min() <= _SAME_STAMP_NS:
        return True
    gaps, after = np.diff(stamps_ns), int(np.searchsorted(stamps_ns, stamp_ns))
    return bool(0 < after < len(stamps_ns) and gaps[after - 1] > _MISSING_FRAME * np.median(gaps))


class DetectorTopic:
    def __init__(self, node: StageNode, camera: Camera, inbox: DetectorInbox, is_shared: bool) -> None:
        """A topic that several cameras share tells them apart by its frame ids."""
        self._node, self._camera, self._inbox, self._is_shared = node, camera, inbox, is_shared
        self._topic = node.resolve_topic_name(inbox.name)
        if self._topic in (node.resolve_topic_name(prefix + name) for prefix in node.cameras for name in _OUTPUTS):
            raise AttentionError(f"{self._topic} is this system's own output; give the detector's topic in full")
        self._types = {
            name: getattr(package, name.rpartition("/")[2])
            for name in DETECTION_TYPES
            if (package := optional_messages(name.partition("/")[0]))
        }
        self._feed = Feed(node, [self._topic], self._types, self._receive, restamp=False)
        node.every(CHECK_PERIOD_S, self._follow_publishers)

    def _follow_publishers(self) -> None:
        self._feed.follow(self._node.active and not self._camera.paused)
        if not self._feed.source:
            others = {one.topic_type for one in self._node.get_publishers_info_by_topic(self._topic)}
            self._inbox.advice = (
                f"its type is {', '.join(others)}, and those that are installed and read are {', '.join(self._types)}"
                if others
                else "nothing publishes that topic"
            )

    def _receive(self, message: Any) -> None:
        newest = self._camera.newest
        if not self._is_shared or (newest and newest.header.frame_id == message.header.frame_id):
            self._inbox.add(detections_stamp_ns(message), partial(detections_in, message, self._inbox.labels))


class DetectorFile:
    def __init__(self, node: StageNode, inbox: DetectorInbox, detector: OnnxDetector, worker: Executor) -> None:
        """All cameras share the detector and the worker."""
        self._node, self._inbox, self._detector, self._worker, self.is_free = node, inbox, detector, worker, True

    def start(self, request: LookRequest) -> None:
        self.is_free = False
        self._worker.submit(self._node.attempt, partial(self._detect, request), "the detector failed")

    def _detect(self, request: LookRequest) -> None:
        try:
            boxes = self._detector.detect(request.shot.pyramid[0])
            self._inbox.add(request.shot.frame.stamp_ns, lambda *_: boxes)
        finally:
            self.is_free = True
