"""When grounding is given a picture: at a new task, and while the view changes."""

from __future__ import annotations

import math
from dataclasses import replace

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.messages import Picture
from attention_nodes.core.task import Task
from attention_nodes.following.ego_motion import EgoMotion

_MISSING_S, _SETTLED_S = 0.5, 1.0  # between looks, by whether a phrase has yet to be found
_UNCHANGED_S = 30.0  # so that a grounding node that has restarted sees the scene too
_COMPARE_S = 0.2
_CHANGED = 0.3  # on the map of change
_MOVED, _STILL = 0.05, 0.005  # of the picture's width
_LOOKS_AFTER_A_CHANGE = 2  # it takes two to tell that something has gone
_UNANSWERED_S = 4.0


class LookSchedule:
    """It goes by stamps alone, and has one look under way at a time."""

    def __init__(self, ego_motion: EgoMotion, recording: bool) -> None:
        self._ego_motion, self._recording, self._last = ego_motion, recording, ego_motion.snapshot()
        self._looks_owed, self._compared_s, self._asked_s = _LOOKS_AFTER_A_CHANGE, 0.0, -math.inf
        self._asked_for: object = None
        self._answered_for: object = None
        self._waiting = False
        self._picture: Picture | None = None

    def due(self, shot: Shot, task: Task, missing: bool) -> Picture | None:
        frame, is_new = shot.frame, bool(task.targets) and _subject(task) != self._answered_for
        waited_s = frame.age_s - self._asked_s + 1e-6
        if not (self._recording or task.targets) or (self._waiting and waited_s < _UNANSWERED_S):
            return None
        if not self._waiting and not is_new:
            if waited_s < (_MISSING_S if missing else _SETTLED_S):
                return None
            if frame.age_s - self._compared_s >= _COMPARE_S and self._has_changed(frame, _MOVED):
                self._looks_owed = _LOOKS_AFTER_A_CHANGE
            if not self._looks_owed and waited_s < _UNCHANGED_S:
                return None
        if is_new and self._picture and not self._has_changed(frame, _STILL):
            # Grounding has kept the last picture's regions, and answers at once.
            self._picture, self._looks_owed = replace(self._picture, frame=frame), max(self._looks_owed, 1)
        else:
            self._picture, self._last = Picture.of(*shot), self._ego_motion.snapshot()
            self._looks_owed = _LOOKS_AFTER_A_CHANGE - 1 if is_new else max(self._looks_owed - 1, 0)
        self._asked_s, self._asked_for, self._waiting = frame.age_s, _subject(task), True
        return self._picture

    def note_answer(self, is_of_the_task: bool) -> None:
        self._waiting, self._answered_for = False, self._asked_for if is_of_the_task else None

    def _has_changed(self, frame: Frame, moved: float) -> bool:
        self._compared_s, earlier = frame.age_s, self._last[0]
        corner = frame.propagated((0, 0, 0, 0), earlier)[0, :2]
        return math.hypot(*corner) > moved * frame.width or self._ego_motion.change_since(self._last).max() > _CHANGED


def _subject(task: Task) -> object:
    return task.id, [(one.name, one.words, one.corrections) for one in task.targets if not one.cue]
