"""What the views that a track gathers add to one taught picture, and whether they drift in a long run."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from holding import FPS, Video, read_video
from intervals import print_table

from attention_nodes import Attention, Box
from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Array

_TRIALS, _FRAMES_IN_A_TRIAL, _RIGHT_OVERLAP = 8, 4, 0.3


def _sought_afresh(attention: Attention, shown: Sequence[tuple[Array, Box | None]]) -> list[float]:
    """The shares of the pictures with a right find, and with a wrong one. Time rewinds for each, to end all tracks."""
    outcomes = []
    for image, box in shown:
        *_, found = (attention.step(image, n / FPS).detections for n in range(_FRAMES_IN_A_TRIAL))
        right = [bool(box and overlaps(one.box, box) >= _RIGHT_OVERLAP) for one in found]
        outcomes.append((any(right), not all(right)))
    return list(np.mean(outcomes, axis=0))


def _trial(video: Video, other: Video, profile: str, laps: int) -> list[float]:
    (attention := Attention(profile)).teach("thing", video.frames[0], [video.boxes[0]])
    attention.set_task({"thing": 2.0})
    half, size, figures = len(video.frames) // 2, video.frames[0].shape[1::-1], []
    spans = (FPS, half - 1), (half + FPS, len(video.frames) - 1)
    tried = [[(video.frames[n], video.boxes[n]) for n in np.linspace(*span, _TRIALS).astype(int)] for span in spans]
    elsewhere = [cv2.resize(frame, size) for frame in other.frames]
    for count in (0, 1, laps - 1)[: 2 + (laps > 1)]:
        for n, frame in enumerate([*video.frames[:half], *elsewhere] * count):
            attention.step(frame, n / FPS)
        watched, later = (_sought_afresh(attention, shown) for shown in tried)
        figures += [watched[0], later[0], (watched[1] + later[1]) / 2]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help='NAME.mp4, and NAME.json with "boxes": one for each frame')
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--laps", type=int, default=6, help="of each video's first half, and a second of another")
    arguments, rows = parser.parse_args(), []
    for n, path in enumerate(paths := sorted(arguments.folder.glob("*.mp4"))):
        rows.append(
            [path.stem, *_trial(read_video(path), read_video(paths[n - 2], FPS), arguments.profile, arguments.laps)]
        )
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0).round(3)])
    columns = [
        f"{laps} laps: {kind}"
        for laps in sorted({0, 1, arguments.laps})
        for kind in ("first half", "second half", "wrong")
    ]
    print_table("The share of pictures in which it is found", ["Video", *columns], rows)


if __name__ == "__main__":
    main()
