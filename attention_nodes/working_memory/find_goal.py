"""One `find` goal: what it has found, and when it is over."""

from __future__ import annotations

import math
from itertools import zip_longest

from attention_nodes.core.detections import SILENT_DETECTOR
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import Report
from attention_nodes.core.results import Detection
from attention_nodes.core.task import Task

STALE_ADVICE = (
    "frames arrive but are stamped before the goal; set use_sim_time for a bag, "
    "and check the camera's clock against this machine's"
)


class FindGoal:
    def __init__(self, need_all: bool, timeout_s: float, now_ns: int) -> None:
        if not math.isfinite(timeout_s) or timeout_s < 0:
            raise AttentionError(f"the timeout is {timeout_s}; give seconds above 0, or 0 to wait without limit")
        self.task = Task()  # until the keywords have been checked, which counts towards the timeout
        self._need_all, self._timeout_ns = need_all, math.ceil(timeout_s * 1e9)
        self._searched = False
        self._unheard: dict[int, bool] = {}  # by camera
        self._start_ns = self._now_ns = now_ns
        self._found: dict[tuple[int, str], Detection] = {}
        self.elapsed_ns = 0
        self.frames = 0
        self.stale_frames = 0

    @property
    def found(self) -> list[Detection]:
        return list(self._found.values())

    @property
    def missing(self) -> list[str]:
        """The keywords that nothing found answers, leaving out those that nothing taught could."""
        answerable = {name for target in self.task.targets for name in target.answers}
        answered = {
            name
            for found in self._found.values()
            for name, only in self._answers(found.label)
            if only in ("", found.instance)
        }
        return [keyword.name for keyword in self.task.keywords if keyword.name in answerable - answered]

    def _answers(self, label: str) -> list[tuple[str, str]]:
        """The keywords that it satisfies, each with the instance that it insists on."""
        target = self.task.target(label)
        return list(zip_longest(target.answers, target.only, fillvalue="")) if target else []

    @property
    def is_overdue(self) -> bool:
        return 0 < self._timeout_ns <= self.elapsed_ns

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
        self._searched |= report.task_id == self.task.id
        self._unheard[report.frame.camera] = report.unheard
        for detection in (*report.detections, *report.covered):
            wanted = self.task.wants(detection.label, detection.box, report.frame)
            if (
                wanted
                and detection.last_seen_ns > self._start_ns
                and self.task.admits(detection.label, detection.instance)
            ):
                self._found[detection.id, detection.label] = detection

    def verdict(self) -> tuple[Code, str] | None:
        """None while the goal goes on."""
        if self._found and not (self._need_all and self.missing):
            return Code.OK, f"found {', '.join(sorted({detection.label for detection in self.found}))}"
        if emptiness := self.task.emptiness():
            return Code.UNKNOWN_OBJECT, emptiness
        if not self.is_overdue:
            return None
        if any(self._unheard.values()):
            return Code.UNAVAILABLE, f"{SILENT_DETECTOR}, so there is no telling what is there"
        if self.frames and not self._searched:
            return (
                Code.UNAVAILABLE,
                "the search had not begun: biasing is still learning, or a node is absent or restarting",
            )
        if self.frames:
            return Code.NOT_FOUND, f"did not find {', '.join(self.missing)} in {self.frames} frames"
        if self.stale_frames:
            return Code.NO_CAMERA, STALE_ADVICE
        return Code.NO_CAMERA, "no frame was processed; check the camera's topic, and that the system is not paused"
