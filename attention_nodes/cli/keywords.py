"""A task's keywords, a bag's topics and a detector, from the command line."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.core.task import Keyword, Role
from attention_nodes.io.recordings.recording import BagTopics


def name_and_relevance(text: str) -> tuple[str, float]:
    """A name may itself hold an equals sign, so only a number after the last one is a relevance."""
    name, equals, number = text.rpartition("=")
    try:
        return (name, float(number)) if equals else (text, DEFAULT_RELEVANCE)
    except ValueError:
        return text, DEFAULT_RELEVANCE


def given_keywords(arguments: Namespace) -> list[Keyword]:
    texts = {Role.SUBJECT: arguments.subject, Role.ACTION: arguments.action, Role.OBJECT: arguments.keywords}
    parts = [(*name_and_relevance(text), role) for role in texts for text in texts[role]]
    instances = dict(getattr(arguments, "instance", ()))
    if strangers := set(instances) - {name for name, _, _ in parts}:
        raise AttentionError(
            f"--instance is about {min(strangers)!r}, which the task does not name; add it to the task"
        )
    return [Keyword(name, relevance, role, instances.get(name, "")) for name, relevance, role in parts]


def given_detector_file(arguments: Namespace) -> Path | None:
    """A topic's name has no dot."""
    given = getattr(arguments, "detector", [])
    if not any("." in one for one in given):
        return None
    if len(set(given)) > 1:
        raise AttentionError("--detector takes one file for all cameras, or else a topic for each")
    if (path := Path(given[0]).expanduser()).suffix.lower() not in (".onnx", ".txt", ".csv"):
        raise AttentionError(
            f"the detector {path} is neither an .onnx file nor MOT detections in .txt or .csv; "
            "`yolo export format=onnx` converts a model"
        )
    return path


def given_cameras(arguments: Namespace) -> list[BagTopics]:
    count, fields = max(len(arguments.topic), 1), {}
    for name in ("topic", "camera_info", "depth", "depth_info", "pose", "detector"):
        given = getattr(arguments, name, [])
        if name == "detector":
            given = [] if given_detector_file(arguments) else given * count if len(given) == 1 else given
        if given and len(given) != count:
            raise AttentionError(
                f"there are {len(given)} of --{name.replace('_', '-')} and {len(arguments.topic)} of --topic; "
                "give one for each camera, in the same order, with '' where a camera needs none"
            )
        fields["image" if name == "topic" else name] = given or [""] * count
    return [
        BagTopics(fixed_frame=arguments.fixed_frame, **{name: own[n] for name, own in fields.items()})
        for n in range(count)
    ]


def given_topics(arguments: Namespace) -> BagTopics:
    if len(cameras := given_cameras(arguments)) > 1:
        raise AttentionError("this command takes one camera; give --topic once")
    return cameras[0]
