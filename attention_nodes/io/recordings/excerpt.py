"""The part of a recording that is asked for."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.recordings.recording import RecordedFrame, Recording

_ROUNDING_S = 0.00051  # times are printed to the millisecond


@dataclass(frozen=True)
class Excerpt:
    start_s: float = 0.0
    end_s: float = math.inf
    stride: int = 1
    first_index: int = 0

    def __post_init__(self) -> None:
        if self.end_s <= self.start_s:
            raise AttentionError(
                f"--end {self.end_s:g} is not after --start {self.start_s:g}; both count from the first frame"
            )

    def count(self, recording: Recording) -> int | None:
        """About how many frames it has."""
        if not recording.count:
            return None
        return math.ceil(
            max(min(self.end_s * recording.fps, recording.count) - self.start_s * recording.fps, 0) / self.stride
        )

    def frames(self, recording: Recording, path: Path) -> Iterator[RecordedFrame]:
        """Raises at the end of a recording that is cut off.

        Each camera has its own stride. If no detector looked at a stride's first frame, the first that one did look
        at is taken too, or a stride could miss them all.
        """
        if recording.skip_to:
            recording.skip_to(max(self.start_s, self.first_index / recording.fps))
        passed, within, has_boxes = dict[str, int](), Counter[str](), dict[str, bool]()
        for frame in recording.frames:
            if frame.time_s >= self.end_s - _ROUNDING_S:
                return
            if frame.time_s >= self.start_s - _ROUNDING_S and frame.index >= self.first_index:
                is_first = not within[frame.topic] % self.stride
                if is_first or (frame.detections and not has_boxes[frame.topic]):
                    has_boxes[frame.topic] = bool(frame.detections)
                    yield frame
                within[frame.topic] += 1
            passed[frame.topic] = frame.index + 1
        if recording.count and (total := sum(passed.values())) < 0.9 * recording.count - 1:  # a video's is an estimate
            raise AttentionError(
                f"{path} ended after {total} of its {recording.count} frames; "
                "it is cut off or damaged, so copy it again"
            )
