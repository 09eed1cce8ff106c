"""Image and CompressedImage messages, from rclpy or from a bag: pictures as BGR arrays, and depth."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_PIXELS, within_limit
from attention_nodes.io.picture_headers import checked_format
from attention_nodes.io.ros_messages.rvl import decode_rvl


class _Encoding(NamedTuple):
    sample: str  # NumPy's name, without the byte order
    channels: int
    to_bgr: int | None
    rows: float = 1.0  # of data, for each row of pixels
    block: tuple[int, int] = (1, 1)  # the width and height must be multiples of these


_PLAIN = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # OpenCV names a pattern from its second row and column.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
ENCODINGS = {
    **{f"{name}{bits}": _Encoding(f"u{bits // 8}", *rest) for bits in (8, 16) for name, rest in _PLAIN.items()},
    **{
        f"{bits}UC{_PLAIN[name][0]}": _Encoding(f"u{bits // 8}", *_PLAIN[name])
        for bits in (8, 16)
        for name in ("mono", "bgr", "bgra")
    },
    **dict.fromkeys(("uyvy", "yuv422"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY, block=(2, 1))),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2, block=(2, 1))),
    "nv12": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV12, 1.5, (2, 2)),
    "nv21": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV21, 1.5, (2, 2)),
}
_DEPTHS = {
    name: _Encoding(sample, 1, None)
    for name, sample in {"16UC1": "u2", "mono16": "u2", "16SC1": "i2", "32FC1": "f4", "64FC1": "f8"}.items()
}
_SPELLINGS = {name.lower(): name for name in (*ENCODINGS, *_DEPTHS)}
_BRIGHTNESS_TOPIC = re.compile(r"(^|[/_])(ir\d?($|[/_])|infra|thermal|lwir|amplitude|intensity|reflec)", re.IGNORECASE)
_NARROW = 4  # a 16-bit picture is stretched if its values span under one part in so many, well above 0
_FAINTEST_SPAN = 64  # stretching less would show only noise
_DEPTH_HEADER = 12  # bytes in front of a compressedDepth's PNG: a codec's number, and two floats


def stamp_ns(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def normalised(message: Any, received_ns: int) -> Any:
    """Mends what publishers commonly get wrong. A stamp of zero becomes the time of arrival or of recording."""
    if not stamp_ns(stamp := message.header.stamp):
        stamp.sec, stamp.nanosec = divmod(received_ns, 10**9)
    message.header.frame_id = message.header.frame_id.strip().lstrip("/")
    if field := next((name for name in ("encoding", "format") if hasattr(message, name)), None):
        name, semicolon, rest = getattr(message, field).partition(";")
        setattr(message, field, _SPELLINGS.get(name.strip().lower(), name) + semicolon + rest)
    return message


def encoding_of(message: Any) -> str:
    """The camera's own encoding, which a compressed format names first."""
    return str(message.format.partition(";")[0].strip() if hasattr(message, "format") else message.encoding)


def is_surely_depth(message: Any) -> bool:
    """Drivers use both 16UC1 and mono16 for both depth and pictures, so those are whatever the user names them as."""
    is_packed_depth = "compressedDepth" in getattr(message, "format", "")
    return is_packed_depth or encoding_of(message) in _DEPTHS.keys() - ENCODINGS.keys()


def is_grey(message: Any) -> bool:
    return encoding_of(message).startswith("mono") or encoding_of(message).endswith("C1")


def is_depth(message: Any, topic: str) -> bool:
    """A guess, for a topic that the user has not named. The last word of its name that tells anything decides."""
    if is_surely_depth(message) or encoding_of(message) not in _DEPTHS:
        return is_surely_depth(message)
    for part in reversed(topic.lower().split("/")):
        if (is_named := "depth" in part) or _BRIGHTNESS_TOPIC.search(part):
            return is_named
    return encoding_of(message) == "16UC1"


def doubt_about_picture(message: Any, topic: str) -> str:
    """A warning, or nothing."""
    if _has_lost_colour(message):
        return (
            "the camera's Bayer image is sent as JPEG, which has lost its colour; use the raw topic, or debayer first"
        )
    if "depth" in topic.lower() and is_depth(message, topic) and not is_surely_depth(message):
        return "the camera's topic is searched as a grey picture, though it is named as depth; check that it is meant"
    return ""


def _has_lost_colour(message: Any) -> bool:
    return encoding_of(message).startswith("bayer") and bool(re.search("jpe?g", getattr(message, "format", "")))


