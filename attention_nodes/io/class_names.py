"""The names of a detector's classes, by their numbers."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import yaml

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.task import checked_name
from attention_nodes.io.datasets.labelled import read_text, refused_as
from attention_nodes.io.datasets.yolo import numbered

_SUFFIXES = (".txt", ".names", ".labels", ".yaml", ".yml", ".json")


def names_file(given: str) -> Path | None:
    """None for a list of names. A file's name that is mistyped must not pass for a class."""
    path = Path(given).expanduser()
    if path.suffix.lower() in _SUFFIXES:
        return path
    return path if "," not in given and ("/" in given or path.is_file()) else None


def class_names(given: str) -> dict[int, str]:
    """From names with commas between them, or a file: a name a line, Ultralytics' data.yaml, or depthai's JSON.

    A blank keeps its number, so that the names after it keep theirs.
    """
    if not given.strip():
        return {}
    path = names_file(given)
    with about(str(path or "the detector's labels")):
        listed = _listed_in(path) if path else numbered(given.split(","))
        if not (names := {n: checked_name(name) for n, name in listed.items() if str(name).strip()}):
            raise AttentionError("there is no name; give at least one")
    return names


def _listed_in(path: Path) -> dict[int, Any]:
    text = read_text(path)
    if path.suffix.lower() == ".json":
        with refused_as("it is not a depthai configuration", "it needs `labels` under `mappings`"):
            return numbered(json.loads(text)["mappings"]["labels"])
    if path.suffix.lower() in (".yaml", ".yml"):
        with refused_as("it is not a YOLO data file", "it needs a list or a mapping of `names`", yaml.YAMLError):
            return numbered(yaml.load(text, yaml.BaseLoader)["names"])
    return numbered(text.splitlines())
