"""What a user's own detector gives, as observations."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, clipped
from attention_nodes.core.limits import MOST_BOXES, MOST_ENTITIES, within_limit
from attention_nodes.core.messages import Observation, Observations
from attention_nodes.core.scores import log_odds_of
from attention_nodes.core.sources import Source
from attention_nodes.core.task import checked_box, checked_name

Boxed = tuple[str, Box, float]  # a label and a score with their box
Labels = Iterable[str] | Mapping[int, str]
SILENT_DETECTOR = "the detector has not answered lately"
_FORM = "give (label, (x, y, width, height), score) for each, a supervision.Detections, or an Ultralytics result"
_MOST_LISTED = 8


def checked_labels(labels: Labels) -> dict[int, str]:
    """By class number."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise AttentionError(f"external_labels is {labels!r:.60}; give a list of names, such as ['person', 'cup']")
    with about("external_labels"):
        numbered = labels.items() if isinstance(labels, Mapping) else enumerate(labels)
        checked = {number: checked_name(name) for number, name in numbered}
        within_limit(len(checked), MOST_ENTITIES, "labels")
    return checked


def boxed(given: Any, labels: Mapping[int, str]) -> list[Boxed]:
    """Refuses what is no list of detections. Its values are judged later, one by one."""
    if not labels:
        raise AttentionError("detections need their labels; make the Attention with external_labels=[...]")
    if isinstance(given, list) and len(given) == 1 and hasattr(given[0], "boxes"):  # as `model(image)` returns it
        given = given[0]
    try:
        rows = [(kind, Box(*map(float, box)), float(score)) for kind, box, score in _rows(given)]
    except (TypeError, ValueError, LookupError, AttributeError):
        raise AttentionError(f"the detections are {given!r:.80}; {_FORM}") from None
    within_limit(len(rows), MOST_BOXES, "detections in a frame")
    return [
        (labels.get(int(kind), str(kind)) if isinstance(kind, numbers.Integral) else str(kind), box, score)
        for kind, box, score in rows
    ]


def _rows(given: Any) -> Iterable[Any]:
    if hasattr(given, "boxes"):  # Ultralytics
        corners, scores = given.boxes.xyxy.tolist(), given.boxes.conf.tolist()
        kinds = [given.names[int(number)] for number in given.boxes.cls.tolist()]
    elif hasattr(given, "xyxy"):  # supervision, where all but the boxes is optional
        corners, kinds = given.xyxy.tolist(), getattr(given, "data", {}).get("class_name", given.class_id)
        scores = [1.0] * len(corners) if given.confidence is None else given.confidence
        kinds = [0] * len(corners) if kinds is None else kinds
    else:
        return list(given)
    return zip(kinds, ((x, y, right - x, bottom - y) for x, y, right, bottom in corners), scores, strict=True)


def observed(
    detections: Sequence[Boxed], labels: Mapping[int, str], frame: Frame, threshold: float
) -> tuple[Observations, list[str]]:
    """Those that can be used, the surest first; and one message for each kind of fault in the others."""
    usable, faults, names = [], dict[str, str](), dict.fromkeys(labels.values())
    for label, box, score in detections:
        try:
            kind = "label"
            if label not in names and (label := checked_name(label)) not in names:
                known = ", ".join([*names][:_MOST_LISTED]) + " and so on" * (len(names) > _MOST_LISTED)
                raise AttentionError(f"{label!r} is not among its labels ({known}); add it to them")
            kind = "score"
            if not 0 <= score <= 1:
                raise AttentionError(f"a score is {score}; give a finite one from 0 to 1")
            kind = "box"
            usable.append(Observation(label, _inside(checked_box(box), frame), log_odds_of(score)))
        except AttentionError as error:
            faults.setdefault(kind, f"the detector's box is left out, for its {kind}: {error}")
    usable.sort(key=lambda one: -one.log_odds)
    return Observations(Source.DETECTOR, frame, 0, threshold, tuple(usable)), list(faults.values())


def _inside(box: Box, frame: Frame) -> Box:
    if min((inside := clipped(box, frame.width, frame.height))[2:]) <= 1:
        raise AttentionError(
            f"{tuple(round(one, 2) for one in box)} is outside the {frame.width}x{frame.height} image, or under a "
            "pixel wide; give boxes in that image's pixels"
        )
    return inside
