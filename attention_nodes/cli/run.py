"""run: searching recordings, with no ROS and no running system."""

from __future__ import annotations

import json
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TextIO

from attention_nodes.cli.connecting import existing_memory
from attention_nodes.cli.keywords import given_cameras, given_detector_file, given_keywords
from attention_nodes.cli.outputs import check_outputs, is_inside, is_stream, open_text, tell
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.io.class_names import class_names, names_file
from attention_nodes.io.datasets.export import LabelledFrame, write_labels, written_paths
from attention_nodes.io.recordings.bags import is_bag
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.outputs import AnnotatedVideo, JsonLines, Output
from attention_nodes.io.recordings.recording import Recording
from attention_nodes.io.recordings.result_bag import ResultBag
from attention_nodes.io.recordings.sources import files_of, recordings_in
from attention_nodes.review.batch import holds_only_parts, is_finished, parts_of, searched
from attention_nodes.review.report import report_page
from attention_nodes.review.search import EVENTS, KEY_FRAMES, LINES, Part, SearchPlan, search_part

_SETTINGS = ("profile", "weights", "threads", "provider", "budget", "threshold", "flicker", "ontology", "prior")
_OUTPUTS = ("events", "report", "jsonl", "video", "bag", "labels_out")


def run(arguments: Namespace) -> None:
    sources, unfinished = _checked_paths(arguments)
    any_named = any(getattr(arguments, one) for one in _OUTPUTS)
    wanted = {
        LINES: len(sources) > 1 and (arguments.jsonl or not any_named),
        EVENTS: arguments.events or arguments.report,
        KEY_FRAMES: arguments.labels_out,
    }
    search = SearchPlan(
        {
            "memory": arguments.memory and existing_memory(arguments.memory),
            **{one: getattr(arguments, one) for one in _SETTINGS},
        },
        given_keywords(arguments),
        arguments.region,
        arguments.follow,
        given_cameras(arguments),
        arguments.fps,
        Excerpt(arguments.start, arguments.end, arguments.stride),
        tuple(name for name, is_wanted in wanted.items() if is_wanted),
        given_detector_file(arguments),
        class_names(arguments.detector_labels),
    )
    _check_sources(arguments, search, sources)
    with ExitStack() as stack:
        folder = unfinished or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        parts = parts_of(search, sources, folder)
        if len(parts) == 1:
            search_part(search, parts[0], partial(_direct_outputs, arguments, any_named))
        else:
            search.attention()  # a faulty task is refused here, and what is learned goes to the cache for all
            if finished := sum(map(is_finished, parts)):
                print(f"resuming: {finished} of {len(parts)} recordings were finished before", file=sys.stderr)
        lines = _opened(arguments.jsonl, stack) or sys.stdout if wanted[LINES] else None
        events = _opened(arguments.events, stack)
        for part in searched(search, parts, arguments.jobs) if len(parts) > 1 else parts:
            _pass_on(part, lines, events)
            _summarise(part, bool(search.keywords or arguments.detector), among_several=len(parts) > 1)
        if arguments.report:
            with open_text(arguments.report) as file:
                file.writelines(report_page(search, parts))
        if arguments.labels_out:
            write_labels(arguments.labels_out, frames := [*_labelled_frames(parts)])
            print(f"wrote {len(frames)} model-labelled frames to {arguments.labels_out}", file=sys.stderr)
        if failed := [part for part in parts if not is_finished(part)]:
            names = ", ".join(str(part.source) for part in failed)
            raise AttentionError(
                f"{len(failed)} of {len(parts)} recordings failed: {names}"
                if len(parts) > 1
                else failed[0].summary.failure
            )
        shutil.rmtree(folder)


def _check_sources(arguments: Namespace, search: SearchPlan, sources: Sequence[Path]) -> None:
    if len(search.cameras) > 1 and (arguments.video or arguments.follow):
        raise AttentionError("--video and --follow are for one camera; give --topic once")
    if search.detector_file and not search.has_network and len(sources) * len(search.cameras) > 1:
        raise AttentionError(f"the detections in {search.detector_file} are of one recording's one camera; name one")
    if search.names and (search.has_network or not any(arguments.detector)):
        cause = "an ONNX detector has its own names" if search.has_network else "there is no --detector"
        raise AttentionError(f"--detector-labels is for recorded detections, and {cause}; leave it out")


