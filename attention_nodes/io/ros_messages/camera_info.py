"""A CameraInfo message, from rclpy or from a bag, as the calibration of the image that is at hand."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.optics import Calibration

# Whether it is a fisheye's, by the letters of its name: ROS's own, and those of RealSense, Kalibr and Isaac Sim.
_MODELS = {
    **dict.fromkeys(("", "plumbbob", "rationalpolynomial", "brownconrady", "radtan", "pinhole"), False),
    **dict.fromkeys(("equidistant", "equi", "fisheye", "kannalabrandt"), True),
}
_LENGTHS = {False: (4, 5, 8, 12, 14), True: (4,)}  # of the coefficients that OpenCV takes
_OFF_CENTRE = 0.11  # of a side. A calibration for 640x480 is an eighth off at 848x480.
_Lens = tuple[float, float, float, float]  # fx, fy, cx and cy


def camera_info_beside(image_topic: str) -> str:
    return camera_info_topics(image_topic)[-1]


def camera_info_topics(image_topic: str) -> list[str]:
    """Below it, as some simulators have it, and then beside it, as image_transport does."""
    base = re.sub("/compressed(Depth)?$", "", image_topic)
    return [f"{base}/camera_info", base[: base.rfind("/") + 1] + "camera_info"]


def calibration_from(info: Any, image_topic: str, width: int, height: int) -> Calibration:
    """By image_proc's convention, a topic whose name holds "rect" is rectified, and goes by P and not by K and D."""
    lens, is_rectified = _lens(info, bool(re.search(r"(^|[/_])rect(ified)?($|[/_])", image_topic)))
    if lens is None:
        return Calibration()
    (fx, fy, cx, cy), distortion = lens, ((), False) if is_rectified else _distortion(info)
    roi = info.roi
    # Some drivers state the window that they expose for, or have already applied it. Some swap the sides.
    if (width, height) == (info.width, info.height) or (
        (height, width) == (info.width, info.height) and _is_central(lens, width, height)
    ):
        return Calibration(fx, fy, cx, cy, *distortion)
    across, down = roi.width or info.width or width, roi.height or info.height or height
    zoom_x, zoom_y = 1 / max(info.binning_x, 1), 1 / max(info.binning_y, 1)
    resized = width / (across * zoom_x)  # by a node that passed the CameraInfo on unchanged
    if abs(resized * down * zoom_y / height - 1) > 0.02:
        raise AttentionError(
            f"the CameraInfo is for {across * zoom_x:.0f}x{down * zoom_y:.0f} and the image is {width}x{height}; "
            "calibrate at this resolution, or name the right topic as camera_info"
        )
    zoom_x, zoom_y = zoom_x * resized, zoom_y * resized
    centre = (cx - roi.x_offset) * zoom_x, (cy - roi.y_offset) * zoom_y
    return Calibration(fx * zoom_x, fy * zoom_y, *centre, *distortion)


def _values(info: Any, name: str) -> list[float]:
    return list(map(float, getattr(info, name if hasattr(info, name) else name.upper())))


def _lens(info: Any, is_rectified: bool) -> tuple[_Lens | None, bool]:
    """With whether it is P's. Simulators fill in one of K and P, and leave zeros, ones or a default in the other."""
    k, p = np.reshape(_values(info, "k"), (3, 3)), np.reshape(_values(info, "p"), (3, 4))
    k = k.T if k[2, :2].all() and not k[:2, 2].any() else k  # written column by column
    lenses = [
        ((float(matrix[0, 0]), float(matrix[1, 1]), float(matrix[0, 2]), float(matrix[1, 2])), matrix is p)
        for matrix in ((p, k) if is_rectified else (k, p))
        if matrix[0, 0] not in (0, 1)
    ]
    if not any(_values(info, "d")):  # then the two should be the same
        lenses.sort(key=lambda one: not _is_central(one[0], info.width, info.height))
    return lenses[0] if lenses else (None, False)


def _distortion(info: Any) -> tuple[tuple[float, ...], bool]:
    """With whether it is a fisheye's. Drivers pad the coefficients with zeros, or leave the last ones out."""
    values = _values(info, "d")
    if not (count := len(np.trim_zeros(values, "b"))):
        return (), False
    if (is_fisheye := _MODELS.get(re.sub("[^a-z]", "", info.distortion_model.lower()))) is None:
        raise AttentionError(f"the distortion model {info.distortion_model!r} is unknown; use a rectified image")
    if len(values) not in _LENGTHS[is_fisheye]:
        values = [*values, *[0.0] * 4][: next((one for one in _LENGTHS[is_fisheye] if one >= count), count)]
    return tuple(values), is_fisheye


def _is_central(lens: _Lens, width: int, height: int) -> bool:
    return not (width and height) or max(abs(lens[2] / width - 0.5), abs(lens[3] / height - 0.5)) <= _OFF_CENTRE


def doubt_about(info: Any, frame_id: str) -> str:
    """A warning, or nothing. Both could be right, as for a cropped image, so the calibration is still used."""
    if (lens := _lens(info, is_rectified=False)[0]) and not _is_central(lens, info.width, info.height):
        return (
            f"the CameraInfo's principal point, ({lens[2]:.0f}, {lens[3]:.0f}), does not fit its "
            f"{info.width}x{info.height} image; if it was calibrated at another size, bearings and positions are "
            "wrong, so calibrate again"
        )
    if frame_id and (own := info.header.frame_id) not in ("", frame_id):
        return f"the CameraInfo is of {own!r} and the image of {frame_id!r}; name this camera's own as camera_info"
    return ""
