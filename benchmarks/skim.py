"""Skimming a long video in which the object is seldom seen: its time, its memory, what it misses, and --jobs."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from holding import FPS, Video, read_video

from attention_nodes import Attention
from attention_nodes.core.images import Array

SIZE, SHOWN_S = (640, 480), (2, 5)


def write_video(path: Path, own: Video, others: list[Video], minutes: float, count: int) -> list[tuple[int, int]]:
    """The others over and over, with `count` short cuts of the object's video. Returns those cuts' frames."""
    random, total = np.random.default_rng(0), round(minutes * 60 * FPS)
    filler = [cv2.resize(frame, SIZE) for video in others for frame in video.frames]
    starts = (np.arange(count) + 0.5) * total / count + random.integers(0, FPS, count)
    cuts = [(int(start), int(start + random.uniform(*SHOWN_S) * FPS)) for start in starts]
    shown: dict[int, Array] = {}
    for start, end in cuts:
        first = int(random.integers(len(own.frames) - (end - start)))
        shown.update(zip(range(start, end), own.frames[first:], strict=False))
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FPS, SIZE)
    for n in range(total):
        writer.write(shown.get(n, filler[n % len(filler)]))
    writer.release()
    return cuts


def run(folder: Path, *words: object) -> tuple[list[tuple[float, float]], float, float]:
    """Each event's first and last frame, the seconds, and the peak memory in MB."""
    options = ["--memory", folder / "memory", "--find", "thing", "--events", events := folder / "events.jsonl"]
    command, start = [sys.executable, "-m", "attention_nodes", "run", *map(str, [*words, *options])], time.monotonic()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        peak, status = 0, Path(f"/proc/{process.pid}/status")
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max([peak, *(int(line.split()[1]) for line in status.read_text().splitlines() if "VmHWM" in line)])
            time.sleep(0.05)
    assert not process.returncode
    spans = [(one["start"] * FPS, one["end"] * FPS) for one in map(json.loads, events.read_text().splitlines())]
    return spans, time.monotonic() - start, peak / 1024


def touches(spans: list[tuple[float, float]], start: float, end: float) -> bool:
    return any(first < end and last >= start for first, last in spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="of the object, at 640x480, with others beside it: see video.py")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--appearances", type=int, default=40)
    parser.add_argument("--stride", type=int, nargs="+", default=[10])
    arguments = parser.parse_args()
    own, seconds = read_video(arguments.video), 60 * arguments.minutes
    others = [read_video(path, 300) for path in sorted(arguments.video.parent.glob("*.mp4")) if path.stem != own.name]
    with tempfile.TemporaryDirectory() as name:
        (attention := Attention(memory=(folder := Path(name)) / "memory")).teach("thing", own.frames[0], [own.boxes[0]])
        attention.set_task({})
        cuts = write_video(video := folder / "long.mp4", own, others, arguments.minutes, arguments.appearances)
        found = []  # by every frame, which is searched only around each cut
        for start, end in cuts:
            spans = run(folder, video, "--start", start / FPS - 1, "--end", end / FPS)[0]
            found += [(start, end)] * any(last - max(first, start) >= 2 * FPS - 1 for first, last in spans)
        print(f"every frame finds {len(found)} of {len(cuts)} appearances for two seconds or more")
        for stride in arguments.stride:
            spans, taken, peak = run(folder, video, "--stride", stride)
            missed, wrong = (
                sum(not touches(spans, *cut) for cut in found),
                sum(not touches([*cuts], *one) for one in spans),
            )
            tenth = run(folder, video, "--stride", stride, "--end", seconds / 10)[2]
            print(f"stride {stride}: {taken / seconds:.3f} of real time, {missed} missed, {wrong} wrong events")
            print(f"  {peak:.0f} MB, and {tenth:.0f} MB for a tenth of it")
        os.link(video, twin := folder / "twin.mp4")
        both = video, twin, "--stride", arguments.stride[0], "--end", seconds / 10
        one, two = (run(folder, *both, "--jobs", jobs)[1] for jobs in (1, 2))
        print(f"two recordings: {one:.0f} s, and {one / two:.2f} times as fast with --jobs 2")


if __name__ == "__main__":
    main()
