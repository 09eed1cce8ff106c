"""Search accuracy against cost, beside back-projection, SIFT and dense DINOv2. It needs torch and transformers."""

from __future__ import annotations

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from intervals import print_table
from matplotlib.figure import Figure
from peer_methods import BackProjection, DenseDino, SiftVoting
from photographs import taught

from attention_nodes.core.images import Array
from attention_nodes.core.settings import PROFILES
from attention_nodes.io.datasets.labels import read_examples, read_scenes
from attention_nodes.review.picture_scores import MOST_FIXATIONS, is_on

_Search = Callable[[Array, str], list[tuple[float, float]]]
_INHIBITED = 0.04  # of the longer side, around a peer's earlier peak


def _own(folder: Path, profile: str) -> _Search:
    attention = taught(folder, profile, 5)
    attention.set_task({})  # learns, outside the timing

    def search(image: Array, name: str) -> list[tuple[float, float]]:
        attention.set_task({name: 2.0})
        return [(one.x, one.y) for one in attention.look(image, MOST_FIXATIONS).fixations]

    return search


def _peer(folder: Path, method: Any) -> _Search:
    samples = defaultdict(list)
    for example in read_examples(folder / "teach.json", 5):
        samples[example.name].append((example.picture.read(), example.boxes))
    models = {name: method.learn(own) for name, own in samples.items()}

    def search(image: Array, name: str) -> list[tuple[float, float]]:
        values, points = method.search(image, models[name]).astype(np.float32), []
        cell = getattr(method, "stride", image.shape[1] / values.shape[1])
        for _ in range(10):
            column, row = cv2.minMaxLoc(values)[3]
            cv2.circle(values, (column, row), round(_INHIBITED * max(values.shape)), (-1e9,), -1)
            points.append(((column + 0.5) * cell, (row + 0.5) * cell))
        return points

    return search


def _measured(name: str, peer: Any, folder: Path, every: int) -> list[float]:
    search, ranks, seconds = _peer(folder, peer) if peer else _own(folder, name), [], []
    for picture, objects in list(read_scenes(folder / "scenes.json").items())[::every]:
        for trial in objects:
            image, start = picture.read(), time.process_time()
            points = search(image, trial.name)
            seconds.append(time.process_time() - start + getattr(peer, "unspent_s", 0))
            ranks.append(next((n for n, point in enumerate(points, 1) if is_on(*point, trial.boxes, image)), 99))
    return [*(float(np.mean(np.array(ranks) <= k)) for k in (1, 3, 10)), 1e3 * float(np.median(seconds)), len(ranks)]


def _plot(points: dict[str, tuple[float, float]], path: Path) -> None:
    axes = (figure := Figure(figsize=(6.4, 3.8), layout="constrained")).subplots()
    for name, (cost, first) in points.items():
        axes.scatter(cost, first, color="seagreen" if name in PROFILES else "grey", zorder=2)
        axes.annotate(
            name, (cost, first), xytext=(0, 7 if name in PROFILES else -15), textcoords="offset points", ha="center"
        )
    axes.set(xscale="log", ylim=(0, 1), xlabel="CPU ms to search a still", ylabel="First fixation on the target")
    axes.margins(x=0.15)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders with teach.json and scenes.json")
    parser.add_argument("--every", type=int, default=4, help="use every Nth scene, since dense DINOv2 is slow")
    parser.add_argument("--plot", type=Path, default=Path("docs/peers.png"))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    peers, results = {"back-projection": BackProjection(), "SIFT": SiftVoting(), "dense DINOv2": DenseDino()}, {}
    for name in (*peers, *PROFILES):
        results[name] = np.mean(
            [_measured(name, peers.get(name), one, arguments.every) for one in arguments.sets], axis=0
        )
    *_, dearest, trials = results["dense DINOv2"]
    rows = [
        [name, *(f"{one:.2f}" for one in row[:3]), f"{row[3]:.0f}", f"{row[3] / dearest:.3f}"]
        for name, row in results.items()
    ]
    head = ["Method", "found@1", "found@3", "found@10", "CPU ms", "Of DINOv2"]
    print_table(f"{trials * len(arguments.sets):.0f} searches", head, rows)
    _plot({name: (row[3], row[0]) for name, row in results.items()}, arguments.plot)


if __name__ == "__main__":
    main()
