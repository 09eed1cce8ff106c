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
from attention_nodes.cli.keywords import given_keywords, given_topics
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.io.datasets.export import LabelledFrame, check_free, write_labels, written_paths
from attention_nodes.io.recordings.bags import is_bag
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.outputs import AnnotatedVideo, JsonLines, Output
from attention_nodes.io.recordings.recording import Recording
from attention_nodes.io.recordings.result_bag import ResultBag
from attention_nodes.io.recordings.sources import recordings_in
from attention_nodes.review.batch import is_finished, parts_of, searched
from attention_nodes.review.report import write_report
from attention_nodes.review.search import EVENTS, KEY_FRAMES, LINES, Part, Search, search_part

_SETTINGS = ("profile", "weights", "threads", "provider", "budget", "threshold", "flicker", "ontology", "prior")


def run(arguments: Namespace) -> None:
    outputs = [arguments.events, arguments.report, arguments.jsonl, arguments.video, arguments.bag]
    outputs = [*filter(None, outputs), *(written_paths(arguments.labels_out) if arguments.labels_out else ())]
    sources = _sources(arguments, outputs)
    _check_outputs(arguments, sources, outputs)
    wanted = {
        LINES: len(sources) > 1 and (arguments.jsonl or not outputs),
        EVENTS: arguments.events or arguments.report,
        KEY_FRAMES: arguments.labels_out,
    }
    search = Search(
        {
            "memory": arguments.memory and existing_memory(arguments.memory),
            **{one: getattr(arguments, one) for one in _SETTINGS},
        },
        given_keywords(arguments),
        arguments.region,
        arguments.follow,
        given_topics(arguments),
        arguments.fps,
        Excerpt(arguments.start, arguments.end, arguments.stride),
        tuple(name for name, is_wanted in wanted.items() if is_wanted),
    )
    with ExitStack() as stack:
        lasting = next((one for one in outputs if len(sources) > 1 and (one.is_file() or not one.exists())), None)
        folder = (
            lasting.with_name(f".{lasting.name}.unfinished")
            if lasting
            else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        parts = parts_of(search, sources, folder)
        if len(parts) == 1:
            search_part(search, parts[0], partial(_direct_outputs, arguments, bool(outputs)))
        else:
            search.attention()  # a faulty task is refused here, and what is learned goes to the cache for all
            if finished := sum(map(is_finished, parts)):
                print(f"resuming: {finished} of {len(parts)} recordings were finished before", file=sys.stderr)
        lines = _opened(arguments.jsonl, stack) or sys.stdout if wanted[LINES] else None
        events = _opened(arguments.events, stack)
        for part in searched(search, parts, arguments.jobs) if len(parts) > 1 else parts:
            _pass_on(part, lines, events)
            _tell(part, bool(search.keywords), among_several=len(parts) > 1)
        if arguments.report:
            write_report(arguments.report, search, parts)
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


def _sources(arguments: Namespace, outputs: Sequence[Path]) -> list[Path]:
    given, of_one_stream = arguments.inputs, arguments.video or arguments.bag or arguments.follow
    sources, warnings = (given, []) if of_one_stream and is_bag(given[0]) else recordings_in(given, outputs)
    if of_one_stream and len(sources) > 1:
        raise AttentionError(
            f"--video, --bag and --follow are for one recording, and there are {len(sources)}; name one"
        )
    for warning in warnings:
        print(f"attention: {warning}", file=sys.stderr)
    return list(sources)


def _check_outputs(arguments: Namespace, sources: Sequence[Path], outputs: Sequence[Path]) -> None:
    taken = [path.expanduser().resolve() for path in (*arguments.inputs, *sources, arguments.memory) if path]
    for path in outputs:
        target = path.resolve()
        if target in taken or (target.exists() and target.suffix not in (".jsonl", ".html") and target.parent in taken):
            raise AttentionError(f"writing {path} would overwrite an input or another output; choose another name")
        if arguments.memory and target.is_relative_to(arguments.memory.expanduser().resolve()):
            raise AttentionError(f"{path} is inside the memory folder, which is only read; write it elsewhere")
        if not target.parent.is_dir():
            raise AttentionError(f"the folder of {path} does not exist; make it first")
        taken.append(target)
    if arguments.bag and arguments.bag.exists():
        raise AttentionError(f"{arguments.bag} exists, and a bag is never overwritten; choose another name")
    if arguments.labels_out:
        check_free(arguments.labels_out)


def _opened(path: Path | None, stack: ExitStack) -> TextIO | None:
    return stack.enter_context(path.open("w", encoding="utf-8")) if path else None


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


def _tell(part: Part, has_task: bool, among_several: bool) -> None:
    summary = part.summary
    about, skipped = f"{part.source}: " * among_several, f", skipped {summary.skipped}" * bool(summary.skipped)
    finds = (
        "".join(f"; {name} in {count}" for name, count in sorted(summary.seen.items())) or "; found nothing" * has_task
    )
    if summary.processed or not summary.failure:
        print(f"{about}processed {summary.processed} frames{skipped}{finds}", file=sys.stderr)
    for warning in (*summary.warnings, *[summary.failure] * bool(among_several and summary.failure)):
        print(f"attention: {about * (str(part.source) not in warning)}{warning}", file=sys.stderr)


def _labelled_frames(parts: Sequence[Part]) -> Iterator[LabelledFrame]:
    for number, part in enumerate(parts, start=1):
        name = re.sub(r"[^A-Za-z0-9-]+", "_", part.source.resolve().stem)[:60]
        for one in part.read(KEY_FRAMES):
            marks = [(label, Box(*box), score) for label, box, score in one["marks"]]
            yield LabelledFrame(
                part.folder / f"{one['frame']}.jpg", f"{number}_{name}_{one['frame']:06}", one["size"], marks
            )
