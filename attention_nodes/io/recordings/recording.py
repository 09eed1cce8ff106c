"""What bags, videos, picture folders and webcams have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState

DEFAULT_FPS = 30.0
Boxes = list[tuple[str, Box, float]]  # a detector's, with their labels and scores


@dataclass(frozen=True)
class BagTopics:
    """Of one camera. What is left empty is chosen where the bag leaves no doubt."""

    image: str = ""
    camera_info: str = ""
    depth: str = ""
    pose: str = ""
    fixed_frame: str = ""
    depth_info: str = ""
    detector: str = ""  # never chosen unasked


@dataclass(frozen=True)
class RecordedFrame:
    stamp_ns: int  # when it was taken
    recorded_ns: int  # when it was written, which paces playback
    # Separate, so that one bad frame does not end the recording, and one that is passed over costs little.
    # Like `camera`, it holds only until the next frame is taken.
    load: Callable[[], Array]
    index: int  # from 0, for each camera
    time_s: float  # since the recording's first frame
    frame_id: str = "camera"
    file_name: str = ""
    # From the image's width and height, with any problems.
    camera: Callable[[int, int], tuple[CameraState, list[str]]] | None = None
    detections: Callable[[int, int], Boxes] | None = None  # likewise; None if no detector looked at it
    topic: str = ""  # only among several cameras


@dataclass(frozen=True)
class Recording:
    frames: Iterator[RecordedFrame]
    count: int | None
    fps: float
    stills: bool = False  # unrelated pictures, not a stream
    live: bool = False
    warnings: Sequence[str] = ()
    topics: BagTopics = field(default_factory=BagTopics)  # of a bag's first camera, as they have been chosen
    pose_topics: Sequence[str] = ()  # all that it has
    skip_to: Callable[[float], None] | None = None  # a time_s, before the first frame is taken; it may stop short
    labels: Sequence[str] = ()  # of its frames' detections
    later_warnings: Callable[[], list[str]] = list  # about the frames that have been taken
