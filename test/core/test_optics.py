import cv2
import numpy as np
import pytest
from rooms import LENS

from attention_nodes import Calibration
from attention_nodes.core.optics import pixels, rays


@pytest.mark.parametrize(
    "lens",
    [
        LENS,
        Calibration(400, 410, 300, 250, (-0.2, 0.05, 0.001, 0.002, 0)),
        Calibration(300, 300, 320, 240, (0.02, 0.01, 0, 0), True),
    ],
)
def test_rays_undo_the_lens(lens):
    points = np.array([[0.3, -0.2, 1], [-1, 0.5, 2], [0, 0, 4]])
    model = cv2.fisheye if lens.fisheye else cv2
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]], float)
    seen = (
        model.projectPoints(points[:, None], np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion or [0.0] * 4))[
            0
        ][:, 0]
        + 0.5
    )
    assert rays(lens, seen) == pytest.approx(points / points[:, 2:], abs=1e-3)
    assert pixels(lens, points) == pytest.approx(seen)
    assert (pixels(lens, -points) < -1000).all()
