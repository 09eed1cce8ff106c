"""The map's entries as a camera would see them, so that a phrase can be put to them as to a picture."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Calibration
from attention_nodes.object_map.entry import Entry
from attention_nodes.questions.layout import Layout, in_camera

_NEAREST_M = 0.1
_UNKNOWN = np.full(12, np.nan)


def layout_of(entries: Sequence[Entry], frame: Frame) -> Layout:
    rows = np.reshape([_row(one, frame) for one in entries], (-1, len(_UNKNOWN)))
    return Layout(frame, *np.split(rows, (4, 7, 10), axis=1))


def _row(entry: Entry, frame: Frame) -> Array:
    """Its box, depths, point and size. One with no place counts only in the stream that saw it."""
    own, box, place = entry.frame, entry.last.box, entry.place
    if not (place and frame.pose and place.frame_id == frame.fixed_frame):
        if own is None or entry.restored or own.epoch != frame.epoch:
            return _UNKNOWN
        depth = entry.last.position.z if entry.last.position and not own.pose else 0.0
        seen = Layout.of(frame, frame.propagated(box, own), np.full(3, depth))
        return np.hstack([seen.boxes[0], seen.depths[0], seen.points[0], seen.sizes[0]])
    corners = in_camera(np.array(list(itertools.product(*place.extent.T))), frame)
    point, extent = in_camera(np.array([place.position[:3]]), frame)[0], place.extent[1] - place.extent[0]
    if point[2] < _NEAREST_M:
        seen_box = _UNKNOWN[:4]
    elif own and own.stamp_ns == frame.stamp_ns and own.frame_id == frame.frame_id:
        seen_box = np.array(box)
    else:
        seen_box = _projected(corners, frame.calibration)
    depths = corners[:, 2].min(), point[2], corners[:, 2].max()
    return np.hstack([seen_box, depths, point, np.hypot(*extent[:2]), extent[2]])


def _projected(corners: Array, lens: Calibration) -> Array:
    """With no distortion, whose model does not hold outside the picture."""
    seen = corners[:, :2] / np.maximum(corners[:, 2:], _NEAREST_M) * (lens.fx, lens.fy) + (lens.cx, lens.cy)
    return np.hstack([seen.min(axis=0), np.maximum(np.ptp(seen, axis=0), 1)])