def decode_image(message: Any) -> Array:
    name, data = encoding_of(message), np.frombuffer(message.data, np.uint8)
    if is_surely_depth(message):
        raise _bad(f"the image is depth ({name}); name the colour camera's topic, and give this one as the depth")
    if hasattr(message, "format"):
        image = eight_bits(_decompressed(data, message.format))
        if image.ndim == 2:
            mosaic = name.startswith("bayer") and not _has_lost_colour(message)
            return _converted(image, ENCODINGS.get(name if mosaic else "", ENCODINGS["mono8"]))
        # The format's last word says what order the payload is in. TIFF has none, and keeps the camera's.
        swapped = re.search(r"compressed rgba?\d+\s*$|^rgba?\d+; tiff compressed\s*$", message.format)
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if swapped else image
    if name not in ENCODINGS:
        raise _bad(f"the image's encoding is {name!r}; set the camera to one of {', '.join(ENCODINGS)}")
    return _converted(eight_bits(_samples(data, message, ENCODINGS[name])), ENCODINGS[name])


def decode_depth(message: Any) -> Array:
    """As uint16 millimetres or float32 metres (REP 118)."""
    name, data = encoding_of(message), np.frombuffer(message.data, np.uint8)
    if name not in _DEPTHS:
        raise _bad(f"the depth's encoding is {name!r}; use a topic in 16UC1 or 32FC1")
    if not hasattr(message, "format"):
        values = _samples(data, message, _DEPTHS[name])[..., 0]
        return values.clip(0).astype(np.uint16) if name == "16SC1" else values
    header = _DEPTH_HEADER if "compressedDepth" in message.format else 0
    values = _from_rvl(data[header:]) if "rvl" in message.format else _decompressed(data[header:], message.format)
    if values.dtype != np.uint16 or values.ndim != 2 or (name == "32FC1" and not header):
        raise _bad(f"the depth's format, {message.format!r}, has lost the distances; use compressedDepth or raw")
    if name != "32FC1":
        return values
    scale, offset = np.frombuffer(data[4:header].tobytes(), "<f4")
    with np.errstate(all="ignore"):
        return np.where(values > 0, scale / (values - offset), np.float32("nan"))


def _bad(text: str) -> AttentionError:
    return AttentionError(text, Code.BAD_IMAGE)


def _samples(data: Array, message: Any, encoding: _Encoding) -> Array:
    width, height, step = message.width, message.height, message.step
    within_limit(width * height, MOST_PIXELS, "pixels", Code.BAD_IMAGE)
    sample, rows = np.dtype(encoding.sample), int(height * encoding.rows)
    row_bytes = width * encoding.channels * sample.itemsize
    whole = width % encoding.block[0] == height % encoding.block[1] == 0
    if not (width and height and whole) or step < row_bytes or len(data) < rows * step:
        raise _bad(
            f"the image has {len(data)} bytes, but its header says {width}x{height} {message.encoding} in rows of "
            f"{step} bytes; correct the publisher's width, height, step or encoding"
        )
    # Padding is cut in bytes, since a step need not be a whole number of pixels.
    packed = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    samples = packed.view(sample.newbyteorder(">" if message.is_bigendian else "<")).astype(sample, copy=False)
    return samples.reshape(rows, width, encoding.channels)


def eight_bits(samples: Array) -> Array:
    """Sensors of 10 to 14 bits are often not shifted, and a thermal one uses a sliver of even that."""
    if samples.dtype == np.uint8:
        return samples
    colours = np.ascontiguousarray(np.atleast_3d(samples)[..., :3])
    full = 2 ** max(-(-int(np.percentile(colours[::3, ::3], 99.9)).bit_length() // 2) * 2, 8) - 1
    smooth = cv2.medianBlur(colours, 3)  # which a dead pixel does not outlast, and a small warm thing does
    low, high = int(smooth.min()), int(smooth.max())
    if (high - low) * _NARROW < full and low * _NARROW > high:
        shifted = cv2.subtract(samples, np.full_like(samples, low))
        return cv2.convertScaleAbs(shifted, alpha=255 / max(high - low, _FAINTEST_SPAN))
    return cv2.convertScaleAbs(samples, alpha=255 / full)


def _from_rvl(data: Array) -> Array:
    try:
        width, height = map(int, np.frombuffer(data[:8].tobytes(), "<u4"))
        within_limit(width * height, MOST_PIXELS, "pixels", Code.BAD_IMAGE)
        return decode_rvl(data[8:], width * height).reshape(height, width)
    except (ValueError, TypeError) as error:
        raise _bad(f"the RVL depth cannot be decoded ({error}); use the raw topic") from error


def _converted(samples: Array, encoding: _Encoding) -> Array:
    return samples if encoding.to_bgr is None else cv2.cvtColor(samples, encoding.to_bgr)


def _decompressed(data: Array, image_format: str) -> Array:
    checked_format(data.data)
    try:
        image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        image = None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise _bad(
            f"the compressed image ({image_format!r}, {len(data)} bytes) cannot be decoded; "
            "publish whole JPEG, PNG or TIFF pictures, or use the camera's raw topic"
        )
    return image
