"""Writing results as JSON Lines or as an annotated video."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TextIO

import cv2

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position
from attention_nodes.core.results import Glance
from attention_nodes.io.drawing import annotated
from attention_nodes.io.recordings.recording import RecordedFrame

VIDEO_MARK = b"written by attention run --video"
_MP4 = "mp4v", (8 + len(VIDEO_MARK)).to_bytes(4, "big") + b"free"
# The codec, and the header of the container's padding, in which players pass over the mark.
VIDEO_FORMATS = {
    ".mp4": _MP4,
    ".mov": _MP4,
    ".mkv": ("mp4v", bytes([0xEC, 0x80 + len(VIDEO_MARK)])),
    ".avi": ("MJPG", b"JUNK" + len(VIDEO_MARK).to_bytes(4, "little")),
}


def rounded(value: Any) -> Any:
    if isinstance(value, Position):
        return {name: rounded(part) for name, part in value._asdict().items()}
    if isinstance(value, tuple):
        return [round(number, 1 if isinstance(value, Box) else 4) for number in value]
    return round(value, 3) if isinstance(value, float) else value


class Output(Protocol):
    def write(self, source: RecordedFrame, image: Array, glance: Glance, /) -> None: ...


class EachCamera:
    """Gives each camera an output of its own."""

    def __init__(self, new_output: Callable[[], Output]) -> None:
        self._outputs = defaultdict[str, Output](new_output)

    def write(self, source: RecordedFrame, image: Array, glance: Glance) -> None:
        self._outputs[source.topic].write(source, image, glance)


def camera_keys(frame: RecordedFrame) -> dict[str, str]:
    return {"camera": frame.frame_id, "topic": frame.topic} if frame.topic else {}


class JsonLines:
    def __init__(self, file: TextIO, source: Path | None = None) -> None:
        """`source` is named on each line."""
        self._file, self._head = file, {"input": str(source)} if source else {}

    def write(self, source: RecordedFrame, image: Array, glance: Glance) -> None:
        line: dict[str, Any] = {**self._head, "stamp": source.stamp_ns / 10**9, "frame": source.index}
        for name, items in (
            ("fixations", glance.fixations),
            ("detections", glance.detections),
            ("tracks", glance.tracks),
        ):
            line[name] = [{key: rounded(value) for key, value in vars(item).items()} for item in items]
        line |= {"gaze_state": glance.gaze_state, "gaze_id": glance.gaze_id, **camera_keys(source)}
        extras = {"file": source.file_name, "warning": glance.warning, "gaze_target": rounded(glance.gaze_target)}
        line |= {key: value for key, value in extras.items() if value}
        print(json.dumps(line), file=self._file)


class AnnotatedVideo:
    def __init__(self, path: Path, fps: float) -> None:
        self._codec, self._padding = VIDEO_FORMATS[path.suffix.lower()]
        self._path, self._fps = path, min(max(round(fps, 2), 0.1), 240)
        self._writer: cv2.VideoWriter | None = None
        self._size, self._count = (0, 0), 0

    def write(self, source: RecordedFrame, image: Array, glance: Glance) -> None:
        self.add(annotated(image, glance.fixations, glance.detections))

    def add(self, picture: Array) -> None:
        """The first picture sets the size, and others are fitted into it."""
        height, width = picture.shape[:2]
        if self._writer is None:
            self._size = width + width % 2, height + height % 2  # codecs want even sides
            codec = cv2.VideoWriter.fourcc(*self._codec)
            self._writer = cv2.VideoWriter(str(self._path.absolute()), cv2.CAP_FFMPEG, codec, self._fps, self._size)
            if not self._writer.isOpened():
                raise AttentionError(
                    f"the video {self._path} cannot be written; check the folder's permissions and room"
                )
        if (zoom := min(self._size[0] / width, self._size[1] / height)) < 1 or zoom > 1.01:
            picture = cv2.resize(picture, (max(int(width * zoom), 1), max(int(height * zoom), 1)))
        below, beside = self._size[1] - picture.shape[0], self._size[0] - picture.shape[1]
        self._writer.write(cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_CONSTANT))
        self._count += 1

    def close(self) -> None:
        """OpenCV's writer reports no failure, so the file is read back, without decoding."""
        if self._writer is None:
            return
        self._writer.release()
        capture, count = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG), 0
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        while capture.grab():
            count += 1
        capture.release()
        if count < self._count:
            raise AttentionError(
                f"the video {self._path} has only {count} of its {self._count} frames; check that its disk has room"
            )
        with self._path.open("ab") as file:
            file.write(self._padding + VIDEO_MARK)
