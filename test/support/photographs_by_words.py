"""Real photographs for the profile `open`, and its weights, without which those tests are skipped."""

import functools

import cv2
import numpy as np
import pytest
from skimage import data

from attention_nodes import AttentionError
from attention_nodes.core.settings import Settings
from attention_nodes.models.profiles import load_detector

COFFEE, CAT, ASTRONAUT = (
    cv2.cvtColor(one, cv2.COLOR_RGB2BGR) for one in (data.coffee(), data.chelsea(), data.astronaut())
)
WORKSHOP = cv2.cvtColor(data.stereo_motorcycle()[0], cv2.COLOR_RGB2BGR)[:480, 60:700].copy()
MOTORCYCLE = (60, 70, 560, 380)
CUP_AT, CAT_AT, ELSEWHERE = (40, 250, 240, 160), (360, 40, 240, 160), (370, 290, 240, 160)


def wall(**photographs):
    """640x480, with `cup=BOX` and `cat=BOX` hung on it."""
    image = cv2.resize(np.random.default_rng(0).integers(110, 170, (24, 32, 1), np.uint8), (640, 480))
    image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    for name, (x, y, width, height) in photographs.items():
        photograph = {"cup": COFFEE, "cat": CAT}[name]
        image[y : y + height, x : x + width] = cv2.resize(photograph, (width, height), interpolation=cv2.INTER_AREA)
    return image


@functools.cache
def _detector_or_refusal():
    try:
        return load_detector(Settings("open"))
    except AttentionError as error:
        if "could not be downloaded" not in str(error):
            raise
        return str(error)


def require_detector():
    if isinstance(detector := _detector_or_refusal(), str):
        pytest.skip(detector)
    return detector
