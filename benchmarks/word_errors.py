"""Error measures 1 and 2 of Carbonetto and de Freitas (2003, section 3), on labelled test pictures."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from attention_nodes import Annotation
from attention_nodes.core.images import Array
from attention_nodes.io.pictures import read_picture


@dataclass(frozen=True)
class Truth:
    image: Array
    points: list[tuple[int, int]]  # row and column of the middle of each labelled patch
    words: list[list[str]]  # any of a patch's words is right


def read_truth(folder: Path) -> list[Truth]:
    """From test_truth.json, the words of a 7x4 grid; or from test_labels/, pictures that index classes.json."""
    truths = []
    for path in sorted((folder / "test").iterdir()):
        height, width = (image := read_picture(path)).shape[:2]
        if (folder / "test_truth.json").exists():
            points = [(int((r + 0.5) * height / 4), int((c + 0.5) * width / 7)) for r in range(4) for c in range(7)]
            words = json.loads((folder / "test_truth.json").read_bytes())[f"test/{path.name}"]
        else:
            classes = json.loads((folder / "classes.json").read_bytes())
            labels = read_picture(folder / "test_labels" / f"{path.stem}.png", cv2.IMREAD_GRAYSCALE)
            points = [(y, x) for y in range(8, height, 16) for x in range(8, width, 16)]
            words = [[classes[labels[point]]] if labels[point] else [] for point in points]
        if any(words):
            truths.append(
                Truth(image, [at for at, own in zip(points, words, strict=True) if own], [*filter(None, words)])
            )
    return truths


def said_at(annotation: Annotation, truth: Truth) -> list[str]:
    cells = ((np.array(truth.points) + 0.5) * annotation.labels.shape / truth.image.shape[:2]).astype(int)
    return [annotation.words[label] for label in annotation.labels[cells[:, 0], cells[:, 1]]]


def errors(truths: Sequence[Truth], said: Sequence[Sequence[str]]) -> tuple[float, float, dict[str, float]]:
    """Measure 1 weights a picture's patches alike and measure 2 its words. Last comes each word's precision."""
    first, second, by_word = [], [], defaultdict(list)
    for truth, answers in zip(truths, said, strict=True):
        wrong = np.array([answer not in words for answer, words in zip(answers, truth.words, strict=True)])
        own = {word: wrong[[word in words for words in truth.words]].mean() for words in truth.words for word in words}
        first.append(wrong.mean())
        second.append(np.mean(list(own.values())))
        for word, error in own.items():
            by_word[word].append(1 - error)
    return float(np.mean(first)), float(np.mean(second)), {word: float(np.mean(own)) for word, own in by_word.items()}
