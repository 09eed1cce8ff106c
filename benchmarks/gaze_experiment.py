"""How well the `paper` profile's salience predicts where people look when they have no task."""

from __future__ import annotations

import json
from pathlib import Path

import cv2
import numpy as np
from intervals import auc, print_table, stated

from attention_nodes import Attention
from attention_nodes.io.pictures import read_picture

_BLUR_PX = 24


def human_gaze(index: Path) -> None:
    """`index` is a JSON object from a picture's path, relative to it, to each viewer's list of (x, y)."""
    attention, areas = Attention("paper"), []
    for name, scanpaths in json.loads(index.read_bytes()).items():
        height, width = (image := read_picture(index.parent / name)).shape[:2]
        salience = cv2.GaussianBlur(cv2.resize(attention.look(image).salience, (width, height)), (0, 0), _BLUR_PX)
        # A viewer's first fixation is where the screen's marker was.
        x, y = np.vstack([scanpath[1:] for scanpath in scanpaths if scanpath[1:]]).T
        areas.append(auc(salience[y.clip(0, height - 1), x.clip(0, width - 1)], salience.ravel()))
    print_table("Human gaze", ["Pictures", "AUC"], [[len(areas), stated(areas, digits=3)]])
