"""People tracked from a detector's boxes, beside ByteTrack, which needs `pip install supervision==0.26.1`."""

from __future__ import annotations

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import supervision
from intervals import print_table
from scipy.optimize import linear_sum_assignment
from video import sift_time_ms

from attention_nodes import Attention, Box
from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Array
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording

Boxes = dict[int, Box]  # by id
Step = Callable[[Array, float, Any], Boxes]  # from an image, its stamp, and the detections if there are any
_RIGHT = 0.5  # an overlap


def _ours(looks_per_s: float) -> Step:
    (attention := Attention(external_labels=["person"])).set_task({"person": 2.0})
    return lambda image, stamp, given: {
        one.id: one.box for one in attention.step(image, stamp, detections=given).detections
    }


def _bytetrack(looks_per_s: float) -> Step:
    """With supervision's settings. Between the detector's frames its last boxes stand."""
    tracker, last = supervision.ByteTrack(frame_rate=looks_per_s), Boxes()

    def step(image: Array, stamp: float, given: Any) -> Boxes:
        if given is not None:
            tracked = tracker.update_with_detections(given)
            last.clear()
            for own, (x, y, right, bottom) in zip(tracked.tracker_id.tolist(), tracked.xyxy.tolist(), strict=True):
                last[own] = Box(x, y, right - x, bottom - y)
        return dict(last)

    return step


def _detections(rows: Sequence[Sequence[float]]) -> Any:
    x, y, width, height, scores = np.reshape(rows, (-1, 5)).T
    return supervision.Detections(
        np.column_stack([x, y, x + width, y + height]), confidence=scores, class_id=np.zeros(len(x), int)
    )


def idf1(labels: Sequence[Any], answers: Sequence[Boxes]) -> float:
    """Ristani et al. (2016): the F1 of the boxes, where each person may have only one id in the whole video."""
    together, boxes = Counter[tuple[str, int]](), 0
    for own, found in zip(labels, answers, strict=True):
        is_on = overlaps([*own["people"].values()], [*found.values()]) >= _RIGHT
        persons, ids = list(own["people"]), list(found)
        together.update((persons[row], ids[column]) for row, column in np.argwhere(is_on).tolist())
        is_ignored = (overlaps(own["ignored"], [*found.values()]) >= _RIGHT).any(axis=0) & ~is_on.any(axis=0)
        boxes += len(own["people"]) + len(found) - int(is_ignored.sum())
    people, used = {person for person, _ in together}, {one for _, one in together}
    table = np.array([[together[person, one] for one in used] for person in people])
    return 2 * float(table[linear_sum_assignment(table, maximize=True)].sum()) / boxes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        type=Path,
        help='NAME.mp4, and NAME.json with a "rate" and "frames", each with "people" by id, "ignored" and "detections"',
    )
    cv2.setNumThreads(1)
    rows = []
    for path in sorted(parser.parse_args().folder.glob("*.mp4")):
        truth = json.loads(path.with_suffix(".json").read_text())
        with open_recording(path, BagTopics()) as recording:
            images = [frame.load() for frame in recording.frames]
        given, unit_s = [_detections(one["detections"]) for one in truth["frames"]], sift_time_ms(images[::20]) / 1e3
        for every in (1, 5):
            for name, method in (("ours", _ours), ("ByteTrack", _bytetrack)):
                step, start = method(truth["rate"] / every), time.process_time()
                answers = [
                    step(one, n / truth["rate"], None if n % every else given[n]) for n, one in enumerate(images)
                ]
                cost = (time.process_time() - start) / len(images) / unit_s
                rows.append([path.stem, str(every), name, f"{idf1(truth['frames'], answers):.3f}", f"{cost:.3f}"])
    print_table("Crowds", ["Video", "Frames to a detection", "Method", "IDF1", "Of SIFT"], rows)


if __name__ == "__main__":
    main()
