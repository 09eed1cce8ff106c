"""Keeping track of what each camera has searched, and for what."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Followed, Observations
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Region, Task
from attention_nodes.relevance.panorama import Panorama, head_pose
from attention_nodes.relevance.seen_space import SeenSpace
from attention_nodes.relevance.sought import Sought
from attention_nodes.relevance.spots import Spot
from attention_nodes.working_memory.wanted import DETECTOR_REACHES, Wanted

_MOST_FIXED_FRAMES = 4
_PLAN_EVERY_S = 1.0
_AT_WORK_S = 3.0  # since a source's last answer
_SAME_STAND_M, _SAME_VIEW = 1.0, 0.05  # for a panorama; and in metres or radians


@dataclass
class Lookout:
    """One calibrated camera."""

    frame: Frame
    panorama: Panorama
    placed: Frame | None = None  # its last frame in a seen space, since a pose may be missing now and then
    answered: dict[Source, tuple[int, Frame]] = field(default_factory=dict)  # the last task and frame of each source
    sought: list[Sought] = field(default_factory=list)
    nearby: list[Spot] | None = None  # None until they are asked for
    planned: tuple[int, float] = (-1, 0.0)  # the task and the time of those two

    def is_at_work(self, source: Source, task: Task) -> bool:
        """Whether it has answered about this task lately, or about this very view, at which it need not look again."""
        (task_id, then), now = self.answered.get(source, (-1, self.frame)), self.frame
        if task_id != task.id or _setting(then) != _setting(now):
            return False
        is_same_view = np.allclose(head_pose(then), head_pose(now), atol=_SAME_VIEW)
        return now.age_s - then.age_s < _AT_WORK_S + source.calm_s * is_same_view


class Lookouts:
    def __init__(self, wanted: Wanted, settings: Settings) -> None:
        self._wanted, self._map, self._settings = wanted, wanted.map, settings
        self.spaces, self.cameras = OrderedDict[str, SeenSpace](), dict[int, Lookout]()
        self._gaps, self.has_frames = 0, False

    def hear(self, batch: Observations) -> None:
        if camera := self.cameras.get(batch.frame.camera):
            camera.answered[batch.source] = batch.task_id, batch.frame

    def see(self, followed: Followed, task: Task) -> None:
        """After the object map has had the frame."""
        frame, now_s, self.has_frames = followed.frame, self._map.now_s, True
        if self._gaps != self._map.gaps:  # nobody knows how old the looks are
            self._gaps = self._map.gaps
            self.forget_looks()
        if not frame.calibration.fx:
            return
        camera = self._lookout(frame)
        if camera.planned[0] != task.id or now_s - camera.planned[1] >= _PLAN_EVERY_S:
            camera.sought, camera.nearby, camera.planned = self._wanted.of(task, frame), None, (task.id, now_s)
        if camera.panorama.is_due(frame):
            camera.panorama.see(frame, self._reaches(camera, followed, task), now_s)
        if followed.overview:
            self._space(frame).see(followed.overview, self._reaches(camera, followed, task), now_s)
        camera.placed = frame if frame.pose and frame.fixed_frame in self.spaces else camera.placed

    def forget_looks(self) -> None:
        for space in self.spaces.values():
            space.forget_looks()
        for camera in self.cameras.values():
            camera.panorama.forget_looks()

    def _reaches(self, camera: Lookout, followed: Followed, task: Task) -> dict[Hashable, float]:
        """Of each record of looks whose source is at work."""
        reaches = {**DETECTOR_REACHES} if self._wanted.has_detector and not followed.unheard else {}
        at_work = [source for source in (Source.SEARCH, Source.GROUNDING) if camera.is_at_work(source, task)]
        at_work *= task.region == Region()  # a search of a part of the picture rules nothing out
        for key, sought in ((key, one) for one in camera.sought for key in one.looks):
            if isinstance(key, tuple) and key[0] in at_work:
                reaches[key] = min(reaches.get(key, math.inf), sought.reach)
        return reaches

    def _space(self, frame: Frame) -> SeenSpace:
        name = frame.fixed_frame
        self.spaces[name] = space = self.spaces.pop(name, None) or SeenSpace(frame.to_fixed[:3, 3])
        if len(self.spaces) > _MOST_FIXED_FRAMES:
            self.spaces.popitem(last=False)
        return space

    def _lookout(self, frame: Frame) -> Lookout:
        """A panorama holds only while the camera stays in one place."""
        if not (camera := self.cameras.get(frame.camera)):
            camera = self.cameras[frame.camera] = Lookout(frame, Panorama(frame, self._settings))
        start, camera.frame = camera.panorama.start, frame
        if _setting(start) != _setting(frame) or math.dist(start.pose[3:12:4], frame.pose[3:12:4]) > _SAME_STAND_M:
            camera.panorama, camera.nearby = Panorama(frame, self._settings), None
        return camera


def _setting(frame: Frame) -> tuple[object, ...]:
    """Two frames' directions can be compared if they have the same."""
    return frame.epoch, bool(frame.pose), frame.fixed_frame, frame.calibration.fx
