"""What bags, videos, picture folders and webcams have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState
from attention_nodes.io.recordings.bag_topics import BagTopics

DEFAULT_FPS = 30.0


@dataclass(frozen=True)
class RecordedFrame:
    stamp_ns: int  # when it was taken
    recorded_ns: int  # when it was written, which paces playback
    load: Callable[[], Array]  # separate, so that one bad frame does not end the recording
    frame_id: str = "camera"
    file_name: str = ""
    # From the image's width and height, with any problems. It holds only until the next frame is taken.
    camera: Callable[[int, int], tuple[CameraState, list[str]]] | None = None


@dataclass(frozen=True)
class Recording:
    frames: Iterator[RecordedFrame]
    count: int | None
    fps: float
    stills: bool = False  # unrelated pictures, not a stream
    live: bool = False
    warnings: Sequence[str] = ()
    topics: BagTopics = field(default_factory=BagTopics)  # of a bag, as they have been chosen
    pose_topics: Sequence[str] = ()  # all that it has
