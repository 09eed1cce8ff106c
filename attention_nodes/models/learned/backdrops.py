"""Other backgrounds for an object that was shown on a plain one, as in a catalogue, or that has a mask."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, grown, shifted, side, whole_pixels
from attention_nodes.core.images import Array, Pyramid

_SAME_COLOUR = 14  # grey levels; JPEG rings around an edge
_PLAIN_SHARE = 0.97  # of what lies outside the boxes
_SCENE = 640, 480
_PIECES = 260
_LARGEST_SIDE = 140  # pixels, of the object in its scene


def cut_out_mask(image: Array, boxes: Sequence[Box]) -> Array | None:
    """255 on the object, if all around its boxes is one colour."""
    height, width = image.shape[:2]
    outside = np.ones((height, width), bool)
    for x, y, across, down in (whole_pixels(grown(box, 1.05), 1, width, height) for box in boxes):
        outside[y : y + down, x : x + across] = False
    if outside.mean() < 0.05:  # cut so tightly that only its corners show the backdrop
        outside[:] = False
        outside[np.ix_([0, 1, -2, -1], [0, 1, -2, -1])] = True
    colour = np.median(image[outside][:: int(outside.sum()) // 10_000 + 1], axis=0)
    plain = cv2.inRange(image, colour - _SAME_COLOUR, colour + _SAME_COLOUR)
    if (plain[outside] > 0).mean() < _PLAIN_SHARE:
        return None
    parts = cv2.connectedComponents(plain, connectivity=4)[1]  # its own white is not joined to the outside
    own = ~np.isin(parts, np.unique(parts[outside & (plain > 0)]))
    mask = cv2.erode(own.astype(np.uint8) * 255, np.ones((3, 3), np.uint8))
    # An object of the backdrop's colour cannot be cut from it.
    return mask if np.count_nonzero(mask) > 0.15 * sum(side(box) ** 2 for box in boxes) else None


def recoloured(image: Array, random: np.random.Generator) -> Array:
    """The same surface, as it might be on another thing."""
    hsv = cv2.cvtColor(255 - image if random.random() < 0.3 else image, cv2.COLOR_BGR2HSV).astype(np.float32)
    hsv[..., 0] = (hsv[..., 0] + random.uniform(0, 180)) % 180
    hsv[..., 1:] *= random.uniform((0.0, 0.3), (1.1, 1.2))
    return cv2.cvtColor(hsv.clip(0, 255).astype(np.uint8), cv2.COLOR_HSV2BGR)


def collage(picture: Pyramid, box: Box, random: np.random.Generator) -> Array:
    """Dead leaves that are cut from the object itself. Against flat ones, any photograph would pass for it."""
    width, height = _SCENE
    scene = np.full((height, width, 3), 128, np.uint8)
    for size in np.sort(np.minimum(22 / np.sqrt(random.uniform(0, 1, _PIECES)), height))[::-1]:
        across, down = (np.array([size, size]) * random.choice([1.0, 1.6]) ** random.choice([-1, 1], 2)).astype(int)
        share = random.uniform(0.05, 0.7, 2)
        corner = box[:2] + random.uniform(0, 1 - share) * box[2:]
        piece = recoloured(picture.cut(Box(*corner, *share * box[2:]), across, down), random)
        piece = np.rot90(piece, int(random.integers(4)))
        x, y = random.integers((-across // 2, -down // 2), _SCENE)
        shown = scene[max(y, 0) : max(y + len(piece), 0), max(x, 0) : max(x + piece.shape[1], 0)]
        shown[:] = piece[: len(shown), : shown.shape[1]]
    return scene


def laid_on(backdrop: Array, image: Array, mask: Array) -> Array:
    alpha = mask[..., None].astype(np.float32) / 255
    return np.asarray(image * alpha + backdrop * (1 - alpha), np.uint8)


def staged(image: Array, boxes: Sequence[Box], mask: Array, backdrop: Array) -> tuple[Array, list[Box], Array]:
    """The picture, its boxes and its mask in the middle of the backdrop, at a size at which a robot would see it."""
    height, width = backdrop.shape[:2]
    x, y, across, down = cv2.boundingRect(mask)
    zoom = min(_LARGEST_SIDE / max(map(side, boxes)), 0.8 * width / across, 0.8 * height / down, 1.0)
    left, top = x + (across - width / zoom) / 2, y + (down - height / zoom) / 2
    window = Box(left, top, width / zoom, height / zoom)
    bordered = Pyramid(cv2.copyMakeBorder(mask, 4, 4, 4, 4, cv2.BORDER_CONSTANT))
    shape = bordered.cut(shifted(window, 4, 4), width, height)
    moved = [Box(*(zoom * value for value in shifted(box, -left, -top))) for box in boxes]
    return laid_on(backdrop, Pyramid(image).cut(window, width, height), shape), moved, shape
