"""What the cameras of one robot share: the numbers that they give out, and the sources' time."""

from __future__ import annotations

import itertools
from collections import Counter

from attention_nodes.core.frames import CAMERA_STOPPED_S, Frame


class Rig:
    def __init__(self, first_number: int = 0) -> None:
        """No two cameras give the same epoch or handle, so neither needs its camera beside it."""
        self.epochs, self.handles = itertools.count(first_number), itertools.count(first_number + 1)
        self._frames = Counter[int]()
        self._heard: dict[int, dict[int, tuple[int, float]]] = {}  # by camera: the others' counts, and since when

    def cameras_at_work(self, frame: Frame) -> int:
        """Call it for each frame. Each camera judges by its own clock, since theirs need not agree."""
        self._frames[frame.camera] += 1
        heard = self._heard.get(frame.camera, {}) if frame.number else {}
        self._heard[frame.camera] = heard = {
            camera: heard[camera] if camera in heard and heard[camera][0] == count else (count, frame.age_s)
            for camera, count in self._frames.copy().items()
        }
        return sum(frame.age_s - since_s < CAMERA_STOPPED_S for _, since_s in heard.values())
