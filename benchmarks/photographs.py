"""Search sets: folders with teach.json and scenes.json in COCO format."""

from __future__ import annotations

from pathlib import Path

from attention_nodes import Attention
from attention_nodes.io.datasets.labels import read_examples


def taught(folder: Path, profile: str, shots: int) -> Attention:
    attention = Attention(profile)
    for example in read_examples(folder / "teach.json", shots):
        attention.teach(example.name, example.picture.read(), example.boxes)
    return attention
