"""Video files and webcams."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.io.recordings.mp4 import Turn, read_movie
from attention_nodes.io.recordings.recording import DEFAULT_FPS, RecordedFrame, Recording

VIDEO_SUFFIXES = (
    ".3gp",
    ".avi",
    ".flv",
    ".h264",
    ".m2ts",
    ".m4v",
    ".mjpeg",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".ogv",
    ".ts",
    ".webm",
    ".wmv",
)
_FRAMES_TO_JUDGE = 90  # whether the rate is steady
_LANDING_S = 1.0  # before a wanted time


@contextmanager
def open_video(path: Path) -> Iterator[Recording]:
    live = path.is_char_device()
    capture, movie = _capture(path), read_movie(path) if path.is_file() else None
    try:
        if not capture.isOpened() and movie and not movie.has_index:
            raise AttentionError(
                f"{path} is cut off before its index, as when its recorder did not end; copy it again, or rebuild "
                "the index with `untrunc`"
            )
        if not capture.isOpened():
            remedy = (
                "check that it is a camera and that nothing else uses it" if live else "name a bag, a video or pictures"
            )
            raise AttentionError(f"{path} cannot be opened as a video; {remedy}")
        fps, count = capture.get(cv2.CAP_PROP_FPS), int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        fps = fps if 0 < fps < 1000 else DEFAULT_FPS
        if movie and movie.seconds:
            count = min(count, round(movie.seconds * fps))

        def skip_to(time_s: float) -> None:
            """Only at a steady rate, since otherwise a time does not tell a frame's index."""
            if _FRAMES_TO_JUDGE < (landing := int((time_s - _LANDING_S) * fps)) < count and _is_steady(path, fps):
                capture.set(cv2.CAP_PROP_POS_FRAMES, landing)

        # OpenCV 4.6 turns an MP4 the wrong way, and 4.11 not at all.
        turn = movie.turn if movie else Turn(0 if live else round(capture.get(cv2.CAP_PROP_ORIENTATION_META) / 90))
        if not live:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        frames = _frames(capture, fps, turn)
        yield Recording(
            frames, count if count > 0 else None, fps, live=live, skip_to=skip_to if path.is_file() else None
        )
    finally:
        capture.release()


def _capture(path: Path) -> cv2.VideoCapture:
    return cv2.VideoCapture(str(path.resolve()), cv2.CAP_V4L2 if path.is_char_device() else cv2.CAP_FFMPEG)


def _is_steady(path: Path, fps: float) -> bool:
    capture = _capture(path)
    try:
        return all(
            capture.grab() and abs(capture.get(cv2.CAP_PROP_POS_MSEC) - 1e3 * n / fps) < 1
            for n in range(_FRAMES_TO_JUDGE)
        )
    finally:
        capture.release()


def _frames(capture: cv2.VideoCapture, fps: float, turn: Turn) -> Iterator[RecordedFrame]:
    def load() -> Array:
        if (image := capture.retrieve()[1]) is None:
            raise AttentionError("it cannot be decoded", Code.BAD_IMAGE)
        return np.ascontiguousarray(np.rot90(image[:, ::-1] if turn.is_mirrored else image, -turn.quarters))

    time, index, first = -1, max(int(capture.get(cv2.CAP_PROP_POS_FRAMES)), 0), 0
    while capture.grab():
        stated = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)  # phones vary their frame rate
        time = stated if stated > time else time + round(1e9 / fps)
        first = first if index else time
        yield RecordedFrame(time, time, load, index, (time - first) / 1e9)
        index += 1
