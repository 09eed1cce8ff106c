"""What would have made an example teach more."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, side, whole_pixels
from attention_nodes.core.images import CROP_SIDE, SMALLEST_SIDE, Array

# Set between the search sets' own examples (docs/benchmarks.md) and spoiled copies of them.
_PLAIN = 6.0  # the spread of grey levels, in the channel that varies most
_BLURRED = 0.82  # the share of its steepest slopes that a further blur leaves
_SAME_VIEW, _LOOK_ALIKE = 0.86, 0.7  # cosines of signatures
_CONTRADICTS = 0.45  # low, since in `lite` the same thing on another background may reach only 0.5


def box_advice(image: Array, boxes: Sequence[Box]) -> list[str]:
    """About the largest box."""
    box = max(boxes, key=side)
    if side(box) < SMALLEST_SIDE:
        return [f"the box is tiny, {box.width:.0f}x{box.height:.0f} pixels; add a picture from nearer"]
    if _seen(image, box, 0.8).std(axis=(0, 1)).max() < _PLAIN:
        return ["the box is plain, so anything of its colour may be taken for it; show a side with some detail"]
    if blur(_seen(image, box, 1.1)) > _BLURRED:
        return ["the box is blurred; hold the object and the camera still, and check the focus"]
    return []


def _seen(image: Array, box: Box, factor: float) -> Array:
    """In no more detail than recognition sees."""
    x, y, width, height = whole_pixels(box, factor, image.shape[1], image.shape[0])
    zoom = min(CROP_SIDE / (width * height) ** 0.5, 1)
    size = max(round(width * zoom), 2), max(round(height * zoom), 2)
    return cv2.resize(image[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA).astype(np.float32)


def blur(crop: Array) -> float:
    """Blurring a blurred picture changes little (Crete et al. 2007). Motion blurs along one axis only."""
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    shares = []
    for axis, kernel in enumerate([(1, 5), (5, 1)]):
        before, after = (np.quantile(np.abs(np.diff(one, axis=axis)), 0.98) for one in (grey, cv2.blur(grey, kernel)))
        shares.append(float(after / (before + 1e-6)))
    return max(shares)


def view_advice(new: Array, earlier: Sequence[Array]) -> list[str]:
    note = "this view adds nothing to an earlier one; turn the object, or change its surroundings or the light"
    return [note] if any(new @ one > _SAME_VIEW for one in earlier) else []


def correction_advice(refused: Array, taught: Mapping[int, Array]) -> list[str]:
    """`taught` has the signatures of the object's own examples, by their ids."""
    example_id = max(taught, key=lambda one: float(refused @ taught[one]), default=0)
    if not example_id or refused @ taught[example_id] < _CONTRADICTS:
        return []
    return [f"it looks like example {example_id}; if it is still found, delete whichever of the two is wrong"]


def contradicted_example(note: str) -> int | None:
    """The id that a note of `correction_advice` names. Between nodes, advice is only text."""
    return int(match[1]) if (match := re.match(r"it looks like example (\d+);", note)) else None


def look_alike_advice(own: Array, others: Mapping[str, Array]) -> list[str]:
    name = max(others, key=lambda one: float(own @ others[one]), default="")
    if not name or own @ others[name] < _LOOK_ALIKE:
        return []
    return [f"it is easily taken for {name!r}; teach both from the sides on which they differ"]
