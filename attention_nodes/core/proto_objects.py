"""The extent of what stands out at a peak, after Walther and Koch (2006)."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import NO_BOX, Box, covered
from attention_nodes.core.images import Array
from attention_nodes.core.peaks import Peaks, cell_grid, local_maxima

_FAINTEST = 1e-3  # salience, from 0 to 1
_FEATURE_SHARE, _SALIENCE_SHARE = 0.3, 0.6  # of the value at the peak
_LARGEST_SHARE = 0.1  # of the map


def proto_objects(
    salience: Array, frame: Frame, region: Box, most: int, target: str = "", features: Array | None = None
) -> Peaks:
    """Each peak with the box of the patch around it: in the strongest of the (rows, maps, columns) `features` there,
    or, failing that, in the salience map."""
    cell = np.array([frame.width / salience.shape[1], frame.height / salience.shape[0]])
    allowed = salience > _FAINTEST
    if region != NO_BOX:
        allowed &= covered((cell_grid(*salience.shape) + 0.5) * cell, region).reshape(salience.shape)
    rows, columns = local_maxima(salience, allowed, most)
    boxes = []
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        area, box = 0, None
        if features is not None and (strongest := features[:, features[row, :, column].argmax()])[row, column] > 0:
            area, box = _patch(strongest >= _FEATURE_SHARE * strongest[row, column], row, column)
        if not 0 < area < _LARGEST_SHARE * salience.size:
            peak = salience[row, column]
            _, box = _patch((salience >= _SALIENCE_SHARE * peak) & (salience <= peak), row, column)
        boxes.append(box)
    points = (np.column_stack([columns, rows]) + 0.5) * cell
    extents = np.array(boxes, float).reshape(-1, 4) * np.tile(cell, 2)
    return Peaks(points, extents, salience[rows, columns], np.full(len(rows), target))


def _patch(active: Array, row: int, column: int) -> tuple[int, tuple[int, ...]]:
    area, _, _, box = cv2.floodFill(active.astype(np.uint8), None, (column, row), (2,))
    return area, tuple(box)
