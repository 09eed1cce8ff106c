"""One goal that follows a track: how far it has got, and when it is over."""

from __future__ import annotations

import math

from attention_nodes.core.errors import Code, Ending
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Report
from attention_nodes.core.results import Track, TrackState
from attention_nodes.working_memory.needs import check_amount

TRACK_ENDED = Code.NOT_FOUND, "the track has ended: the stream started afresh, or another has its object"


def checked_duration(seconds: float) -> float:
    check_amount(seconds, "the duration", "seconds", "to follow until it is lost")
    return seconds


class FollowGoal:
    def __init__(self, own_id: int, start: Frame, duration_s: float) -> None:
        self.own_id, self.frame, self._start, self._duration_s = own_id, start, start, duration_s or math.inf
        self.track: Track | None = None
        self.verdict: Ending | None = None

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
            self.verdict = TRACK_ENDED
            return False
        self.frame, self.track = frame, track
        if track.state is TrackState.LOST:
            self.verdict = Code.NOT_FOUND, f"lost it after {frame.age_s - self._start.age_s:.1f} s"
        elif self.progress >= 1:
            self.verdict = Code.OK, f"followed it for {self._duration_s:g} s"
        return True
