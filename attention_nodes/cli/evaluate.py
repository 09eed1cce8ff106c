"""evaluate: how well search and detection work on the user's own pictures."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import existing_memory
from attention_nodes.cli.evaluation import Evaluation, Failure
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.images import Array
from attention_nodes.core.task import checked_name, unknown_object
from attention_nodes.io.datasets.labels import read_examples, read_scenes
from attention_nodes.io.drawing import close_up
from attention_nodes.io.pictures import WRITABLE_SUFFIXES

_COLUMNS, _OF_EACH_KIND = 6, 12


def evaluate(arguments: Namespace) -> None:
    scenes = read_scenes(arguments.scenes)
    _check_outputs(arguments, [picture.path for picture in scenes])
    if missing := [picture.path for picture in scenes if not picture.path.is_file()]:
        raise AttentionError(
            f"{arguments.scenes} names {missing[0]}, which is missing; file_name is relative to the file"
        )
    partly_labelled = list(map(checked_name, arguments.partly_labelled))
    evaluation = Evaluation(_taught(arguments), partly_labelled)
    labelled, taught = {one.name for objects in scenes.values() for one in objects}, evaluation.by_object
    if strangers := set(partly_labelled) - set(taught):
        raise unknown_object(min(strangers), taught)
    if not labelled & set(taught):
        raise AttentionError(
            f"{arguments.scenes} labels none of the taught objects ({', '.join(taught)}); match the names"
        )
    if untaught := labelled - set(taught):
        print(f"attention: not taught, so left out: {', '.join(sorted(untaught))}", file=sys.stderr)
    for picture, objects in tqdm(scenes.items(), desc="searching", unit="picture", disable=None):
        with about(picture.path.name):
            evaluation.add(picture, objects)

    figures, overall = {name: tally.figures() for name, tally in taught.items()}, evaluation.overall.figures()
    width = max(map(len, [*figures, "object"]))
    print(f"{'object':{width}}", *(f"{key:>9}" for key in overall))
    for name, row in (*figures.items(), ("(all)", overall)):
        print(f"{name:{width}}", *(_cell(key, value) for key, value in row.items()))
    if arguments.json:
        arguments.json.write_text(json.dumps({"all": overall, "objects": figures}, indent=1) + "\n")
    if arguments.sheet and evaluation.failures:
        arguments.sheet.write_bytes(cv2.imencode(arguments.sheet.suffix, _sheet(evaluation.failures))[1].tobytes())
    elif arguments.sheet:
        print("attention: nothing failed, so there is no sheet", file=sys.stderr)


def _cell(key: str, value: float | None) -> str:
    return f"{'-':>9}" if value is None else f"{value:9.{0 if key in ('searches', 'cpu_ms') else 3}f}"


def _check_outputs(arguments: Namespace, pictures: list[Path]) -> None:
    if arguments.sheet and arguments.sheet.suffix.lower() not in WRITABLE_SUFFIXES:
        raise AttentionError(f"{arguments.sheet} is not a picture's name; end it in .png or .jpg")
    taught = [one.picture.path for one in read_examples(arguments.teach)] if arguments.teach else []
    inputs = {path.resolve() for path in (arguments.scenes, arguments.teach, *pictures, *taught) if path}
    for path in filter(None, (arguments.sheet, arguments.json)):
        in_memory = arguments.memory and path.resolve().is_relative_to(arguments.memory.expanduser().resolve())
        if path.resolve() in inputs or in_memory or not path.parent.is_dir():
            raise AttentionError(f"{path} is an input, or its folder does not exist; choose another name")


def _taught(arguments: Namespace) -> Attention:
    settings = {name: getattr(arguments, name) for name in ("weights", "threads", "provider", "threshold")}
    if arguments.memory and arguments.shots:
        raise AttentionError("--shots is for --teach; leave it out")
    attention = Attention(arguments.profile, arguments.memory and existing_memory(arguments.memory), **settings)
    for example in read_examples(arguments.teach, arguments.shots) if arguments.teach else ():
        with about(f"{arguments.teach}, {example.name!r} in {example.picture.path.name}"):
            attention.teach(example.name, *example.shown())
    return attention


def _sheet(failures: Sequence[Failure]) -> Array:
    """The surest wrong finds, and then the largest objects that were missed."""
    tiles: list[Array] = []
    for missed in (False, True):
        worst = sorted((one for one in failures if one.missed == missed), key=lambda one: -one.badness)[:_OF_EACH_KIND]
        tiles += [close_up(one.picture.read(), one.box, (*one.notes, one.picture.path.name)) for one in worst]
        tiles += [np.zeros_like(tiles[0]) for _ in range(-len(tiles) % _COLUMNS)]
    return np.vstack([np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)])
