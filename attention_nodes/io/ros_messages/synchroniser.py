"""Pairs an image with the CameraInfo, depth and pose of its time, for the nodes and for bags alike."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Calibration, CameraState, checked_depth
from attention_nodes.core.registration import registered
from attention_nodes.core.settings import Settings
from attention_nodes.io.ros_messages.camera_info import calibration_from, doubt_about
from attention_nodes.io.ros_messages.images import decode_depth, stamp_ns
from attention_nodes.io.ros_messages.poses import SAME_TIME_NS, Timeline

_MOST_DEPTHS, _MOST_INFOS = 20, 300
_SAME_LENS = 0.02  # of the focal length
_OR_REGISTERED = "or use depth that is registered (aligned) to the image"


class Synchroniser:
    """`look_up` gives the pose of a frame in another at a stamp, or raises. A pose topic takes precedence over it."""

    def __init__(
        self,
        fixed_frame: str = "",
        look_up: Callable[[str, str, int], Array] | None = None,
        kept_ns: int = 0,
        mount_frame: str = Settings.mount_frame,
    ) -> None:
        self._fixed_frame, self._look_up, self._mount_frame = fixed_frame, look_up, mount_frame
        self._infos = deque[Any](maxlen=_MOST_INFOS)
        self._depth_info: tuple[Any, str] = None, ""
        self.depths, self.poses = Timeline(_MOST_DEPTHS, kept_ns), Timeline(kept_ns=kept_ns)

    def set_info(self, message: Any) -> None:
        self._infos.append(message)

    @property
    def depth_frame(self) -> str:
        info = self._depth_info[0]
        return "" if info is None else str(info.header.frame_id)

    def set_depth_info(self, message: Any, depth_topic: str = "") -> None:
        """For depth that is not registered to the image. The topic's name says whether it is rectified."""
        self._depth_info = message, depth_topic

    def keep_from(self, image_ns: int) -> None:
        self.depths.keep_from(image_ns)
        self.poses.keep_from(image_ns)

    def state(self, topic: str, header: Any, width: int, height: int) -> tuple[CameraState, list[str]]:
        """What is faulty or missing is left out, so that the search goes on in 2-D, and is named in the list."""
        time, problems = stamp_ns(header.stamp), []
        calibration, depth, pose, fixed_frame = Calibration(), None, None, ""
        has_depth, has_poses = (line.newest_ns is not None for line in (self.depths, self.poses))
        info = self._info_of(header)
        self.depths.note_image(time)
        self.poses.note_image(time)

        @contextmanager
        def optional() -> Iterator[None]:
            try:
                yield
            except AttentionError as error:
                problems.append(str(error))

        with optional():
            if info is not None:
                calibration = calibration_from(info, topic, width, height)
        if not calibration.fx:
            if not problems and (has_depth or has_poses or self._fixed_frame):
                problems.append("depth and poses need a calibrated CameraInfo; check the camera_info topic")
            return CameraState(), problems
        problems += filter(None, [doubt_about(info, header.frame_id)])
        with optional():
            if has_depth:
                message = self.depths.nearest(time) or _unpaired("depth image", self.depths, time)
                if is_registered(message.header, header):
                    depth = self._from_same_place(message, calibration, width, height)
                else:
                    with about(f"the depth is in {message.header.frame_id!r} and the image in {header.frame_id!r}"):
                        depth = registered(*self._sensor(message, header), calibration, width, height)
        with optional():
            if has_poses:
                pose, fixed_frame = self.poses.pose_at(time) or _unpaired("pose", self.poses, time)
            elif self._look_up and self._fixed_frame:
                pose, fixed_frame = self._look_up(header.frame_id, self._fixed_frame, time), self._fixed_frame
        if not_optical := _not_optical(header.frame_id, pose, from_tf=not has_poses):
            # Only a pose can show that the name is no accident.
            problems += [not_optical] * (pose is not None or depth is not None)
            return CameraState(calibration, depth if pose is None else None), problems
        mount = None
        with optional():
            mount = None if pose is None else self._mount(header.frame_id, time, pose)
        return CameraState(calibration, depth, pose, fixed_frame, mount), problems

    def _mount(self, frame_id: str, time: int, pose: Array) -> Array | None:
        """In the fixed frame. The usual name counts only where TF is used anyway, and has it."""
        is_usual = self._mount_frame == Settings.mount_frame
        if not (self._look_up and self._mount_frame) or (is_usual and not self._fixed_frame):
            return None
        with suppress(AttentionError) if is_usual else about("the gaze's limits do not turn with mount_frame"):
            return np.asarray(pose @ np.linalg.inv(self._look_up(frame_id, self._mount_frame, time)))
        return None

    def _info_of(self, header: Any) -> Any:
        """The last one up to the image's time, since a zoom or a resolution may change; of its own frame if any is."""
        time, infos = stamp_ns(header.stamp) + SAME_TIME_NS // 4, [*self._infos]
        own = [one for one in infos if one.header.frame_id == header.frame_id] or infos
        return next((one for one in reversed(own) if stamp_ns(one.header.stamp) <= time), own[-1] if own else None)

    def _from_same_place(self, message: Any, calibration: Calibration, width: int, height: int) -> Array:
        """A simulator's depth camera may have the colour camera's frame, and a field of view of its own."""
        (info, topic), values = self._depth_info, decode_depth(message)
        size, lens = values.shape[::-1], Calibration()
        if info is not None and info.header.frame_id == message.header.frame_id and not doubt_about(info, ""):
            with suppress(AttentionError):  # registered depth needs none
                lens = calibration_from(info, topic, *size)
        own = np.array([lens.fx, lens.fy]) * (width, height) / size
        if not lens.fx or np.allclose(own, (calibration.fx, calibration.fy), _SAME_LENS):
            return checked_depth(values, width, height)
        return registered(checked_depth(values, *size), lens, np.eye(4), calibration, width, height)

    def _sensor(self, message: Any, header: Any) -> tuple[Array, Calibration, Array]:
        """The depth, its calibration, and its pose in the image's frame."""
        (info, topic), frame = self._depth_info, message.header.frame_id
        if info is None or info.header.frame_id not in ("", frame):
            fault = "it has no CameraInfo" if info is None else f"its CameraInfo is of {info.header.frame_id!r}"
            raise AttentionError(f"{fault}; name the depth's own as depth_info, {_OR_REGISTERED}")
        values = decode_depth(message)
        height, width = values.shape
        if not (lens := calibration_from(info, topic, width, height)).fx:
            raise AttentionError(f"its CameraInfo is all zeros; calibrate the depth sensor, {_OR_REGISTERED}")
        if not self._look_up:
            raise AttentionError(f"there is no transform between the two; publish it on TF, {_OR_REGISTERED}")
        try:
            pose = self._look_up(frame, header.frame_id, stamp_ns(header.stamp))
        except AttentionError as error:
            raise AttentionError(
                f"the transform between the two is missing ({error}); publish it, {_OR_REGISTERED}"
            ) from None
        return checked_depth(values, width, height), lens, pose


def is_registered(depth_header: Any, image_header: Any) -> bool:
    """A frame that has no name cannot be told from the other."""
    return len({depth_header.frame_id, image_header.frame_id} - {""}) < 2


def _not_optical(frame_id: str, pose: Array | None, from_tf: bool) -> str:
    """Simulators often stamp images with the camera's body frame, whose y is level and whose z is up (REP 103)."""
    named_so, upright = frame_id.endswith("link"), pose is None or (abs(pose[2, 1]) < 0.3 and pose[2, 2] > 0.1)
    if "optical" in frame_id.lower() or not upright or not (named_so or (from_tf and pose is not None)):
        return ""
    return (
        f"{frame_id!r} seems not to be an optical frame (x right, y down, z forward), which positions need; "
        "have the camera stamp its images with one, and put 'optical' in its name"
    )


def _unpaired(what: str, line: Timeline, wanted_ns: int) -> Any:
    raise AttentionError(f"no {what} goes with the image: {line.cause_of_miss(wanted_ns)}")
