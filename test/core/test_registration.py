"""Registered depth is what the camera would have measured: checked against a scene that is worked out ray by ray."""

import cv2
import numpy as np
import pytest

from attention_nodes import AttentionError, Calibration
from attention_nodes.core.optics import rays
from attention_nodes.core.registration import registered

CAMERA, SENSOR = Calibration(600, 600, 319.5, 239.5), Calibration(425, 425, 423.5, 239.5)
BOARD_M, WALL_M, HALF_SIDE_M = 0.6, 3.0, 0.12


def placed(shift=(0.05, 0, 0), turn=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(np.array(turn, float))[0], shift
    return pose


def measured(lens, pose, width, height, step=1):
    """The depth of a board in front of a wall. Both face the camera."""
    grid = (np.indices((height // step, width // step))[::-1].reshape(2, -1).T + 0.5) * step
    ways = rays(lens, grid) @ pose[:3, :3].T
    to_board, to_wall = ((plane - pose[2, 3]) / ways[:, 2] for plane in (BOARD_M, WALL_M))
    hits = np.abs(pose[:2, 3] + to_board[:, None] * ways[:, :2] - (0.08, 0.03)).max(axis=1) < HALF_SIDE_M
    return np.where(hits, to_board, to_wall).reshape(height // step, -1).astype(np.float32)


def inside(mask, margin):
    return cv2.erode(mask.astype(np.uint8), np.ones((2 * margin + 1,) * 2), borderValue=0) > 0


@pytest.mark.parametrize(
    ("camera", "sensor", "pose"),
    [
        (CAMERA, SENSOR, placed()),
        (CAMERA, SENSOR, placed((-0.05, 0.02, -0.25), (0.03, -0.05, 0))),  # from behind, so its points spread out
        (CAMERA, Calibration(200, 200, 423.5, 239.5), placed(turn=(0, 0, 0.8))),
        (Calibration(600, 590, 330, 230, (-0.3, 0.1, 0.001, 0, 0)), SENSOR, placed()),
        (CAMERA, Calibration(425, 425, 423.5, 239.5, (0.05, 0.01, 0, 0), fisheye=True), placed()),
    ],
)
def test_it_has_no_holes_and_the_wall_never_shows_through_the_board(camera, sensor, pose):
    depth = registered(measured(sensor, pose, 848, 480), sensor, pose, camera, 640, 480)
    truth = measured(camera, np.eye(4), 640, 480, step=2)
    board, wall = truth < 1, truth > 1
    assert depth.shape == truth.shape
    assert depth[inside(board, 2)] == pytest.approx(BOARD_M, abs=0.003)
    assert np.isin(depth[inside(wall, 2)].round(2), (0, WALL_M)).all()  # 0 in the board's shadow
    assert depth[inside(wall, 2) & ~cv2.dilate(board.astype(np.uint8), np.ones((121, 121))).astype(bool)].all()


def test_millimetres_and_their_invalid_values_are_understood():
    millimetres = np.rint(measured(SENSOR, placed(), 848, 480) * 1000).astype(np.uint16)
    millimetres[:100], millimetres[-100:] = 0, 65535
    depth = registered(millimetres, SENSOR, placed(), CAMERA, 640, 480)
    assert np.unique(depth).tolist() == pytest.approx([0, BOARD_M, WALL_M])
    assert not depth[[0, -1]].any()
    assert not registered(millimetres * 0, SENSOR, placed(), CAMERA, 640, 480).any()


def test_a_sensor_that_looks_elsewhere_is_reported():
    with pytest.raises(AttentionError, match="no part of the depth"):
        registered(np.ones((480, 848)), SENSOR, placed(turn=(0, 3, 0)), CAMERA, 640, 480)
