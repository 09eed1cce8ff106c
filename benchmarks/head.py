"""A simulated pan-tilt head sees a quarter of each 640x480 video, and is steered by each method."""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np
from holding import FPS, Answer, Method, Video, chosen, read_video
from intervals import print_table

from attention_nodes import Box, Calibration
from attention_nodes.core.geometry import box_around, centre
from attention_nodes.core.images import Array
from attention_nodes.relevance.panorama import orientation, pan_and_tilt

_FOCAL, _VIEW = 500, (320, 240)
_LIMITS, _STEP, _DELAY_FRAMES = np.radians([32, 25]), math.radians(60) / FPS, 2
_NEAR_DEGREES = 10
_AHEAD = orientation(0, 0)[:3, :3]
_OWN, _FILMED = (np.array([[_FOCAL, 0, x], [0, _FOCAL, y], [0, 0, 1]]) for x, y in ((160, 120), (320, 240)))


def _direction(box: Box, lens: Array = _FILMED, turn: Array = _AHEAD) -> Array:
    ray = turn @ np.linalg.inv(lens) @ (*centre(box), 1)
    return np.asarray(ray / np.linalg.norm(ray))


def _seen(frame: Array, joints: Array) -> Array:
    to_film = _FILMED @ _AHEAD.T @ orientation(*joints)[:3, :3] @ np.linalg.inv(_OWN)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(frame, to_film, _VIEW, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _aim(answer: Answer, pose: Array) -> Array | None:
    """A method with no gaze of its own aims at its box."""
    if answer.gaze_target:
        return np.array(answer.gaze_target[:3])
    return next((_direction(box, _OWN, pose[:3, :3]) for box in answer.boxes.values()), None)


def _errors(name: str, method: Method, video: Video) -> Array:
    joints, errors = pan_and_tilt(_direction(first := video.boxes[0])), []
    if name in ("follow", "csrt"):  # these start from what the head sees
        step = method(_seen(video.frames[0], joints), box_around(_VIEW[0] / 2, _VIEW[1] / 2, first.width, first.height))
    else:
        step = method(video.frames[0], first)
    commands = deque([joints] * _DELAY_FRAMES)
    for n, (frame, box) in enumerate(zip(video.frames, video.boxes, strict=True)):
        pose = orientation(*joints)
        answer = step(_seen(frame, joints), n / FPS, calibration=Calibration(_FOCAL, _FOCAL, 160, 120), pose=pose)
        errors.append(math.acos(min(float(pose[:3, 2] @ _direction(box)), 1)))
        commands.append(
            commands[-1] if (aim := _aim(answer, pose)) is None else np.clip(pan_and_tilt(aim), -_LIMITS, _LIMITS)
        )
        joints = joints + np.clip(commands.popleft() - joints, -_STEP, _STEP)
    return np.asarray(np.degrees(errors))


def main() -> None:
    paths, methods = chosen(__doc__)
    paths, rows = [path for path in paths if read_video(path, 1).frames[0].shape[:2] == (480, 640)], []
    for name, method in methods:
        shares = [np.mean(_errors(name, method, read_video(path)) < _NEAR_DEGREES) for path in paths]
        rows.append([name, *np.round([*shares, np.mean(shares)], 3)])
    print_table(f"Frames within {_NEAR_DEGREES} degrees", ["Method", *(path.stem for path in paths), "Mean"], rows)


if __name__ == "__main__":
    main()
