"""What the relevance map costs: for each frame, for an answer among 1,000 entries, and in memory on a large floor."""

from __future__ import annotations

import argparse
import itertools
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from intervals import print_table
from skimage import data

from attention_nodes import Attention, Calibration
from attention_nodes.working_memory.lookouts import Lookouts
from attention_nodes.working_memory.marks import Marks
from attention_nodes.working_memory.seeking import Seeking

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from search_flat import FLAT
from simulated_flat import LENS, camera_frame, room, standing

_LABELS = ["cup", "sofa", "table", "counter", "chair"]
_spent_s = [0.0]


def _timed(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        start, result = time.thread_time(), method(*arguments)
        _spent_s[0] += time.thread_time() - start
        return result

    return call


def _added_share(profile: str, by_detector: bool) -> list[object]:
    """A 640x480 camera at 30 Hz pans over the example's flat, in which the cup is missing."""
    attention = Attention(profile, external_labels=_LABELS if by_detector else ())
    if not by_detector:
        attention.teach("cup", cv2.cvtColor(data.coffee(), cv2.COLOR_RGB2BGR), [(170, 20, 240, 280)])
    attention.set_task({"cup": 2.0})
    lens, total_s, count = Calibration(2 * LENS.fx, 2 * LENS.fy, 319.5, 239.5), 0.0, 150
    for n in range(-30, count):
        frame = camera_frame(FLAT, 1.2 + n / 200, 2.4, n / 60, -0.3)
        boxes = [(label, 2 * np.array(box), score) for label, box, score in frame["detections"]]
        frame |= {"image": cv2.resize(frame["image"], (640, 480)), "calibration": lens}
        frame["detections"] = boxes if by_detector else None
        total_s, _spent_s[0] = (total_s, _spent_s[0]) if n else (0.0, 0.0)
        start = time.process_time()
        attention.step(stamp=n / 30, **frame)
        total_s += time.process_time() - start
    name = "A detector's boxes, without its own cost" if by_detector else f"A taught cup, in `{profile}`"
    return [name, round(1000 * total_s / count, 1), round(_spent_s[0] / (total_s - _spent_s[0]), 3)]


def _on_a_large_floor(side_m: float) -> list[list[object]]:
    """A robot crosses a hall with a table every 3 m, and looks round every 9 m. It then does so again."""
    steps, hall = np.arange(1.5, side_m - 1, 3.1), room(side_m, side_m)
    tables = [standing("table", x, y, 1.0, 0.7, 0.75) for x, y in itertools.product(steps, steps)]
    attention, stamps, rows = Attention("lite", external_labels=_LABELS), itertools.count(), list[list[object]]()
    attention.set_task({"cup": 2.0})
    start_mb = psutil.Process().memory_info().rss / 1e6
    for lap, shift in enumerate((1.55, 4.65), start=1):
        for x, y in itertools.product(steps[:-1:3] + shift, repeat=2):
            near = hall + [one for one in tables if math.dist(one.low[:2], (x, y)) < 7.5]
            for pan in np.arange(6) * math.tau / 6:
                frame, stamp = (
                    camera_frame(near, min(x, side_m - 0.5), min(y, side_m - 0.5), pan, -0.4),
                    12 * next(stamps),
                )
                frame["depth"][frame["depth"] > 5.5] = 0  # the sensor's range, within which all is drawn
                for n in range(2):
                    attention.step(stamp=stamp + n / 3, **frame)
        times = []
        for _ in range(7):
            start = time.process_time()
            attention.where_to_look()
            times.append(time.process_time() - start)
        grown_mb = psutil.Process().memory_info().rss / 1e6 - start_mb
        rows.append([lap, len(attention.where_is()), round(1000 * statistics.median(times)), round(grown_mb)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=float, default=100.0, help="Of the floor, in metres; 0 leaves that part out.")
    side_m = parser.parse_args().side
    for owner, name in ((Lookouts, "see"), (Seeking, "nearby"), (Marks, "show")):
        setattr(owner, name, _timed(getattr(owner, name)))
    rows = [_added_share("deep", False), _added_share("lite", False), _added_share("lite", True)]
    print_table("For each frame", ["Source", "CPU ms", "Added by the relevance map"], rows)
    if side_m:
        columns = ["Laps", "Things", "CPU ms for an answer", "MB more than at the start"]
        print_table(f"On a floor of {side_m:g} by {side_m:g} m", columns, _on_a_large_floor(side_m))


if __name__ == "__main__":
    main()
