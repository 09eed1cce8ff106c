"""Searching one recording."""

from __future__ import annotations

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState
from attention_nodes.core.results import Glance
from attention_nodes.core.task import Keyword, Role
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.outputs import EachCamera, JsonLines, Output
from attention_nodes.io.recordings.recorded_detections import with_mot_detections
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
    cameras: Sequence[BagTopics] = (BagTopics(),)
    fps: float | None = None
    excerpt: Excerpt = field(default_factory=Excerpt)
    files: tuple[str, ...] = ()  # which of LINES, EVENTS and KEY_FRAMES to write
    detector_file: Path | None = None  # ONNX, or MOT detections
    names: Mapping[int, str] = field(default_factory=dict)  # of the classes of recorded detections

    @property
    def has_network(self) -> bool:
        return self.detector_file is not None and self.detector_file.suffix.lower() == ".onnx"

    def attention(self, labels: Sequence[str] = (), warn: Callable[[str], None] = lambda _: None) -> Attention:
        """`labels` are those of the recording's detections."""
        settings = {**self.settings, "detector": str(self.detector_file) if self.has_network else ""}
        attention = Attention(**settings, external_labels=labels or [*self.names.values()])
        # A topic shows only the labels that occur in it, so a keyword that it lacks may just be absent from this bag.
        from_topic = not self.names and any(one.detector for one in self.cameras)
        if from_topic and (absent := [one.name for one in self.keywords if _is_unknown(attention, one)]):
            warn(f"the detector never reports {', '.join(absent)}; its labels are: {', '.join(labels) or 'none'}")
            attention = Attention(**settings, external_labels=[*labels, *absent])
        attention.set_task(self.keywords, self.region)
        return attention


def _is_unknown(attention: Attention, keyword: Keyword) -> bool:
    try:
        attention.set_task([keyword])
    except AttentionError as error:
        return error.code is Code.UNKNOWN_OBJECT and keyword.role is Role.OBJECT
    return False


@dataclass
class Summary:
    processed: int = 0
    skipped: int = 0
    seen: dict[str, int] = field(default_factory=dict)  # in how many frames each object is
    sought: dict[str, list[str]] = field(default_factory=dict)  # for each keyword, the labels that would answer it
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
    return path.name in (LINES, EVENTS, KEY_FRAMES, _SUMMARY) or bool(re.fullmatch(r"(\w+_)?\d+\.jpg", path.name))


def glances(
    search: SearchPlan, attention: Attention, recording: Recording, source: Path, summary: Summary, bar: bool = True
) -> Iterator[tuple[RecordedFrame, Array, Glance]]:
    """A frame that cannot be used is counted and passed over."""
    if search.boxes and recording.stills:
        raise AttentionError("--follow needs a stream; give a video or a bag, or --fps for a folder of pictures")
    seen, told, frames = Counter[str](), set[object](), search.excerpt.frames(recording, source)
    summary.seen, interval = seen, 0.1 if sys.stderr.isatty() else 10
    for frame in tqdm(
        frames, total=search.excerpt.count(recording), unit="frame", mininterval=interval, disable=not bar
    ):
        try:
            image = frame.load()
            with _held_back_log() as logged:
                glance, problems = _glance(attention, frame, image, recording)
        except AttentionError as error:
            summary.skipped, warning = summary.skipped + 1, f"skipped: {error}"
            subject: object = summary.skipped  # each such frame is named, and any other warning is told once
        else:
            summary.processed += 1
            warning = "; ".join(filter(None, [glance.warning, *problems]))
            subject = frame.topic, frame.file_name, re.sub(r"[-\d.]+", "", warning)
            for note in (one for one in logged if one not in warning):
                tqdm.write(f"attention: {note}", file=sys.stderr)
            seen.update({detection.label for detection in glance.detections})
            summary.start_s, summary.end_s = summary.start_s if summary.processed > 1 else frame.time_s, frame.time_s
            yield frame, image, glance
            for box in search.boxes if summary.processed == 1 else ():
                attention.follow(box)
        if warning and subject not in told and len(told) < _MOST_WARNINGS:
            told.add(subject)
            place = frame.file_name or f"{frame.topic} frame {frame.index + 1}".lstrip()
            tqdm.write(f"attention: {'' if bar else f'{source}: '}{place}: {warning}", file=sys.stderr)
    if not summary.processed and not (search.excerpt.start_s and not bar):  # among several, a short one is no fault
        raise AttentionError(
            f"{source} has no frame that can be processed" + " after --start" * bool(search.excerpt.start_s)
        )


@contextmanager
def _held_back_log() -> Iterator[list[str]]:
    """The library logs some of what it also returns as a warning, which is told with its frame."""
    logger, messages = logging.getLogger("attention_nodes"), list[str]()

    def hold(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    logger.addFilter(hold)
    try:
        yield messages
    finally:
        logger.removeFilter(hold)


def _glance(attention: Attention, frame: RecordedFrame, image: Array, recording: Recording) -> tuple[Glance, list[str]]:
    height, width = image.shape[:2]
    boxes = frame.detections(width, height) if frame.detections and recording.labels else None
    if recording.stills:
        return attention.look(image, detections=boxes), []
    camera, problems = frame.camera(width, height) if frame.camera else (CameraState(), [])
    stamp = Fraction(frame.stamp_ns, 10**9)
    return attention.step(image, stamp, detections=boxes, frame_id=frame.frame_id, **vars(camera)), problems


def search_part(
    search: SearchPlan, part: Part, direct_outputs: Callable[[Recording, ExitStack], list[Output]] | None = None
) -> None:
    """`direct_outputs` is given for a run's only recording. Its faults before the first frame are raised."""
    summary = Summary()
    part.folder.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as stack:
            recording = stack.enter_context(open_recording(part.source, search.cameras, search.fps, search.names))
            if search.detector_file and not search.has_network:
                recording = with_mot_detections(recording, search.detector_file, search.names)
            summary.warnings, summary.topic = [*recording.warnings], recording.topics.image
            attention = search.attention(recording.labels, summary.warnings.append)
            summary.sought = {
                keyword.name: [one.name for one in attention.task.reported if keyword.name in one.answers]
                for keyword in attention.task.keywords
            }
            outputs: list[Output] | None = None
            for result in glances(search, attention, recording, part.source, summary, bar=bool(direct_outputs)):
                if outputs is None:
                    outputs = direct_outputs(recording, stack) if direct_outputs else []
                    outputs += _files(search, part, recording, stack)
                for output in outputs:
                    output.write(*result)
            summary.warnings += recording.later_warnings()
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
            events = partial(Events, file, part.source, recording.stills)
            yield EachCamera(partial(_closed_by, stack, events))
        else:
            yield EachCamera(partial(KeyFrames, file, part.folder, recording.stills))


def _closed_by(stack: ExitStack, new_events: Callable[[], Events]) -> Events:
    return stack.enter_context(closing(new_events()))
