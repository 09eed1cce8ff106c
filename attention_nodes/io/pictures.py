"""Picture files."""

from __future__ import annotations

import re
from pathlib import Path

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array

PICTURE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def in_counting_order(path: Path) -> tuple[list[str | int], str]:
    """frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name


def read_picture(path: Path, flags: int = cv2.IMREAD_COLOR) -> Array:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AttentionError(f"the picture {path} cannot be read ({error.strerror}); check the path") from error
    image = cv2.imdecode(np.frombuffer(content, np.uint8), flags) if content else None
    if image is None:
        raise AttentionError(f"{path} is not a picture or is damaged; save it as JPEG or PNG", Code.BAD_IMAGE)
    return image


def read_mask(path: Path) -> Array:
    """The object is what is opaque in a cut-out, and otherwise what is not black."""
    raw = read_picture(path, cv2.IMREAD_UNCHANGED)
    if raw.shape[2:] == (4,) and not raw[..., 3].all():
        return np.asarray(raw[..., 3] > raw[..., 3].max() / 2)
    # Relative, because label pictures use 1, drawn masks 255, and JPEG leaves faint specks.
    brightness = np.atleast_3d(raw)[..., :3].max(axis=2)
    return np.asarray(brightness > brightness.max() / 4)
