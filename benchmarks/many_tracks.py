"""What a frame costs with few and with many objects held, under a camera that sways. It needs no data."""

from __future__ import annotations

import argparse
import time

import cv2
import numpy as np
from intervals import print_table
from skimage import data

from attention_nodes import Attention
from attention_nodes.core.images import Array

_COUNTS, _COLUMNS = (1, 6, 60), 10
_FRAMES, _WARMING = 150, 30


def _frames() -> list[Array]:
    scene, noise = cv2.resize(data.stereo_motorcycle()[0][..., ::-1], (640, 480)), np.random.default_rng(0)
    shifts = (np.array([[1, 0, 12 * np.sin(n / 8)], [0, 1, 5 * np.sin(n / 13)]]) for n in range(_FRAMES))
    swayed = (cv2.warpAffine(scene, shift, (640, 480), borderMode=cv2.BORDER_REPLICATE) for shift in shifts)
    return [cv2.add(one, noise.integers(0, 4, one.shape, np.uint8)) for one in swayed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="lite")
    profile, frames = parser.parse_args().profile, _frames()
    cv2.setNumThreads(1)
    systems, cpu_s, held = {count: Attention(profile) for count in _COUNTS}, dict.fromkeys(_COUNTS, 0.0), {}
    for count, attention in systems.items():
        attention.step(frames[0], 0)
        for row, column in (divmod((n + 34) % max(_COUNTS), _COLUMNS) for n in range(count)):
            attention.follow((25 + 60 * column, 30 + 72 * row, 48, 56))
    for n, frame in enumerate(frames[1:], start=1):
        for count, attention in systems.items():  # in turns, so that the machine's other load falls on all alike
            start = time.process_time()
            held[count] = len(attention.step(frame, n / 30).detections)
            cpu_s[count] += (time.process_time() - start) * (n >= _WARMING)
    rows = [[n, held[n], round(1e3 * cpu_s[n] / (_FRAMES - _WARMING), 1), round(cpu_s[n] / cpu_s[1], 1)] for n in held]
    print_table(profile, ["Objects", "Held at the end", "CPU ms", "Of one object's"], rows)


if __name__ == "__main__":
    main()
