"""Whether a thing that nothing has recognised is still in its place. No task has a say in that."""

from __future__ import annotations

import math
from enum import Enum, auto

import cv2
import numpy as np

from attention_nodes.core.depth_patch import depth_noise
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array, decoded_jpeg
from attention_nodes.core.messages import Picture
from attention_nodes.core.optics import Position, pixels, transformed
from attention_nodes.object_map.entry import Entry
from attention_nodes.object_map.sight import position_error

_LEAST_PIXELS = 3  # of the overview, across a thing
_MOST = 0.7  # of its points
_SAME_SIDE = 0.3  # how far the camera may be from where the thumbnail was taken, over its distance
_A_LOOK_S = 2.0  # in which a source recognises a thing whose face has changed, such as a screen
_SIDE, _SLACK = 12, 3  # pixels at which looks are compared, and by which they may be shifted
_ALIKE = 0.6  # their correlation
_SHIFTS = np.stack(np.meshgrid(*[[0.0, -1.0, 1.0]] * 3), axis=-1).reshape(-1, 1, 3)  # in position errors


class Presence(Enum):
    UNKNOWN = auto()  # its place is out of view, hidden or too far
    AS_IT_WAS = auto()
    UNRECOGNISED = auto()
    EMPTY = auto()


def presence(entry: Entry, overview: Picture, now_s: float) -> Presence:
    assert entry.place
    place, frame = entry.place, overview.frame
    points = transformed(np.linalg.inv(frame.to_fixed), place.surface)
    distance = float(np.median(points[:, 2]))
    if (
        distance <= 0
        or place.size * frame.calibration.fx / distance < _LEAST_PIXELS * frame.width / overview.depth.shape[1]
    ):
        return Presence.UNKNOWN
    noise, error = depth_noise(distance), position_error(distance)
    gaps = _gaps(points + error * _SHIFTS, overview)  # the first row is of the place itself
    is_hidden = gaps[0] < -(place.size + error)  # what is less far in front may be its own other side
    if np.mean(np.isfinite(gaps[0]) & ~is_hidden) < _MOST:
        return Presence.UNKNOWN
    likeness = _likeness(entry, overview, float(np.nanmedian(gaps[0])) / distance)
    if likeness is not None and likeness > _ALIKE:
        return Presence.AS_IT_WAS
    is_there = np.mean(np.abs(gaps) < noise, axis=1) >= _MOST
    if np.mean(gaps[0] > noise) > 0.5 and not is_there.any():
        return Presence.EMPTY
    if likeness is None:  # from where it was last recognised, silence may only mean that nothing has looked again
        return (
            Presence.UNKNOWN
            if _is_same_side(entry.frame.viewpoint if entry.frame else None, frame, distance)
            else Presence.UNRECOGNISED
        )
    # Depth shows a poster's place the same with and without it, so there the picture has to tell.
    is_bare = is_there[0] and not place.stands_out and now_s - entry.seen_s > _A_LOOK_S
    return Presence.EMPTY if is_bare else Presence.UNRECOGNISED


def thumbnails_are_alike(a: bytes, b: bytes) -> bool:
    """As two views of one thing from one side are."""
    if not a or not b:
        return False
    first, second = (cv2.resize(decoded_jpeg(one), (_SIDE + 2,) * 2, interpolation=cv2.INTER_AREA) for one in (a, b))
    return _correlation(first, second[1:-1, 1:-1]) > (1 + _ALIKE) / 2


def _is_same_side(then: Position | None, frame: Frame, distance: float) -> bool:
    return then is not None and math.dist(then[:3], frame.to_fixed[:3, 3]) < _SAME_SIDE * distance


def _gaps(points: Array, overview: Picture) -> Array:
    """How far behind each point the depth is; NaN where there is none."""
    depth, seen = overview.depth, pixels(overview.frame.calibration, points.reshape(-1, 3))
    x, y = np.floor(seen * depth.shape[::-1] / overview.frame.view[2:]).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < depth.shape[1]) & (y < depth.shape[0])
    metres = (depth[y * inside, x * inside] * inside).reshape(points.shape[:-1])
    return np.asarray(np.where(metres > 0, metres - points[..., 2], np.nan))


def _likeness(entry: Entry, overview: Picture, further: float) -> float | None:
    """Of its place to its thumbnail; None from another side, or in another light.

    It is also tried so much further off, as a share of its distance, since the map may have shifted.
    """
    frame, corners = overview.frame, entry.thumbnail_corners
    if corners is None or not entry.thumbnail_jpeg:
        return None
    points = transformed(np.linalg.inv(frame.to_fixed), corners)
    if not _is_same_side(entry.seen_from, frame, (middle := points.mean(axis=0))[2]):
        return None
    own = cv2.resize(decoded_jpeg(entry.thumbnail_jpeg), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    square, views = _SLACK + _SIDE * np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32), []
    for shift in (0.0, further):
        seen = pixels(frame.calibration, points + shift * middle) * overview.image.shape[1] / frame.width
        warp = cv2.getPerspectiveTransform((seen - 0.5).astype(np.float32), 4 * square - 0.5)
        view = cv2.warpPerspective(overview.image, warp, (4 * (_SIDE + 2 * _SLACK),) * 2)
        views.append(cv2.resize(view, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA))
    likeness = max(_correlation(view, own) for view in views)
    return likeness if likeness > _ALIKE or 0.5 < views[0].mean() / (own.mean() + 1) < 2 else None


def _correlation(image: Array, part: Array) -> float:
    return float(cv2.matchTemplate(image, part, cv2.TM_CCOEFF_NORMED).max())
