"""Holding an object through real video, letting go when it has gone, and finding it again; beside OpenCV's CSRT."""

from __future__ import annotations

import os
import time
from pathlib import Path

import cv2
import numpy as np
from holding import FPS, Method, chosen, read_video
from intervals import print_table

from attention_nodes.core.geometry import Box, overlaps
from attention_nodes.core.images import Array

_AWAY_FRAMES, _SKIPPED_FRAMES, RIGHT_OVERLAP = 45, 60, 0.3
_COLUMNS = ["Recall", "Precision", "Found again", "Ids", "CPU ms"]


def interrupted(path: Path, other: Path) -> list[tuple[Array, Box | None]]:
    """Half of the video, then a part of another, and then the rest from two seconds further on."""
    _, frames, boxes = read_video(path)
    away = [(cv2.resize(frame, frames[0].shape[1::-1]), None) for frame in read_video(other, _AWAY_FRAMES).frames]
    shown, half = list(zip(frames, boxes, strict=True)), len(frames) // 2
    return [*shown[:half], *away, *shown[half + _SKIPPED_FRAMES :]]


def _trial(method: Method, path: Path, other: Path) -> list[float]:
    (image, first_box), *_ = cut = interrupted(path, other)
    assert first_box
    back = [box for _, box in cut].index(None) + _AWAY_FRAMES
    step, start = method(image, first_box), time.process_time()
    answers = [step(frame, n / FPS).boxes for n, (frame, _) in enumerate(cut)]
    cpu_ms = 1e3 * (time.process_time() - start) / len(cut)
    ids = [
        next((key for key, box in answer.items() if truth and overlaps(box, truth) >= RIGHT_OVERLAP), None)
        for answer, (_, truth) in zip(answers, cut, strict=True)
    ]
    right = np.array([key is not None for key in ids])
    again = float(right[back:][:FPS].any())
    return [
        right.sum() / (len(cut) - _AWAY_FRAMES),
        right.sum() / max(sum(map(len, answers)), 1),
        again,
        len(set(ids) - {None}),
        cpu_ms,
    ]


def sift_time_ms(frames: list[Array]) -> float:
    sift, start = (
        cv2.SIFT.create(),
        os.times().user,
    )  # page faults depend on the allocator's state, so they are left out
    for frame in frames * 3:
        sift.detectAndCompute(cv2.resize(frame, (640, 480)), None)
    return 1e3 * (os.times().user - start) / len(frames) / 3


def main() -> None:
    (paths, methods), rows = chosen(__doc__), []
    sift_ms = sift_time_ms([read_video(path, 1).frames[0] for path in paths])
    for name, method in methods:
        figures = np.array([_trial(method, path, paths[n - 2]) for n, path in enumerate(paths)])
        by_video = [[path.stem, *np.round(row, 3)] for path, row in zip(paths, figures, strict=True)]
        print_table(name, ["Video", *_COLUMNS], by_video)
        means = figures.mean(axis=0)
        rows.append([name, *np.round([*means, means[-1] / sift_ms, figures[:, 0].min()], 3)])
    print_table(f"Means. SIFT takes {sift_ms:.0f} ms.", ["Method", *_COLUMNS, "Of SIFT", "Least recall"], rows)


if __name__ == "__main__":
    main()
