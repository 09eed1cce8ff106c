"""evaluate: how well it works on the user's own pictures, or on a recording."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping
from pathlib import Path

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import existing_memory
from attention_nodes.cli.outputs import check_outputs, open_text, tell, write_picture
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.core.task import checked_name, unknown_object
from attention_nodes.io.datasets.labels import TO_TEACH, read_examples, read_scenes
from attention_nodes.io.datasets.mot import read_tracks
from attention_nodes.io.datasets.yolo import label_file
from attention_nodes.io.recordings.bags import is_bag
from attention_nodes.io.recordings.recording import DEFAULT_FPS, BagTopics
from attention_nodes.io.recordings.sources import files_of, is_picture, is_video_or_bag, open_recording
from attention_nodes.review.charts import precision_against_recall, sheet
from attention_nodes.review.comparison import Result, changes
from attention_nodes.review.picture_scores import PictureScores
from attention_nodes.review.scores import Figures, point_for
from attention_nodes.review.search import SearchPlan, Summary, glances
from attention_nodes.review.track_scores import TrackScores

_WHOLE_NUMBERS = ("searches", "cpu_ms", "boxes", "switches")


def evaluate(arguments: Namespace) -> None:
    earlier = Result.read(arguments.compare) if arguments.compare else None
    scores = _of_recording(arguments) if arguments.tracks else _of_pictures(arguments)
    figures, curve = {name: tally.figures() for name, tally in scores.by_object.items()}, scores.overall.curve()
    overall, point = scores.overall.figures(), point_for(arguments.precision, curve)
    document = {
        "all": overall,
        "objects": figures,
        "for_precision": point and point._asdict(),
        "curve": [one._asdict() for one in curve],
        "errors": [one.to_document() for one in scores.mistakes],
    }
    _print_table({**figures, "(all)": overall})
    remarks = [f"no threshold gives a precision of {arguments.precision:g}"]
    if point:
        remarks = [
            f"--threshold {point.threshold:g} gives precision {point.precision:.3f} and recall {point.recall:.3f}"
        ]
    if earlier:
        remarks += [
            f"compared with {arguments.compare}:",
            *(f"  {line}" for line in changes(earlier, Result.of(document))),
        ]
    print(*remarks, sep="\n", file=sys.stderr)
    if arguments.json:
        with open_text(arguments.json) as file:
            print(json.dumps(document, indent=1), file=file)
    if arguments.curve:
        curves = {"(all)": curve, **({"(earlier)": earlier.curve} if earlier else {})}
        curves |= {name: one.curve() for name, one in scores.by_object.items()}
        write_picture("evaluate --curve", arguments.curve, precision_against_recall(curves))


def _print_table(rows: Mapping[str, Figures]) -> None:
    width = max(map(len, [*rows, "object"]))
    print(f"{'object':{width}}", *(f"{key:>9}" for key in rows["(all)"]))
    for name, row in rows.items():
        cells = (
            f"{'-':>9}" if value is None else f"{value:9.{3 * (key not in _WHOLE_NUMBERS)}f}"
            for key, value in row.items()
        )
        print(f"{name:{width}}", *cells, flush=True)


def _of_pictures(arguments: Namespace) -> PictureScores:
    if is_video_or_bag(arguments.scenes):
        raise AttentionError(f"{arguments.scenes} is a recording; give its labelled tracks with --tracks")
    scenes = read_scenes(arguments.scenes)
    pictures = {str(picture.path): picture for picture in scenes}
    _check_paths(arguments, [picture.path for picture in scenes])
    if missing := [picture.path for picture in scenes if not picture.path.is_file()]:
        raise AttentionError(
            f"{arguments.scenes} names {missing[0]}, which is missing; file_name is relative to the file"
        )
    (attention, names), partly_labelled = _taught(arguments), list(map(checked_name, arguments.partly_labelled))
    if strangers := set(partly_labelled) - set(names):
        raise unknown_object(min(strangers), names)
    _check_names(arguments.scenes, {one.name for objects in scenes.values() for one in objects}, names)
    scores = PictureScores(attention, names, partly_labelled)
    for picture, objects in tqdm(scenes.items(), desc="searching", unit="picture", disable=None):
        with about(picture.path.name):
            scores.add(picture, objects)
    if arguments.sheet and scores.mistakes:
        write_picture("evaluate --sheet", arguments.sheet, sheet(scores.mistakes, lambda path: pictures[path].read()))
    elif arguments.sheet:
        tell("nothing failed, so there is no sheet")
    return scores


def _of_recording(arguments: Namespace) -> TrackScores:
    if arguments.sheet or arguments.partly_labelled:
        raise AttentionError("--sheet and --partly-labelled are for pictures; leave them out, and choose with --find")
    tracks, path = read_tracks(arguments.tracks), arguments.scenes
    _check_paths(arguments, [arguments.tracks, arguments.tracks.with_name("labels.txt"), *files_of(path)])
    (attention, names), labelled = _taught(arguments), {one.name for own in tracks.values() for one in own}
    if any(labelled):
        _check_names(arguments.tracks, labelled, names)
    attention.set_task(dict.fromkeys(names, DEFAULT_RELEVANCE))
    scores, summary = TrackScores(names if any(labelled) else (), arguments.overlap), Summary()
    fps = arguments.fps or (DEFAULT_FPS if path.is_dir() and not is_bag(path) else None)
    with open_recording(path, BagTopics(arguments.topic), fps) as recording:
        for frame, _, glance in glances(SearchPlan({}, ()), attention, recording, path, summary):
            scores.add(
                frame.index, glance.detections, [one for one in tracks.get(frame.index, ()) if one.name in ("", *names)]
            )
    if max(tracks) >= (count := summary.processed + summary.skipped):
        raise AttentionError(
            f"{arguments.tracks} labels frame {max(tracks) + 1}, and {path} has {count}; give its own tracks"
        )
    return scores


def _check_names(path: Path, labelled: set[str], names: Collection[str]) -> None:
    if labelled.isdisjoint(names):
        raise AttentionError(f"{path} labels none of the taught objects ({', '.join(names)}); match the names")
    if others := labelled.difference(names):
        tell(f"not taught, so left out: {', '.join(sorted(others))}")


def _check_paths(arguments: Namespace, inputs: list[Path]) -> None:
    inputs += [one.path for one in read_scenes(arguments.teach, TO_TEACH)] if arguments.teach else []
    labels = map(label_file, filter(is_picture, inputs))  # an empty one says that its picture shows nothing
    check_outputs(
        {f"evaluate --{name}": getattr(arguments, name) for name in ("sheet", "curve", "json")},
        [arguments.scenes, arguments.teach, arguments.compare, *inputs, *labels],
        arguments.memory,
    )


def _taught(arguments: Namespace) -> tuple[Attention, list[str]]:
    """With the names to look for."""
    settings = {name: getattr(arguments, name) for name in ("weights", "threads", "provider", "threshold")}
    if not (arguments.teach or arguments.memory or arguments.find):
        raise AttentionError("there is nothing to look for; give --memory or --teach, or in the profile open --find")
    if arguments.shots and not arguments.teach:
        raise AttentionError("--shots is for --teach; leave it out")
    attention = Attention(arguments.profile, arguments.memory and existing_memory(arguments.memory), **settings)
    for example in read_examples(arguments.teach, arguments.shots) if arguments.teach else ():
        with about(f"{arguments.teach}, {example.name!r} in {example.picture.path.name}"):
            attention.teach(example.name, *example.shown())
    return attention, list(map(checked_name, arguments.find)) or [one.name for one in attention.list_objects()]
