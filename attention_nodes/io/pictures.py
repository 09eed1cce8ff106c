"""Picture files. Pillow reads them all, since OpenCV's versions differ in which rotations they follow."""

from __future__ import annotations

import re
import struct
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from attention_nodes.core.errors import AttentionError, Code, about
from attention_nodes.core.images import Array
from attention_nodes.io.picture_headers import checked_format
from attention_nodes.io.ros_messages.images import eight_bits

WRITABLE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp")
PICTURE_SUFFIXES = (*WRITABLE_SUFFIXES, ".avif", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".pgm")
_FORMATS = ("AVIF", "BMP", "GIF", "HEIF", "JPEG", "JPEG2000", "MPO", "PNG", "PPM", "TIFF", "WEBP")
_ORIENTATION = 0x112  # the EXIF tag, whose values from 5 swap the sides
_UPRIGHT = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
_DAMAGE = OSError, ValueError, EOFError, SyntaxError, RuntimeError, struct.error  # as Pillow's decoders report it


def in_counting_order(path: Path) -> tuple[list[str | int], str]:
    """frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name


def visible_in(folder: Path) -> list[Path]:
    return sorted((one for one in folder.iterdir() if not one.name.startswith(".")), key=in_counting_order)


def read_picture(path: Path, flags: int = cv2.IMREAD_COLOR) -> Array:
    """Upright. `flags` is OpenCV's IMREAD_COLOR, with or without IMREAD_IGNORE_ORIENTATION, GRAYSCALE or UNCHANGED."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AttentionError(f"the picture {path} cannot be read ({error.strerror}); check the path") from error
    with about(str(path)):
        if content[4:8] == b"ftyp":
            _enable_heif()
        kind = checked_format(content)
    try:
        if kind not in _FORMATS:  # for some others, Pillow would run a program
            raise ValueError(kind)
        (picture := Image.open(BytesIO(content))).load()
        turn = flags != cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION and _UPRIGHT.get(_orientation(picture))
        image = _samples(picture.transpose(getattr(getattr(Image, "Transpose", Image), turn)) if turn else picture)
    except _DAMAGE as error:
        raise AttentionError(
            f"{path} is not a picture or is damaged; save it as JPEG or PNG", Code.BAD_IMAGE
        ) from error
    if flags == cv2.IMREAD_UNCHANGED:
        return image
    if (image := eight_bits(image)).ndim == 2:
        return image if flags == cv2.IMREAD_GRAYSCALE else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    if flags == cv2.IMREAD_GRAYSCALE:
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return np.ascontiguousarray(image[..., :3])


def _orientation(picture: Image.Image) -> int:
    """Not from `getexif`, which has a TIFF's tag too, though Pillow turns a TIFF by itself."""
    with suppress(*_DAMAGE, TypeError):  # a viewer shows a picture whose EXIF is broken
        (exif := Image.Exif()).load(picture.info.get("exif", b""))
        return int(exif.get(_ORIENTATION, 1))
    return 1


def _samples(picture: Image.Image) -> Array:
    """Grey in 8 or 16 bits, BGR, or BGRA."""
    if picture.mode.startswith(("I", "F")):
        values = np.array(picture)
        if values.dtype.kind == "f":
            values = np.interp(values := np.nan_to_num(values), (values.min(), values.max()), (0, 65535))
        return np.asarray(values.clip(0, 65535), np.uint16)
    if picture.mode.endswith(("A", "a")) or "transparency" in picture.info:
        return cv2.cvtColor(np.asarray(picture.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
    if picture.mode in ("1", "L"):
        return np.array(picture.convert("L"))
    return cv2.cvtColor(np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), cv2.COLOR_RGB2BGR)


def _enable_heif() -> None:
    try:
        import pillow_heif  # here, since apt has no package of it
    except ImportError as error:
        raise AttentionError("reading HEIC needs a decoder: `pip install pillow-heif`", Code.BAD_IMAGE) from error
    pillow_heif.register_heif_opener()


def read_mask(path: Path) -> Array:
    """The object is what is opaque in a cut-out, and otherwise what is not black."""
    raw = read_picture(path, cv2.IMREAD_UNCHANGED)
    if raw.shape[2:] == (4,) and not raw[..., 3].all():
        return np.asarray(raw[..., 3] > raw[..., 3].max() / 2)
    # Relative, because label pictures use 1, drawn masks 255, and JPEG leaves faint specks.
    brightness = np.atleast_3d(raw)[..., :3].max(axis=2)
    return np.asarray(brightness > brightness.max() / 4)


def picture_size(path: Path) -> tuple[int, int]:
    """The width and height of what `read_picture` gives; from the header alone for a JPEG, as data sets are large."""
    with suppress(*_DAMAGE, Image.DecompressionBombError), Image.open(path) as header:
        if header.format in ("JPEG", "MPO"):
            return header.size[::-1] if 5 <= _orientation(header) <= 8 else header.size
    height, width = read_picture(path).shape[:2]
    return width, height
