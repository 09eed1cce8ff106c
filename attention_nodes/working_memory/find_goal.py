"""One `find` goal: what it has found, and when it is over."""

from __future__ import annotations

import math

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import Report
from attention_nodes.core.results import Detection
from attention_nodes.core.task import Task

STALE_ADVICE = (
    "frames arrive but are stamped before the goal; set use_sim_time for a bag, "
    "and check the camera's clock against this machine's"
)


def checked_timeout_ns(seconds: float) -> int:
    if not math.isfinite(seconds) or seconds < 0:
        raise AttentionError(f"the timeout is {seconds}; give seconds above 0, or 0 to wait without limit")
    return math.ceil(seconds * 1e9)


class FindGoal:
    def __init__(self, task: Task, need_all: bool, timeout_ns: int, now_ns: int) -> None:
        self._task, self._need_all, self._timeout_ns = task, need_all, timeout_ns
        self._start_ns = self._now_ns = now_ns
        self._found: dict[int, Detection] = {}
        self.elapsed_ns = 0
        self.frames = 0
        self.stale_frames = 0

    @property
    def found(self) -> list[Detection]:
        return list(self._found.values())

    @property
    def missing(self) -> list[str]:
        """The keywords that nothing found answers, leaving out those that nothing taught could."""
        labels = {detection.label for detection in self._found.values()}
        answerable = {name for target in self._task.targets for name in target.answers}
        answered = {name for target in self._task.targets if target.name in labels for name in target.answers}
        return [keyword.name for keyword in self._task.keywords if keyword.name in answerable - answered]

    def advance(self, now_ns: int) -> None:
        """ROS time is 0 until a simulated clock starts, and jumps back when a bag loops. Neither is time spent."""
        if self._now_ns == 0 or now_ns < self._now_ns:
            self._start_ns = now_ns
        else:
            self.elapsed_ns += now_ns - self._now_ns
        self._now_ns = now_ns

    def observe(self, report: Report) -> None:
        if report.frame.stamp_ns <= self._start_ns:
            self.stale_frames += 1
            return
        self.frames += 1
        for detection in report.detections:
            if detection.last_seen_ns > self._start_ns and self._task.wants(
                detection.label, detection.box, report.frame
            ):
                self._found[detection.id] = detection

    def verdict(self) -> tuple[Code, str] | None:
        """None while the goal goes on."""
        if self._found and not (self._need_all and self.missing):
            return Code.OK, f"found {', '.join(sorted({detection.label for detection in self.found}))}"
        if not self._timeout_ns or self.elapsed_ns < self._timeout_ns:
            return None
        if self.frames:
            return Code.NOT_FOUND, f"did not find {', '.join(self.missing)} in {self.frames} frames"
        if self.stale_frames:
            return Code.NO_CAMERA, STALE_ADVICE
        return Code.NO_CAMERA, "no frame was processed; check the camera's topic, and that the system is not paused"
