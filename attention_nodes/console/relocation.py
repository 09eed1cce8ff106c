"""Where a box of a frozen frame is now. The nodes keep frames for only a moment, and a person takes longer."""

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box, shifted, whole_pixels
from attention_nodes.core.images import Array

_LEAST_CORRELATION, _FOR_STAYING = 0.6, 0.1


def relocated(box: Box, frozen: Array, now: Array) -> Box:
    x, y, width, height = whole_pixels(box, 1, *frozen.shape[1::-1])
    if frozen.shape == now.shape:
        fits = cv2.matchTemplate(now, frozen[y : y + height, x : x + width], cv2.TM_CCOEFF_NORMED)
        fits[y, x] += _FOR_STAYING  # rather than its twin
        row, column = np.unravel_index(fits.argmax(), fits.shape)
        if fits[row, column] >= _LEAST_CORRELATION:
            return shifted(box, int(column) - x, int(row) - y)
    raise AttentionError(
        "that has turned or gone since the picture was frozen; go back to live, and draw the box again"
    )
