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
_SIDE = 12  # pixels, at which looks are compared
_UNLIKE, _ALIKE = 0.55, 0.75  # their correlations


class Presence(Enum):
    UNKNOWN = auto()  # its place is out of view, hidden or too far
    AS_IT_WAS = auto()
    UNRECOGNISED = auto()
    EMPTY = auto()


def presence(entry: Entry, overview: Picture, now_s: float, drift: float) -> Presence:
    """`drift` is how many position errors to the side it may seem to be."""
    assert entry.place
    place, frame = entry.place, overview.frame
    points = transformed(np.linalg.inv(frame.to_fixed), place.surface)
    distance, cell = float(np.median(points[:, 2])), frame.width / overview.depth.shape[1]
    if distance <= 0 or place.size * frame.calibration.fx / distance < _LEAST_PIXELS * cell:
        return Presence.UNKNOWN
    noise, error, gaps = depth_noise(distance), position_error(distance), _gaps(points, overview)
    is_hidden = gaps < -(place.size + error)  # what is less far in front may be its own other side
    if np.mean(np.isfinite(gaps) & ~is_hidden) < _MOST:
        return Presence.UNKNOWN
    likeness = _likeness(entry, overview, float(np.nanmedian(gaps)) / distance, (drift * error, error))
    if likeness is not None and likeness > _ALIKE:
        return Presence.AS_IT_WAS
    if np.mean(gaps > noise) > 0.5:
        # It is not tried as far up and down, where a table would pass for its top.
        steps = np.arange(-drift, drift + 0.1, 0.5), (-1, 0, 1), (-1, 0, 1)
        shifted = points + error * np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 1, 3)
        if np.mean(np.abs(_gaps(shifted, overview)) < noise, axis=1).max() < _MOST:
            return Presence.EMPTY
    if likeness is None:  # from where it was last recognised, silence may only mean that nothing has looked again
        is_as_then = _is_same_side(entry.frame.viewpoint if entry.frame else None, frame, distance)
        return Presence.UNKNOWN if is_as_then else Presence.UNRECOGNISED
    # Depth shows a poster's place the same with and without it, so there the picture has to tell.
    is_bare = np.mean(np.abs(gaps) < noise) >= _MOST and not place.stands_out and likeness < _UNLIKE
    return Presence.EMPTY if is_bare and now_s - entry.seen_s > _A_LOOK_S else Presence.UNRECOGNISED


def thumbnails_are_alike(a: bytes, b: bytes) -> bool:
    """As two views of one thing from one side are."""
    if not a or not b:
        return False
    first, second = (cv2.resize(decoded_jpeg(one), (_SIDE + 2,) * 2, interpolation=cv2.INTER_AREA) for one in (a, b))
    return _correlation(first, second[1:-1, 1:-1]) > _ALIKE


def _is_same_side(then: Position | None, frame: Frame, distance: float) -> bool:
    return then is not None and math.dist(then[:3], frame.to_fixed[:3, 3]) < _SAME_SIDE * distance


def _gaps(points: Array, overview: Picture) -> Array:
    """How far behind each point the depth is; NaN where there is none."""
    depth, seen = overview.depth, pixels(overview.frame.calibration, points.reshape(-1, 3))
    x, y = np.floor(seen * depth.shape[::-1] / overview.frame.view[2:]).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < depth.shape[1]) & (y < depth.shape[0])
    metres = (depth[y * inside, x * inside] * inside).reshape(points.shape[:-1])
    return np.asarray(np.where(metres > 0, metres - points[..., 2], np.nan))


def _likeness(entry: Entry, overview: Picture, further: float, slack_m: tuple[float, float]) -> float | None:
    """Of its place to its thumbnail; None from another side, or in another light.

    It may be `slack_m` aside and up. It is also tried `further` off, as a share of its distance, in case the map has
    shifted.
    """
    frame, corners = overview.frame, entry.thumbnail_corners
    if corners is None or not entry.thumbnail_jpeg:
        return None
    points = transformed(np.linalg.inv(frame.to_fixed), corners)
    if not _is_same_side(entry.seen_from, frame, (middle := points.mean(axis=0))[2]):
        return None
    own = cv2.resize(decoded_jpeg(entry.thumbnail_jpeg), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    sides_m = np.linalg.norm(points[[1, 3]] - points[0], axis=1)
    slack = np.minimum(np.ceil(_SIDE * np.divide(slack_m, sides_m)), 2 * _SIDE).astype(int)
    square, views = (slack + _SIDE * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])).astype(np.float32), []
    for shift in (0.0, further):
        seen = pixels(frame.calibration, points + shift * middle) * overview.image.shape[1] / frame.width
        warp = cv2.getPerspectiveTransform((seen - 0.5).astype(np.float32), 4 * square - 0.5)
        view = cv2.warpPerspective(overview.image, warp, (4 * (_SIDE + 2 * slack)).tolist())
        views.append(cv2.resize(view, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA))
    likeness, light = max(_correlation(view, own) for view in views), views[0].mean() / (own.mean() + 1)
    return likeness if likeness > _ALIKE or 0.5 < light < 2 else None


def _correlation(image: Array, part: Array) -> float:
    """With the channels side by side, since OpenCV would take off each one's mean, and the colour with it."""
    image, part = (one.reshape(len(one), -1) for one in (image, part))
    return float(cv2.matchTemplate(image, part, cv2.TM_CCOEFF_NORMED)[:, ::3].max())
