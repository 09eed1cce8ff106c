"""What a frame costs as the saved map grows: the usual one, and those in which an object comes or goes."""

from __future__ import annotations

import argparse
import tempfile
import time

import cv2
import numpy as np
from intervals import print_table
from skimage import data

from attention_nodes import Attention, Calibration

_WITH = cv2.cvtColor(data.stereo_motorcycle()[0], cv2.COLOR_RGB2BGR)[:480, :640].copy()
_WITHOUT, _BOX = _WITH.copy(), (290, 200, 70, 70)
_WITH[200:270, 290:360] = cv2.resize(cv2.cvtColor(data.chelsea(), cv2.COLOR_RGB2BGR)[60:280, 130:350], (70, 70))
_DEPTH, _LENS = np.full((480, 640), 2.0, np.float32), Calibration(500, 500, 320, 240)
_APART_M, _FRAMES_AT_A_PLACE = 3.0, 4


def _figures(places: int) -> list[object]:
    with tempfile.TemporaryDirectory() as memory:
        (attention := Attention("lite", memory, stable_frame="map")).teach("it", _WITH, [_BOX])
        attention.set_task({"it": 2.0})
        stamp, pose = 0.0, np.eye(4)

        def step(image: cv2.typing.MatLike, frame_id: str) -> tuple[float, int]:
            nonlocal stamp
            stamp, start = stamp + 1 / 30, time.perf_counter()
            glance = attention.step(image, stamp, calibration=_LENS, depth=_DEPTH, pose=pose, frame_id=frame_id)
            return 1e3 * (time.perf_counter() - start), len(glance.detections)

        for place in range(places):  # a new frame id ends the tracks
            pose[0, 3] = _APART_M * place
            for _ in range(_FRAMES_AT_A_PLACE):
                step(_WITH, str(place))
        ms, seen = np.array([step(_WITH if n // 20 % 2 else _WITHOUT, "last") for n in range(800)]).T
        changing = np.diff(seen, prepend=0) != 0
        start = time.perf_counter()
        count = len(attention.where_is("it"))
        answer_ms = 1e3 * (time.perf_counter() - start)
    return [count, *(f"{value:.1f}" for value in (ms[~changing].mean(), ms[changing].mean(), answer_ms))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, nargs="+", default=[1, 1000])
    rows = [_figures(places) for places in parser.parse_args().places]
    print_table("Milliseconds", ["Places", "Usual frame", "An object comes or goes", "where_is, of all"], rows)


if __name__ == "__main__":
    main()
