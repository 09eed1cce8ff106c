"""A CameraInfo message, from rclpy or from a bag, as the calibration of the image that is at hand."""

from __future__ import annotations

import re
from typing import Any

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.optics import Calibration

_MODELS = {"": False, "plumb_bob": False, "rational_polynomial": False, "equidistant": True, "fisheye": True}
_OFF_CENTRE = 0.11  # of a side. A calibration for 640x480 is an eighth off at 848x480.


def camera_info_beside(image_topic: str) -> str:
    base = re.sub("/compressed(Depth)?$", "", image_topic)
    return base[: base.rfind("/") + 1] + "camera_info"


def calibration_from(info: Any, image_topic: str, width: int, height: int) -> Calibration:
    """By image_proc's convention, a topic whose name holds "rect" is rectified, and goes by P and not by K and D."""
    k, p, d = (list(map(float, getattr(info, name if hasattr(info, name) else name.upper()))) for name in "kpd")
    if not k[0]:
        return Calibration()
    fx, fy, cx, cy = k[0], k[4], k[2], k[5]
    if p[0] and re.search(r"(^|[/_])rect(ified)?($|[/_])", image_topic):
        fx, fy, cx, cy, d = p[0], p[5], p[2], p[6], []
    if any(d) and info.distortion_model not in _MODELS:
        raise AttentionError(f"the distortion model {info.distortion_model!r} is unknown; use a rectified image")
    roi = info.roi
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
    return Calibration(
        fx * zoom_x, fy * zoom_y, *centre, tuple(d) if any(d) else (), any(d) and _MODELS[info.distortion_model]
    )


def doubt_about(info: Any, frame_id: str) -> str:
    """A warning, or nothing. Both could be right, as for a cropped image, so the calibration is still used."""
    k = info.k if hasattr(info, "k") else info.K
    if info.width and info.height and max(abs(k[2] / info.width - 0.5), abs(k[5] / info.height - 0.5)) > _OFF_CENTRE:
        return (
            f"the CameraInfo's principal point, ({k[2]:.0f}, {k[5]:.0f}), does not fit its {info.width}x{info.height} "
            "image; if it was calibrated at another size, bearings and positions are wrong, so calibrate again"
        )
    if frame_id and (own := info.header.frame_id) not in ("", frame_id):
        return f"the CameraInfo is of {own!r} and the image of {frame_id!r}; name this camera's own as camera_info"
    return ""
