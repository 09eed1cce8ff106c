"""A wall with things on it, seen by a calibrated camera that can turn and move. The fixed frame is x forward, z up."""

import cv2
import numpy as np
from scenes import scene

from attention_nodes import Calibration
from attention_nodes.relevance.panorama import orientation

LENS = Calibration(500, 500, 319.5, 239.5)
MATRIX = np.array([[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])
WALL_M, PIXELS_PER_M, WALL_SIZE = 2.0, 250, (1800, 700)


def wall(*cups):
    """With a cup at each of these distances to the left, in metres."""
    return scene(5, cup=[(round(900 - left * PIXELS_PER_M) - 24, 320, 48, 60) for left in cups], size=WALL_SIZE)


def view(picture, pan_degrees=0.0, left=0.0):
    """The image, the depth in metres, and the pose."""
    pose = orientation(np.radians(pan_degrees), 0)
    pose[1, 3] = left
    to_rays = pose[:3, :3] @ np.linalg.inv(MATRIX)
    across = PIXELS_PER_M * WALL_M
    to_wall = np.array([[899.5 - left * PIXELS_PER_M, -across, 0], [349.5, 0, -across], [1, 0, 0]]) @ to_rays
    image = cv2.warpPerspective(picture, to_wall, (640, 480), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    rows, columns = np.indices((480, 640))
    forward = to_rays[0, 0] * columns + to_rays[0, 1] * rows + to_rays[0, 2]
    return image, (WALL_M / forward).astype(np.float32), pose


def quaternion(pose):
    axis = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    angle = np.linalg.norm(axis)
    return [*(axis * np.sin(angle / 2) / angle).tolist(), float(np.cos(angle / 2))]
