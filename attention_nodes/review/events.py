"""Appearances: the frames in which one object is seen, with no long gap, as one event."""

from __future__ import annotations

import base64
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from attention_nodes.core.geometry import centre, clipped, grown, side
from attention_nodes.core.images import Array, thumbnail_jpeg
from attention_nodes.core.results import Detection, Glance
from attention_nodes.io.recordings.outputs import camera_keys, rounded
from attention_nodes.io.recordings.recording import RecordedFrame

_BRIEF_S = 2.0  # a loss that does not split an event
_REACH = 3.0  # sides of its box, within which a new id after such a loss is the same thing
_SURE_SCORE, _FLEETING_S = 0.7, 0.3
_THUMBNAIL_SIDE = 160


@dataclass
class _Appearance:
    id: int
    first: RecordedFrame
    last: RecordedFrame
    latest: Detection
    best_frame: RecordedFrame
    best: Detection
    merit: tuple[float, bool] = (-1.0, False)
    jpeg: bytes = b""
    sightings: int = 0

    def see(self, found: Detection, frame: RecordedFrame, image: Array) -> None:
        self.last, self.latest, self.sightings = frame, found, self.sightings + 1
        around = grown(found.box, 1.02)
        if (
            merit := (round(found.score, 3), side(clipped(around, *image.shape[1::-1])) > 0.999 * side(around))
        ) > self.merit:
            self.best_frame, self.best, self.merit = frame, found, merit
            self.jpeg = thumbnail_jpeg(image, grown(found.box, 1.3), _THUMBNAIL_SIDE)

    def may_be(self, found: Detection) -> bool:
        old = self.latest
        if old.label != found.label or len({old.instance, found.instance} - {None}) > 1:
            return False
        return math.dist(centre(old.box), centre(found.box)) < _REACH * side(old.box)


class Events:
    """Writes each when it is over, so that only the open ones take memory. docs/formats.md has the keys."""

    def __init__(self, file: TextIO, source: Path, stills: bool) -> None:
        self._file, self._source, self._stills = file, source, stills
        self._open: dict[tuple[int, str], _Appearance] = {}  # by the latest id, and the label
        self._previous_s = 0.0

    def write(self, frame: RecordedFrame, image: Array, glance: Glance) -> None:
        for key, one in list(self._open.items()):
            if self._stills or self._previous_s - one.last.time_s > _BRIEF_S:
                self._finish(self._open.pop(key))
        self._previous_s, seen = frame.time_s, {(found.id, found.label) for found in glance.detections}
        for found in glance.detections:
            if (own := (found.id, found.label)) not in self._open:
                old = next((key for key, one in self._open.items() if key not in seen and one.may_be(found)), None)
                self._open[own] = (
                    self._open.pop(old) if old else _Appearance(found.id, frame, frame, found, frame, found)
                )
            self._open[own].see(found, frame, image)

    def close(self) -> None:
        while self._open:
            self._finish(self._open.popitem()[1])

    def _finish(self, one: _Appearance) -> None:
        best, fleeting = one.best, not self._stills and one.last.time_s - one.first.time_s < _FLEETING_S
        event: dict[str, Any] = {
            "input": str(self._source),
            "label": best.label,
            "id": one.id,
            "instance": one.latest.instance,
            "start": one.first.time_s,
            "end": one.last.time_s,
            "start_stamp": one.first.stamp_ns / 10**9,
            "sightings": one.sightings,
            "best_score": best.score,
            "best_frame": one.best_frame.index,
            "best_time": one.best_frame.time_s,
            "box": best.box,
            "position": best.position or one.latest.position,
            "doubtful": best.score < _SURE_SCORE or fleeting,
            **({"file": name} if (name := one.best_frame.file_name) else {}),
            **camera_keys(one.first),
            "thumbnail": base64.b64encode(one.jpeg).decode(),
        }
        print(json.dumps({key: rounded(value) for key, value in event.items()}), file=self._file)
