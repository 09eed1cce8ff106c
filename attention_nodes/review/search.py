"""Searching one recording."""

from __future__ import annotations

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState
from attention_nodes.core.results import Glance
from attention_nodes.core.task import Keyword
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.outputs import JsonLines, Output
from attention_nodes.io.recordings.recording import BagTopics, RecordedFrame, Recording
from attention_nodes.io.recordings.sources import open_recording
from attention_nodes.review.events import Events
from attention_nodes.review.key_frames import KeyFrames

_MOST_WARNINGS = 5
LINES, EVENTS, KEY_FRAMES, _SUMMARY = "lines.jsonl", "events.jsonl", "key_frames.jsonl", "summary.json"


@dataclass(frozen=True)
class SearchPlan:
    """All that decides a recording's results."""

    settings: Mapping[str, Any]  # of `Attention`
    keywords: Sequence[Keyword]
    region: Any = None
    boxes: Sequence[Sequence[float]] = ()  # to follow from the first frame
    topics: BagTopics = field(default_factory=BagTopics)
    fps: float | None = None
    excerpt: Excerpt = field(default_factory=Excerpt)
    files: tuple[str, ...] = ()  # which of LINES, EVENTS and KEY_FRAMES to write

    def attention(self) -> Attention:
        (attention := Attention(**self.settings)).set_task(self.keywords, self.region)
        return attention


@dataclass
class Summary:
    processed: int = 0
    skipped: int = 0
    seen: dict[str, int] = field(default_factory=dict)  # in how many frames each object is
    start_s: float = 0.0
    end_s: float = 0.0
    topic: str = ""
    warnings: list[str] = field(default_factory=list)
    failure: str = ""  # the results before it stand


@dataclass(frozen=True)
class Part:
    """One recording, and the folder of its results."""

    source: Path
    folder: Path

    @property
    def summary(self) -> Summary:
        try:
            return Summary(**json.loads((self.folder / _SUMMARY).read_bytes()))
        except (OSError, ValueError, TypeError):
            return Summary(failure="its search has not ended")

    def read(self, name: str) -> Iterator[Any]:
        if (self.folder / name).exists():
            with (self.folder / name).open() as file:
                yield from map(json.loads, file)


def is_part_file(path: Path) -> bool:
    return path.name in (LINES, EVENTS, KEY_FRAMES, _SUMMARY) or bool(re.fullmatch(r"\d+\.jpg", path.name))


def glances(
    search: SearchPlan, attention: Attention, recording: Recording, source: Path, summary: Summary, bar: bool = True
) -> Iterator[tuple[RecordedFrame, Array, Glance]]:
    """A frame that cannot be used is counted and passed over."""
    if search.boxes and recording.stills:
        raise AttentionError("--follow needs a stream; give a video or a bag, or --fps for a folder of pictures")
    seen, warnings, frames = Counter[str](), 0, search.excerpt.frames(recording, source)
    summary.seen, interval = seen, 0.1 if sys.stderr.isatty() else 10
    for frame in tqdm(
        frames, total=search.excerpt.count(recording), unit="frame", mininterval=interval, disable=not bar
    ):
        try:
            image = frame.load()
            glance, problems = (attention.look(image), []) if recording.stills else _step(attention, frame, image)
        except AttentionError as error:
            summary.skipped, warning = summary.skipped + 1, f"skipped: {error}"
        else:
            summary.processed, warning = summary.processed + 1, "; ".join(filter(None, [glance.warning, *problems]))
            seen.update({detection.label for detection in glance.detections})
            summary.start_s, summary.end_s = summary.start_s if summary.processed > 1 else frame.time_s, frame.time_s
            yield frame, image, glance
            for box in search.boxes if summary.processed == 1 else ():
                attention.follow(box)
        if warning and (warnings := warnings + 1) <= _MOST_WARNINGS:
            place = frame.file_name or f"frame {frame.index + 1}"
            tqdm.write(f"attention: {'' if bar else f'{source}: '}{place}: {warning}", file=sys.stderr)
    if not summary.processed and not (search.excerpt.start_s and not bar):  # among several, a short one is no fault
        raise AttentionError(
            f"{source} has no frame that can be processed" + " after --start" * bool(search.excerpt.start_s)
        )


def _step(attention: Attention, frame: RecordedFrame, image: Array) -> tuple[Glance, list[str]]:
    camera, problems = frame.camera(image.shape[1], image.shape[0]) if frame.camera else (CameraState(), [])
    return attention.step(image, Fraction(frame.stamp_ns, 10**9), frame_id=frame.frame_id, **vars(camera)), problems


def search_part(
    search: SearchPlan, part: Part, direct_outputs: Callable[[Recording, ExitStack], list[Output]] | None = None
) -> None:
    """`direct_outputs` is given for a run's only recording. Its faults before the first frame are raised."""
    summary = Summary()
    part.folder.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as stack:
            recording = stack.enter_context(open_recording(part.source, search.topics, search.fps))
            attention = search.attention()
            summary.warnings, summary.topic = [*recording.warnings], recording.topics.image
            outputs: list[Output] | None = None
            for result in glances(search, attention, recording, part.source, summary, bar=bool(direct_outputs)):
                if outputs is None:
                    outputs = direct_outputs(recording, stack) if direct_outputs else []
                    outputs += _files(search, part, recording, stack)
                for output in outputs:
                    output.write(*result)
    except AttentionError as error:
        if direct_outputs and (not summary.processed or outputs is None):
            raise
        summary.failure = str(error)
    (part.folder / _SUMMARY).write_text(json.dumps(vars(summary)))


def _files(search: SearchPlan, part: Part, recording: Recording, stack: ExitStack) -> Iterator[Output]:
    for name in search.files:
        file = stack.enter_context((part.folder / name).open("w"))
        if name == LINES:
            yield JsonLines(file, part.source)
        elif name == EVENTS:
            yield stack.enter_context(closing(Events(file, part.source, recording.stills)))
        else:
            yield KeyFrames(file, part.folder, recording.stills)
