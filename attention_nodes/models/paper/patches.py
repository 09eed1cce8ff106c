"""The two ways in which Carbonetto and de Freitas (2003, section 4) cut a picture into patches."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.patches import Patches, grid_layout

FEATURES = ("height", "L", "a", "b", "spread of L", "spread of a", "spread of b")
_GRID = (4, 7)  # rows and columns, as in the paper
_WORKING_SIZE = (108, 147)  # that of the paper's pictures, to a multiple of the grid


def colour_patches(image: Array, segments: bool) -> Patches:
    """With the `FEATURES` of Carbonetto's thesis."""
    order = -1 if image.shape[0] > image.shape[1] else 1
    (rows, columns), size = _GRID[::order], _WORKING_SIZE[::order]
    small = cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)
    layout = _normalized_cuts(small) if segments else grid_layout(rows, columns)
    owners = layout.repeat(size[0] // layout.shape[0], axis=0).repeat(size[1] // layout.shape[1], axis=1).ravel()
    lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_BGR2LAB).reshape(-1, 3)
    values = np.column_stack([np.indices(size)[0].ravel() / size[0], lab, lab**2])
    means = np.column_stack([np.bincount(owners, column) for column in values.T]) / np.bincount(owners)[:, None]
    means[:, 4:] = np.sqrt(np.maximum(means[:, 4:] - means[:, 1:4] ** 2, 0))
    return Patches(means, layout)


def _normalized_cuts(image: Array) -> Array:
    try:
        from skimage.graph import cut_normalized, rag_mean_color
        from skimage.segmentation import slic
    except ImportError as error:
        raise AttentionError("segments need scikit-image 0.21 or later; install it", Code.UNAVAILABLE) from error
    rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    superpixels = slic(rgb, n_segments=80, compactness=20, start_label=0)
    similarities = rag_mean_color(rgb, superpixels, mode="similarity", sigma=400)
    segments = cut_normalized(superpixels, similarities, thresh=0.05, rng=0)
    return np.unique(segments, return_inverse=True)[1].reshape(segments.shape).astype(np.uint8)
