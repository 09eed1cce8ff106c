"""Search sets: folders with teach.json and scenes.json in COCO format."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from attention_nodes import Attention, Box, Fixation
from attention_nodes.images import Array
from attention_nodes.io.coco import read_coco
from attention_nodes.io.pictures import read_picture

MOST_FIXATIONS = 20


def taught(folder: Path, profile: str, shots: int) -> Attention:
    attention = Attention(profile)
    for example in read_coco(folder / "teach.json", shots):
        attention.teach(example.name, read_picture(example.picture), example.boxes)
    return attention


def is_on(x: float, y: float, boxes: Sequence[Box], image: Array) -> bool:
    margin = 0.01 * max(image.shape[:2])
    return any(
        -margin <= x - box.x <= box.width + margin and -margin <= y - box.y <= box.height + margin for box in boxes
    )


def fixations_needed(fixations: Sequence[Fixation], boxes: Sequence[Box], image: Array) -> int:
    """One more than the most allowed, for a miss."""
    hits = (n for n, fixation in enumerate(fixations, start=1) if is_on(fixation.x, fixation.y, boxes, image))
    return next(hits, MOST_FIXATIONS + 1)