def _checked_paths(arguments: Namespace) -> tuple[list[Path], Path | None]:
    """The recordings, and the folder in which the results of several can outlast a kill."""
    named = {name: path for name in _OUTPUTS if (path := getattr(arguments, name))}
    outputs = {
        f"run --{name.replace('_', '-')}": written_paths(path) if name == "labels_out" else [path]
        for name, path in named.items()
    }
    written = [path for own in outputs.values() for path in own]
    given, of_one_stream = arguments.inputs, arguments.video or arguments.bag or arguments.follow
    sources, warnings = (given, []) if of_one_stream and is_bag(given[0]) else recordings_in(given, written)
    inputs = [*given, *(file for one in sources for file in files_of(one))]
    inputs += [Path(one).expanduser() for one in (arguments.ontology, arguments.weights) if one]
    inputs += filter(None, [given_detector_file(arguments), names_file(arguments.detector_labels)])
    check_outputs(outputs, inputs, arguments.memory)
    if of_one_stream and len(sources) > 1:
        raise AttentionError(
            f"--video, --bag and --follow are for one recording, and there are {len(sources)}; name one"
        )
    tell(*warnings)
    lasting = next((one for one in named.values() if not (is_stream(one) or one.is_dir())), None)
    if not lasting or len(sources) == 1:
        return sources, None
    folder = lasting.with_name(f".{lasting.name}.unfinished")
    if folder.is_symlink() or (
        folder.exists() and (not holds_only_parts(folder) or any(is_inside(one, folder) for one in inputs + written))
    ):
        raise AttentionError(
            f"{folder} has other uses, and this run would fill it and then delete it; move it, or give {lasting} "
            "another name"
        )
    return sources, folder


def _opened(path: Path | None, stack: ExitStack) -> TextIO | None:
    return stack.enter_context(open_text(path)) if path else None


def _direct_outputs(arguments: Namespace, any_named: bool, recording: Recording, stack: ExitStack) -> list[Output]:
    outputs: list[Output] = [] if any_named else [JsonLines(sys.stdout)]
    if arguments.video:
        fps = 1.0 if recording.stills else recording.fps / arguments.stride
        outputs.append(stack.enter_context(closing(AnnotatedVideo(arguments.video, fps))))
    if file := _opened(arguments.jsonl, stack):
        outputs.append(JsonLines(file))
    if arguments.bag:
        outputs.append(stack.enter_context(closing(ResultBag(arguments.bag, task_id=1))))
    return outputs


def _pass_on(part: Part, lines: TextIO | None, events: TextIO | None) -> None:
    if lines:
        lines.writelines(json.dumps(line) + "\n" for line in part.read(LINES))
        lines.flush()
    if events:
        own = ({key: value for key, value in one.items() if key != "thumbnail"} for one in part.read(EVENTS))
        events.writelines(json.dumps(one) + "\n" for one in sorted(own, key=lambda one: (one["start"], one["id"])))
        events.flush()


def _summarise(part: Part, has_task: bool, among_several: bool) -> None:
    summary = part.summary
    about, skipped = f"{part.source}: " * among_several, f", skipped {summary.skipped}" * bool(summary.skipped)
    finds = (
        "".join(f"; {name} in {count}" for name, count in sorted(summary.seen.items())) or "; found nothing" * has_task
    )
    if summary.processed or not summary.failure:
        print(f"{about}processed {summary.processed} frames{skipped}{finds}", file=sys.stderr)
    for warning in (*summary.warnings, *[summary.failure] * bool(among_several and summary.failure)):
        tell(about * (str(part.source) not in warning) + warning)


def _labelled_frames(parts: Sequence[Part]) -> Iterator[LabelledFrame]:
    for number, part in enumerate(parts, start=1):
        name = re.sub(r"[^A-Za-z0-9-]+", "_", part.source.resolve().stem)[:60]
        for one in part.read(KEY_FRAMES):
            marks = [(label, Box(*box), score) for label, box, score in one["marks"]]
            yield LabelledFrame(
                part.folder / f"{one['name']}.jpg", f"{number}_{name}_{one['name']}", one["size"], marks
            )
