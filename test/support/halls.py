"""A hall with solid cartons in it, and a robot whose depth camera goes anywhere. The fixed frame is x forward, z up."""

import functools
import math

import cv2
import numpy as np
from rooms import LENS, MATRIX
from scenes import CUP_BOX, scene

from attention_nodes.relevance.panorama import orientation

_RED = scene(0, cup=CUP_BOX)[120:180, 100:148]
FRONTS = {"red": _RED, "green": _RED[..., [0, 2, 1]].copy(), "plain": np.full_like(_RED, (90, 140, 170))}
_SIZE = np.array([0.16, 0.192, 0.24])  # of a carton, which is 48x60 pixels from 2 m
_TABLE_Z = -_SIZE[2] / 2
_RAYS = np.stack([*np.indices((480, 640))[::-1], np.ones((480, 640))], axis=-1) @ np.linalg.inv(MATRIX).T


def _faces(low, high, textures):
    """The corner, the two edges and the picture of its front, back, left, right and top."""
    (x0, y0, _), (x1, y1, z1), (dx, dy, dz) = low, high, np.diag(np.subtract(high, low))
    sides = [((x0, y1, z1), -dy, -dz), ((x1, y0, z1), dy, -dz), ((x1, y1, z1), -dx, -dz), ((x0, y0, z1), dx, -dz)]
    return [(*side, own) for side, own in zip([*sides, ((x1, y1, z1), -dy, -dx)], textures, strict=False)]


@functools.cache
def _hall():
    table = _faces((1.6, -1.6, -0.8), (2.6, 1.6, _TABLE_Z), [scene(9, size=(640, 200)) // 2 + 40] * 5)
    return _faces((-2, -4, -3), (4.5, 4, 3), [scene(5 + n, size=(1200, 900)) for n in range(4)]) + table


@functools.lru_cache(maxsize=40)
def view(cartons, x=0.0, y=0.0, pan=0.0, z=0.3):
    """The image, the depth and the pose. Each carton is its front's name, and the x and y of that front's middle."""
    pose, faces = orientation(math.radians(pan), 0), list(_hall())
    pose[:3, 3] = x, y, z
    for front, *place in cartons:
        low = np.array([place[0], place[1] - _SIZE[1] / 2, _TABLE_Z])
        faces += _faces(low, low + _SIZE, [FRONTS[front], *[FRONTS["plain"] - 9 * n for n in range(4)]])
    image, depth = np.zeros((480, 640, 3), np.uint8), np.full((480, 640), np.inf, np.float32)
    for corner, across, down, texture in faces:
        basis = pose[:3, :3].T @ np.column_stack([across, down, corner - pose[:3, 3]])
        if abs(np.linalg.det(basis)) < 1e-9:  # it is seen edge on
            continue
        u, v, inverse = cv2.split(cv2.transform(_RAYS.astype(np.float32), np.linalg.inv(basis)))
        metres = 1 / np.maximum(inverse, 1e-9)
        u, v = u * metres, v * metres
        shown = (u >= 0) & (u <= 1) & (v >= 0) & (v <= 1) & (metres < np.minimum(depth, 99))
        if shown.any():
            columns, rows = (
                np.clip(own, 0, 1) * (size - 1) for own, size in zip((u, v), texture.shape[1::-1], strict=True)
            )
            image[shown], depth[shown] = cv2.remap(texture, columns, rows, cv2.INTER_LINEAR)[shown], metres[shown]
    return image, depth, pose


def teach_carton(attention, front="red", **options):
    attention.teach("carton", view(((front, 2.0, 0.0),))[0], [(296, 283, 48, 62)], **options)
    return attention


class Robot:
    def __init__(self, attention, task="carton", stamp=100.0):
        self.attention, self.stamp = attention, stamp
        attention.set_task({task: 2.0} if task else {})

    def sees(self, cartons, seconds=1.5, shift=(0, 0, 0), change=lambda image, depth: None, **place):
        """`shift` is an error of its pose. Returns the last glance."""
        image, depth, pose = (one.copy() for one in view(tuple(cartons), **place))
        pose[:3, 3] += shift
        change(image, depth)
        for _ in range(round(seconds * 10)):
            self.stamp += 0.1
            glance = self.attention.step(image, self.stamp, calibration=LENS, depth=depth, pose=pose)
        return glance

    def places(self, name="carton"):
        return sorted((round(one.position.x, 1), round(one.position.y, 1)) for one in self.attention.where_is(name))
