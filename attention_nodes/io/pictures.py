"""Picture files."""

from __future__ import annotations

import re
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from attention_nodes.core.errors import AttentionError, Code, about
from attention_nodes.core.images import Array
from attention_nodes.io.picture_headers import checked_format

WRITABLE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp")
PICTURE_SUFFIXES = (*WRITABLE_SUFFIXES, ".avif", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".pgm")
_ORIENTATION = 0x112  # the EXIF tag, whose values from 5 swap the sides
_BY_PILLOW = ("AVIF", "GIF", "HEIF")  # which OpenCV lacks, or has only in some builds


def in_counting_order(path: Path) -> tuple[list[str | int], str]:
    """frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name


def visible_in(folder: Path) -> list[Path]:
    return sorted((one for one in folder.iterdir() if not one.name.startswith(".")), key=in_counting_order)


def read_picture(path: Path, flags: int = cv2.IMREAD_COLOR) -> Array:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AttentionError(f"the picture {path} cannot be read ({error.strerror}); check the path") from error
    with about(str(path)):
        if content[4:8] == b"ftyp":
            _enable_heif()
        if checked_format(content) in _BY_PILLOW:
            content = _as_png(content)
    image = cv2.imdecode(np.frombuffer(content, np.uint8), flags) if content else None
    if image is None:
        raise AttentionError(f"{path} is not a picture or is damaged; save it as JPEG or PNG", Code.BAD_IMAGE)
    return image


def _enable_heif() -> None:
    try:
        import pillow_heif  # here, since apt has no package of it
    except ImportError as error:
        raise AttentionError("reading HEIC needs a decoder: `pip install pillow-heif`", Code.BAD_IMAGE) from error
    pillow_heif.register_heif_opener()


def _as_png(content: bytes) -> bytes:
    """Upright, and empty if it is damaged."""
    try:
        upright = ImageOps.exif_transpose(Image.open(BytesIO(content)))
        upright.convert("RGBA").save(plain := BytesIO(), "PNG", compress_level=0)
    except (OSError, ValueError, EOFError, RuntimeError):
        return b""
    return plain.getvalue()


def read_mask(path: Path) -> Array:
    """The object is what is opaque in a cut-out, and otherwise what is not black."""
    raw = read_picture(path, cv2.IMREAD_UNCHANGED)
    if raw.shape[2:] == (4,) and not raw[..., 3].all():
        return np.asarray(raw[..., 3] > raw[..., 3].max() / 2)
    # Relative, because label pictures use 1, drawn masks 255, and JPEG leaves faint specks.
    brightness = np.atleast_3d(raw)[..., :3].max(axis=2)
    return np.asarray(brightness > brightness.max() / 4)


def picture_size(path: Path) -> tuple[int, int]:
    """The width and height as it is shown, from its header if that can be read."""
    try:
        with Image.open(path) as header:
            return header.size[::-1] if header.getexif().get(_ORIENTATION, 1) > 4 else header.size
    except (OSError, Image.DecompressionBombError):
        height, width = read_picture(path).shape[:2]
        return width, height
