"""A task's keywords and a bag's topics, from the command line."""

from __future__ import annotations

from argparse import Namespace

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


def given_topics(arguments: Namespace) -> BagTopics:
    return BagTopics(arguments.topic, arguments.camera_info, arguments.depth, arguments.pose, arguments.fixed_frame)
