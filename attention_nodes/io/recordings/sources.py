"""Opening whatever the user names as a recording."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.pictures import PICTURE_SUFFIXES, read_picture, visible_in
from attention_nodes.io.recordings.bags import is_bag, is_one_bag, open_bag
from attention_nodes.io.recordings.recording import DEFAULT_FPS, BagTopics, RecordedFrame, Recording
from attention_nodes.io.recordings.videos import VIDEO_SUFFIXES, open_video

_MOST_NAMED = 10
_KINDS = "a ROS 2 or ROS 1 bag, a video, a picture or a folder of pictures"


def open_recording(
    path: Path,
    topics: BagTopics | Sequence[BagTopics],
    fps: float | None = None,
    names: Mapping[int, str] | None = None,
) -> AbstractContextManager[Recording]:
    """`fps` makes a folder's pictures a stream. `names` are of the classes on a bag's detection topics."""
    cameras = [topics] if isinstance(topics, BagTopics) else [*topics]
    if not path.exists():
        raise AttentionError(f"{path} does not exist; name {_KINDS}")
    pictures = not is_bag(path) and (path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES)
    if fps and not pictures:
        raise AttentionError(f"--fps is for a folder of pictures, and {path} has its own times; leave it out")
    if is_bag(path):
        return open_bag(path, cameras, names or {})
    if topic := cameras[0].detector:
        raise AttentionError(
            f"--detector {topic} is taken for a topic, and {path} is not a bag; name a detector's file"
        )
    if cameras != [BagTopics()]:
        raise AttentionError(f"topics and frames are for a bag, and {path} is not a bag; leave them out")
    return nullcontext(_pictures(path, fps)) if pictures else open_video(path)


def _pictures(path: Path, fps: float | None) -> Recording:
    entries = visible_in(path) if path.is_dir() else [path]
    files, others = list(filter(is_picture, entries)), [one.name for one in entries if not is_picture(one)]
    if not files:
        raise AttentionError(f"{path} holds no pictures and no bag; name {_KINDS}")
    frames = (
        RecordedFrame(time, time, partial(read_picture, file), n, time / 1e9, file_name=file.name)
        for n, file in enumerate(files)
        for time in [round(n * 1e9 / (fps or DEFAULT_FPS))]
    )
    warnings = [f"left out, as they are not named as pictures: {_listed(others)}"] * bool(others)
    return Recording(frames, len(files), fps or DEFAULT_FPS, stills=not fps, warnings=warnings)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.is_dir()


def is_video_or_bag(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES or is_bag(path)


def files_of(recording: Path) -> list[Path]:
    """Itself, and what is read of it if it is a folder."""
    inside = visible_in(recording) if recording.is_dir() else []
    return [recording, *(one for one in inside if is_picture(one) or is_bag(one) or one.name == "metadata.yaml")]


def recordings_in(paths: Sequence[Path], outputs: Collection[Path] = ()) -> tuple[list[Path], list[str]]:
    """Each once, with warnings. A folder is one recording if it is a bag or is mostly pictures."""
    found: dict[Path, Path] = {}
    seen, strays = {one.resolve() for one in outputs}, list[str]()

    def add(path: Path) -> None:
        entries = [one for one in visible_in(path) if one.resolve() not in seen] if path.is_dir() else []
        seen.add(path.resolve())  # or a link could lead in a circle
        inner = [one for one in entries if one.is_dir() or is_video_or_bag(one)]
        one_bag = path.is_dir() and is_one_bag(path) and all(one.is_file() and is_bag(one) for one in inner)
        if not inner or one_bag or (path / "metadata.yaml").is_file() or sum(map(is_picture, entries)) >= len(inner):
            if path in paths or path.is_file() or is_bag(path) or any(map(is_picture, entries)):
                found.setdefault(path.resolve(), path)
            else:
                strays.append(str(path))
            return
        strays.extend(str(one) for one in entries if one not in inner)
        for one in inner:
            add(one)

    for path in paths:
        if not path.exists():
            raise AttentionError(f"{path} does not exist; name {_KINDS}")
        add(path)
    warnings = [f"left out, as they are not named as recordings: {_listed(strays)}"] if strays else []
    return [*found.values()] or [*paths], warnings


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
