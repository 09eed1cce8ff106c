"""One goal that follows a track: how far it has got, and when it is over."""

from __future__ import annotations

import math

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Report
from attention_nodes.core.results import Track, TrackState


def checked_duration(seconds: float) -> float:
    if not math.isfinite(seconds) or seconds < 0:
        raise AttentionError(f"the duration is {seconds}; give seconds above 0, or 0 to follow until it is lost")
    return seconds


class FollowGoal:
    def __init__(self, own_id: int, start: Frame, duration_s: float) -> None:
        self.own_id, self.frame, self._start, self._duration_s = own_id, start, start, duration_s or math.inf
        self.track: Track | None = None
        self.verdict: tuple[Code, str] | None = None

    @property
    def progress(self) -> float:
        return min((self.frame.age_s - self._start.age_s) / self._duration_s, 1.0)

    def observe(self, report: Report) -> bool:
        """Returns whether the report has news of the track."""
        frame, track = report.frame, report.tracks.get(self.own_id)
        # Frames from before the goal may still be on their way.
        if self.verdict or frame.camera != self._start.camera or frame.key <= self._start.key:
            return False
        if track is None:
            self.verdict = Code.NOT_FOUND, "the track has ended: the stream started afresh, or another has its object"
            return False
        self.frame, self.track = frame, track
        if track.state is TrackState.LOST:
            self.verdict = Code.NOT_FOUND, f"lost it after {frame.age_s - self._start.age_s:.1f} s"
        elif self.progress >= 1:
            self.verdict = Code.OK, f"followed it for {self._duration_s:g} s"
        return True
