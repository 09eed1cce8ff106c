"""Opening whatever the user names as a recording."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.pictures import PICTURE_SUFFIXES, in_counting_order, read_picture
from attention_nodes.io.recordings.bag_topics import BagTopics
from attention_nodes.io.recordings.bags import is_bag, open_bag
from attention_nodes.io.recordings.mp4 import playing_time
from attention_nodes.io.recordings.recording import DEFAULT_FPS, RecordedFrame, Recording

_MOST_NAMED = 10
_KINDS = "a ROS 2 or ROS 1 bag, a video, a picture or a folder of pictures"


def open_recording(path: Path, topics: BagTopics, fps: float | None = None) -> AbstractContextManager[Recording]:
    """`fps` makes a folder's pictures a stream."""
    if not path.exists():
        raise AttentionError(f"{path} does not exist; name {_KINDS}")
    pictures = not is_bag(path) and (path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES)
    if fps and not pictures:
        raise AttentionError(f"--fps is for a folder of pictures, and {path} has its own times; leave it out")
    if is_bag(path):
        return open_bag(path, topics)
    if topics != BagTopics():
        raise AttentionError(f"topics and frames are for a bag, and {path} is not a bag; leave them out")
    return nullcontext(_pictures(path, fps)) if pictures else _open_video(path)


def _pictures(path: Path, fps: float | None) -> Recording:
    files, others = [path], []
    if path.is_dir():
        visible = sorted((file for file in path.iterdir() if not file.name.startswith(".")), key=in_counting_order)
        files = [file for file in visible if file.suffix.lower() in PICTURE_SUFFIXES and not file.is_dir()]
        others = [file.name for file in sorted(set(visible) - set(files), key=in_counting_order)]
    if not files:
        raise AttentionError(f"{path} holds no pictures and no bag; name {_KINDS}")
    times = (round(n * 1e9 / (fps or DEFAULT_FPS)) for n in itertools.count())
    frames = (
        RecordedFrame(time, time, partial(read_picture, file), file_name=file.name)
        for file, time in zip(files, times, strict=False)
    )
    named = ", ".join(others[:_MOST_NAMED]) + f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
    warnings = [f"left out, as they are not named as pictures: {named}"] * bool(others)
    return Recording(frames, len(files), fps or DEFAULT_FPS, stills=not fps, warnings=warnings)


@contextmanager
def _open_video(path: Path) -> Iterator[Recording]:
    live = path.is_char_device()
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_V4L2 if live else cv2.CAP_FFMPEG)
    try:
        if not capture.isOpened():
            remedy = "check that it is a camera and that nothing else uses it" if live else f"name {_KINDS}"
            raise AttentionError(f"{path} cannot be opened as a video; {remedy}")
        fps, count = capture.get(cv2.CAP_PROP_FPS), int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        fps = fps if 0 < fps < 1000 else DEFAULT_FPS
        if path.is_file() and (seconds := playing_time(path)):
            count = min(count, round(seconds * fps))
        yield Recording(_video_frames(capture, fps), count if count > 0 else None, fps, live=live)
    finally:
        capture.release()


def _video_frames(capture: cv2.VideoCapture, fps: float) -> Iterator[RecordedFrame]:
    time = -1
    while (read := capture.read())[0]:
        stated = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)  # phones vary their frame rate
        time = stated if stated > time else time + round(1e9 / fps)
        yield RecordedFrame(time, time, partial(np.asarray, read[1]))
