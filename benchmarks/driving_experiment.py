"""Figures 16 and 17: the task-relevance maps that a drive teaches for cars and for sky."""

from __future__ import annotations

import json
from pathlib import Path

import cv2
import numpy as np
from intervals import auc, print_table
from matplotlib.figure import Figure

from attention_nodes import Attention
from attention_nodes.core.images import Array
from attention_nodes.io.pictures import read_picture

_TARGETS, _PROFILES = ("car", "sky"), ("paper", "deep")


def _frames(folder: Path, part: str) -> list[tuple[Array, Array]]:
    return [
        (read_picture(path), read_picture(folder / f"{part}_labels" / f"{path.stem}.png", cv2.IMREAD_GRAYSCALE))
        for path in sorted((folder / part).iterdir())
    ]


def _auc(likely: Array, truth: Array) -> float:
    """How often the map ranks a pixel of the target above another pixel."""
    values = np.broadcast_to(cv2.resize(likely, truth.shape[:0:-1]), truth.shape)
    return auc(values[truth], values[~truth])


def likely_places(folder: Path, output: Path) -> None:
    """`folder` has teach/ and drive/, label pictures in teach_labels/ and drive_labels/, and classes.json."""
    classes, drive = json.loads((folder / "classes.json").read_bytes()), _frames(folder, "drive")
    figure, rows = Figure(figsize=(10, 2.2), layout="constrained"), []
    panels = iter(figure.subplots(1, 4))
    for profile in _PROFILES:
        attention, row = Attention(profile), [profile]
        for image, labels in _frames(folder, "teach"):
            for name in _TARGETS:
                if (mask := labels == classes.index(name)).any():
                    attention.teach(name, image, mask=mask)
        for name in _TARGETS:
            attention.set_task({name: 2.0})
            for n, (image, _) in enumerate(drive[::2]):
                attention.step(image, stamp=n / 15)
            truth = np.array([labels == classes.index(name) for _, labels in drive[1::2]])
            row.append(f"{_auc(attention.likely_places(), truth):.2f}")
            picture = (axes := next(panels)).imshow(attention.likely_places(), cmap="gray", vmin=0.7, vmax=2)
            axes.set(title=f"{name}, {profile}", xticks=[], yticks=[])
        rows.append(row)
    figure.colorbar(picture, label="mean relevance")
    figure.savefig(output / "likely_places.png", dpi=90)
    print_table("Figures 16 and 17: AUC on the frames left out", ["Profile", *_TARGETS], rows)
