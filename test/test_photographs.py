"""A floor on accuracy with real photographs: taught in one of a stereo pair, sought in the other among strangers.

The boxes are model-labelled in the left picture. The pair's measured disparity carries them to the right one.
"""

import cv2
import numpy as np
import pytest
from scenes import on
from skimage import data

from attention_nodes import Attention

OBJECTS = {
    "can": (400, 56, 19, 34),
    "tail light": (92, 196, 34, 28),
    "headlight": (516, 124, 46, 64),
    "front hub": (560, 340, 70, 70),
    "engine": (335, 285, 80, 80),
    "tank": (340, 165, 130, 65),
}
LEFT, RIGHT, DISPARITY = data.stereo_motorcycle()


def bgr(rgb):
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)


def changed_views():
    """The right photograph as it is, smaller and dim, and larger, turned and blurred; with the boxes in each."""
    for zoom, degrees, gain, blur in ((1, 0, 1, 0.1), (0.75, 0, 0.6, 0.1), (1.15, 8, 1.1, 1.0)):
        warp = cv2.getRotationMatrix2D((370, 200), degrees, zoom)
        view = cv2.warpAffine(bgr(RIGHT), warp, (741, 500), borderMode=cv2.BORDER_REPLICATE)
        boxes = {}
        for name, (x, y, width, height) in OBJECTS.items():
            shifts = DISPARITY[y : y + height, x : x + width]
            middle = warp @ (x + width / 2 - np.median(shifts[np.isfinite(shifts)]), y + height / 2, 1)
            boxes[name] = (*(middle - np.multiply((width, height), zoom / 2)), width * zoom, height * zoom)
        yield cv2.convertScaleAbs(cv2.GaussianBlur(view, (0, 0), blur), alpha=gain), boxes


@pytest.mark.parametrize(
    ("profile", "least_first", "least_found", "most_wrong"), [("deep", 17, 16, 1), ("lite", 16, 14, 3)]
)
def test_what_was_taught_is_fixated_and_found_and_little_else(profile, least_first, least_found, most_wrong):
    attention, first, found, wrong = Attention(profile), 0, 0, 0
    for name, box in OBJECTS.items():
        attention.teach(name, bgr(LEFT), [box])
    for view, boxes in changed_views():
        for name, box in boxes.items():
            attention.set_task({name: 2.0})
            glance = attention.look(view, fixations=5)
            first += on(glance.fixations[0], box)
            found += any(on(one, box) for one in glance.detections)
            wrong += sum(not on(one, box) for one in glance.detections)
    attention.set_task(dict.fromkeys(OBJECTS, 2.0))
    wrong += sum(len(attention.look(bgr(one)).detections) for one in (data.astronaut(), data.coffee(), data.chelsea()))
    assert (first >= least_first, found >= least_found, wrong <= most_wrong) == (True,) * 3, (first, found, wrong)
