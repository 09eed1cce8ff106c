"""What the user's detector can report, as the nodes' parameters say."""

from __future__ import annotations

from pathlib import Path

from attention_nodes.core.detections import checked_labels
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import Settings
from attention_nodes.io.class_names import class_names
from attention_nodes.models.external.onnx_detector import onnx_labels


def detector_labels(settings: Settings) -> dict[int, str]:
    """By class number; none if there is no detector."""
    if settings.runs_detector and not settings.detector_labels:
        return checked_labels(onnx_labels(Path(settings.detector)))
    if settings.runs_detector:
        raise AttentionError("a detector's file has its own labels; leave detector_labels out")
    if bool(settings.detector) != bool(settings.detector_labels):
        raise AttentionError(
            "a detector's topic needs its labels, so that a task can name them; "
            "give both detector:=TOPIC and detector_labels:=person,cup or a file of names"
        )
    return class_names(settings.detector_labels)
