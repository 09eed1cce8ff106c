"""A flat made of boxes, and a robot in it with a depth camera and a detector. Metres, with z up from the floor."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from attention_nodes import Attention, Calibration, Glance, Place
from attention_nodes.core.images import Array
from attention_nodes.relevance.panorama import orientation

WIDTH, HEIGHT, EYE_M = 320, 240, 1.3
LENS = Calibration(250, 250, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)
_LEAST_PIXELS, _CLEARANCE_M = 160, 0.3  # that the detector needs of a thing; and the robot's radius
_RAYS = np.stack(
    [
        *(np.indices((HEIGHT, WIDTH))[::-1] - np.reshape([LENS.cx, LENS.cy], (2, 1, 1))) / LENS.fx,
        np.ones((HEIGHT, WIDTH)),
    ]
)


class Block(NamedTuple):
    label: str  # empty for what the detector does not know, such as a wall
    low: tuple[float, float, float]
    high: tuple[float, float, float]


def standing(label: str, x: float, y: float, length: float, width: float, height: float, on: float = 0.0) -> Block:
    return Block(label, (x - length / 2, y - width / 2, on), (x + length / 2, y + width / 2, on + height))


def cup(x: float, y: float, on: float) -> Block:
    return standing("cup", x, y, 0.1, 0.1, 0.11, on)


def room(length: float, width: float) -> list[Block]:
    """A floor and four walls, from the origin."""
    walls = [((x, 0.0), (x, width)) for x in (0.0, length)] + [((0.0, y), (length, y)) for y in (0.0, width)]
    return [Block("", (0, 0, -0.1), (length, width, 0)), *(wall(*ends) for ends in walls)]


def wall(start: tuple[float, float], end: tuple[float, float]) -> Block:
    return Block("", (start[0] - 0.05, start[1] - 0.05, 0), (end[0] + 0.05, end[1] + 0.05, 2.5))


def _entries(block: Block, eye: Array, rays: Array) -> Array:
    """How many of its own lengths each ray travels before it enters the block; infinity if it never does."""
    enters, leaves = np.zeros(rays.shape[1:], np.float32), np.full(rays.shape[1:], np.inf, np.float32)
    for low, high, start, along in zip(block.low, block.high, eye.tolist(), rays, strict=True):
        a, b = (low - start) / along, (high - start) / along
        enters, leaves = np.maximum(enters, np.minimum(a, b)), np.minimum(leaves, np.maximum(a, b))
    return np.where(enters < leaves, enters, np.inf)


def camera_frame(blocks: list[Block], x: float, y: float, pan: float, tilt: float) -> dict[str, Any]:
    """The arguments of `Attention.step`, apart from the stamp."""
    pose = orientation(pan, tilt)
    pose[:3, 3] = x, y, EYE_M
    rays = (np.tensordot(pose[:3, :3], _RAYS, 1) + 1e-9).astype(np.float32)
    depths = np.array([_entries(one, pose[:3, 3], rays) for one in blocks])
    shown, depth = depths.argmin(axis=0), depths.min(axis=0)
    shown[np.isinf(depth)], depth[np.isinf(depth)] = len(blocks), 0
    checks = np.floor((pose[:3, 3, None, None] + rays * depth) * 8 + 0.5).sum(axis=0) % 2
    image = np.random.default_rng(0).integers(40, 210, (len(blocks) + 1, 3))[shown] + 30 * checks[..., None]
    detections = []
    for number, block in enumerate(blocks):
        rows, columns = np.nonzero(shown == number) if block.label else (np.zeros(0), np.zeros(0))
        if len(rows) >= _LEAST_PIXELS:
            detections.append((block.label, (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1), 0.9))
    return {
        "image": image.astype(np.uint8),
        "calibration": LENS,
        "depth": depth,
        "pose": pose,
        "detections": detections,
    }


class Robot:
    """It jumps from stand to stand, where a real one would be driven by Nav2."""

    def __init__(self, attention: Attention, blocks: Iterable[Block], x: float, y: float) -> None:
        self.attention, self.blocks, self.x, self.y, self.stamp = attention, list(blocks), x, y, 0.0

    def look(self, pan: float, tilt: float = -0.3, **changes: Any) -> Glance:
        """For half a second."""
        frame: dict[str, Any] = camera_frame(self.blocks, self.x, self.y, pan, tilt) | {"fixed_frame": "map"} | changes
        self.stamp += 2
        return [self.attention.step(stamp=self.stamp + n / 6, **frame) for n in range(4)][-1]

    def look_round(self) -> None:
        for pan in np.linspace(0, math.tau, 7, endpoint=False):
            self.look(pan)

    def look_at(self, x: float, y: float, z: float) -> Glance:
        return self.look(math.atan2(y - self.y, x - self.x), math.atan2(z - EYE_M, math.hypot(x - self.x, y - self.y)))

    def go_to(self, place: Place) -> None:
        """To the nearest free stand from which the place is in range, with no wall between; or as near as it gets."""
        aim, turns = np.array(place.position[:2]), np.linspace(0, math.tau, 32, endpoint=False)
        for radius in place.within + np.arange(0, 3, 0.15):
            ring = aim + radius * np.column_stack([np.cos(turns), np.sin(turns)])
            if stands := [one for one in ring if self._is_free(one) and self._has_view(one, aim)]:
                self.x, self.y = min(stands, key=lambda one: math.dist(one, (self.x, self.y))).tolist()
                return

    def _is_free(self, point: Array) -> bool:
        gaps = [math.dist(point, np.clip(point, one.low[:2], one.high[:2])) for one in self.blocks]
        return gaps[0] == 0 and min(gaps[1:]) > _CLEARANCE_M

    def _has_view(self, stand: Array, aim: Array) -> bool:
        ray = np.array([*(aim - stand), 0])[:, None] + 1e-9
        return all(_entries(one, np.array([*stand, 2.0]), ray)[0] > 0.85 for one in self.blocks)
