"""Following one box with nothing taught: through long videos, and one person at a time through crowds."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from holding import Method, chosen
from intervals import print_table

from attention_nodes import Box
from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Array
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording

_PEOPLE, _FEWEST_FRAMES, _MOST_FRAMES = 8, 30, 150
_LONG_RATE, _RIGHT_IN_A_LONG_VIDEO, _RIGHT_IN_A_CROWD, _STRAYED = 25, 0.25, 0.3, 0.2


def _scored(method: Method, frames: Sequence[Array], boxes: Sequence[Box | None], rate: float, least: float) -> Array:
    """The share of its frames that it holds, the share of its boxes that are wrong, F1, and whether it has strayed."""
    assert boxes[0]
    step, right, claimed = method(frames[0], boxes[0]), 0, 0
    for n, (image, truth) in enumerate(zip(frames[1:], boxes[1:], strict=False)):
        found = list(step(image, (n + 1) / rate - 1 / 30).boxes.values())
        right, claimed = right + bool(truth and (overlaps(found, truth) >= least).any()), claimed + len(found)
    shown, wrong = sum(box is not None for box in boxes[1:]), (claimed - right) / max(claimed, 1)
    return np.array([right / shown, wrong, 2 * right / (claimed + shown), wrong > _STRAYED])


def _starts(people: Sequence[dict[str, Box]], view: Box) -> list[tuple[int, str]]:
    """The first few, each from where they first stand clear of the others and of the picture's edge."""
    starts: dict[str, int] = {}
    for n, boxes in enumerate(people):
        for who, (x, y, width, height) in boxes.items():
            others = [box for key, box in boxes.items() if key != who]
            is_inside = min(x, y, view.width - x - width, view.height - y - height) > 0
            if is_inside and overlaps(boxes[who], others).max(initial=0) < 0.02:
                starts.setdefault(who, n)
    lasting = ((n, who) for who, n in starts.items() if sum(who in boxes for boxes in people[n:]) >= _FEWEST_FRAMES)
    return sorted(lasting)[:_PEOPLE]


def _trials(method: Method, path: Path) -> Iterator[Array]:
    with open_recording(path, BagTopics()) as recording:
        frames, truth = [one.load() for one in recording.frames], json.loads(path.with_suffix(".json").read_text())
    if "boxes" in truth:
        yield _scored(method, frames, [box and Box(*box) for box in truth["boxes"]], _LONG_RATE, _RIGHT_IN_A_LONG_VIDEO)
        return
    people = [{who: Box(*box) for who, box in one["people"].items()} for one in truth["frames"]]
    for first, who in _starts(people, Box(0, 0, *frames[0].shape[1::-1])):
        boxes = [one.get(who) for one in people[first : first + _MOST_FRAMES + 1]]
        yield _scored(method, frames[first:], boxes, truth["rate"], _RIGHT_IN_A_CROWD)


def main() -> None:
    paths, methods = chosen(__doc__)
    for name, method in methods:
        figures = np.array([np.mean(list(_trials(method, path)), axis=0) for path in paths])
        names = [*(path.stem for path in paths), "Mean"]
        rows = [[own, *row] for own, row in zip(names, np.round([*figures, figures.mean(axis=0)], 3), strict=True)]
        print_table(name, ["Video", "Held", "Wrong", "F1", "Strayed"], rows)


if __name__ == "__main__":
    main()
