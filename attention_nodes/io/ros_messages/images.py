"""Image and CompressedImage messages, from rclpy or from a bag: pictures as BGR arrays, and depth."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import cv2
import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_PIXELS, within_limit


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
    **{f"8UC{_PLAIN[name][0]}": _Encoding("u1", *_PLAIN[name]) for name in ("mono", "bgr", "bgra")},
    **dict.fromkeys(("uyvy", "yuv422"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY, block=(2, 1))),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2, block=(2, 1))),
    "nv12": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV12, 1.5, (2, 2)),
    "nv21": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV21, 1.5, (2, 2)),
}
_DEPTHS = {"16UC1": _Encoding("u2", 1, None), "mono16": _Encoding("u2", 1, None), "32FC1": _Encoding("f4", 1, None)}
_DEPTH_HEADER = 12  # bytes in front of a compressedDepth's PNG: a codec's number, and two floats


def stamp_ns(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def stamped(message: Any, received_ns: int) -> Any:
    """Some publishers leave the stamp at zero. The message then gets the time at which it was received or recorded."""
    if not stamp_ns(stamp := message.header.stamp):
        stamp.sec, stamp.nanosec = divmod(received_ns, 10**9)
    return message


def encoding_of(message: Any) -> str:
    """The camera's own encoding, which a compressed format names first."""
    return str(message.format.partition(";")[0].strip() if hasattr(message, "format") else message.encoding)


def is_depth(message: Any) -> bool:
    return encoding_of(message) in ("16UC1", "32FC1")


def decode_image(message: Any) -> Array:
    name, data = encoding_of(message), np.frombuffer(message.data, np.uint8)
    if is_depth(message):
        raise _bad(f"the image is depth ({name}); name the colour camera's topic, and give this one as the depth")
    if hasattr(message, "format"):
        image = _eight_bits(_decompressed(data, message.format))
        if image.ndim == 2:
            return _converted(image, ENCODINGS.get(name if name.startswith("bayer") else "", ENCODINGS["mono8"]))
        # Only the format's last word says what order the payload is in.
        swapped = re.search(r"compressed rgba?\d+\s*$", message.format)
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if swapped else image
    if name not in ENCODINGS:
        raise _bad(f"the image's encoding is {name!r}; set the camera to one of {', '.join(ENCODINGS)}")
    return _converted(_eight_bits(_samples(data, message, ENCODINGS[name])), ENCODINGS[name])


def decode_depth(message: Any) -> Array:
    """As uint16 millimetres or float32 metres (REP 118)."""
    name, data = encoding_of(message), np.frombuffer(message.data, np.uint8)
    if name not in _DEPTHS:
        raise _bad(f"the depth's encoding is {name!r}; use a topic in 16UC1 or 32FC1")
    if not hasattr(message, "format"):
        return _samples(data, message, _DEPTHS[name])[..., 0]
    if "rvl" in message.format:
        raise _bad("the depth is compressed as RVL; set the transport's format to png, or use the raw topic")
    header = _DEPTH_HEADER if "compressedDepth" in message.format else 0
    values = _decompressed(data[header:], message.format)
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


def _eight_bits(samples: Array) -> Array:
    return samples if samples.dtype == np.uint8 else cv2.convertScaleAbs(samples, alpha=255 / 65535)


def _converted(samples: Array, encoding: _Encoding) -> Array:
    return samples if encoding.to_bgr is None else cv2.cvtColor(samples, encoding.to_bgr)


def _decompressed(data: Array, image_format: str) -> Array:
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
