"""Figures in two colours that walk over clutter, and their true boxes."""

import cv2
import numpy as np
from scenes import scene

from attention_nodes.core.geometry import overlaps

RED, GREEN, BLUE, GREY = (20, 20, 230), (20, 230, 20), (230, 60, 20), (60, 60, 60)
_WEAVE = cv2.resize(np.random.default_rng(0).integers(0, 22, (20, 8, 1), np.uint8), (40, 100))[..., None]


def street(*figures, seed=3, pan=0):
    """Each figure is x, y and the colour of its coat. The later ones are in front. `pan` moves the background."""
    image = np.roll(scene(seed) // 2 + 64, pan, axis=1)
    for x, y, coat in figures:
        body = np.array([coat] * 60 + [GREY] * 40, np.uint8)[:, None] + _WEAVE
        left, right = max(-x, 0), min(640 - x, 40)
        image[y : y + 100, x + left : max(x + right, 0)] = body[:, left : max(right, 0)]
    return image


def boxes(*figures, label="person", score=0.9):
    return [(label, (x, y, 40, 100), score) for x, y, _ in figures if -20 < x < 620]


def id_on(glance, figure):
    """Of the one detection that fits it closely, or None."""
    ids = [one.id for one in glance.detections if overlaps(one.box, (*figure[:2], 40, 100))[0, 0] > 0.6]
    return ids[0] if len(ids) == 1 else None
