"""What a detector said of a recording's frames: on a topic of its bag, or in a MOT file beside it."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.task import checked_name
from attention_nodes.io.datasets.mot import read_detections
from attention_nodes.io.recordings.recording import Boxes, RecordedFrame, Recording
from attention_nodes.io.ros_messages.detections import detections_in, detections_stamp_ns

if TYPE_CHECKING:
    from attention_nodes.io.bags.bag import Bag

_SAME_FRAME_NS = 1_000_000  # depthai-ros converts the device's time once for each topic, so they differ a little
_MOT_LABEL = "person"  # what MOTChallenge's files hold


class BagDetections:
    """The whole topic is read first, since a message may be recorded long after its image."""

    def __init__(self, bag: Bag, topic: str, names: Mapping[int, str], frame_id: str | None) -> None:
        """`frame_id` picks one camera's messages from a topic that several share."""
        self._topic, self._names, self._frame_id, self._matched = topic, names, frame_id, set[int]()
        self._span_ns = math.inf, -math.inf  # of the frames that were asked about
        self._messages: list[tuple[int, int, Callable[[], Any]]] = []  # they take less memory while they are bytes
        heard = set[str]()
        for record, message in bag.messages([topic]):
            if frame_id not in (None, message.header.frame_id.lstrip("/")):
                continue
            self._messages.append((detections_stamp_ns(message), record.recorded_ns, partial(bag.decoded, record)))
            heard.update(label for label, _, _ in detections_in(message, names, 1, 1))
        self._messages.sort(key=lambda one: one[:2])
        self.labels = [*names.values()]
        for label in () if names else sorted(heard):
            with suppress(AttentionError):  # its boxes are then reported as of an unknown label
                self.labels.append(checked_name(label))

    def of(self, stamp_ns: int, recorded_ns: int) -> Callable[[int, int], Boxes] | None:
        self._span_ns = min(self._span_ns[0], stamp_ns), max(self._span_ns[1], stamp_ns)
        near = range(
            bisect_left(self._messages, stamp_ns - _SAME_FRAME_NS, key=lambda one: one[0]),
            bisect_right(self._messages, stamp_ns + _SAME_FRAME_NS, key=lambda one: one[0]),
        )
        if not near:
            return None
        self._matched.update(near)
        # Stamps repeat where the clock was set back.
        _, _, read = min((self._messages[n] for n in near), key=lambda one: abs(one[1] - recorded_ns))
        return lambda width, height: detections_in(read(), self._names, width, height)

    def warnings(self) -> list[str]:
        """Of the frames so far. A message from before or after them is no fault, unless all are."""
        stamps, (start, end) = [stamp for stamp, _, _ in self._messages], self._span_ns
        due = [n for n, stamp in enumerate(stamps) if start <= stamp <= end or not stamp or not self._matched]
        if not self._messages:
            return [f"no message on {self._topic} has the frame id {self._frame_id!r}; give each camera its own topic"]
        notes = [f"{self._topic} has no box with a label"] * (not self.labels)
        if strays := len(set(due) - self._matched):
            notes.append(
                f"{strays} of {len(due)} messages on {self._topic} have the stamp of no frame, and are left out; "
                "have the detector copy its image's header, and check that the bag has every image"
            )
        if not self._names and any(map(str.isdecimal, self.labels)):
            notes.append(f"the classes on {self._topic} are numbers; name them with --detector-labels")
        return notes


def with_mot_detections(recording: Recording, path: Path, names: Mapping[int, str]) -> Recording:
    """The format has no line for a frame with nothing in it. So only a regular gap means that no detector looked."""
    if len(names) > 1:
        raise AttentionError(f"the MOT detections in {path} have no classes; give --detector-labels one name")
    label, found = next(iter(names.values()), _MOT_LABEL), read_detections(path)
    are_shares = all(0 <= score <= 1 for own in found.values() for _, score in own if math.isfinite(score))
    first = min(found, default=0)
    period = math.gcd(*(index - first for index in found)) or 1

    def boxes(index: int, width: int, height: int) -> Boxes:
        own = found.get(index, ())
        return [(label, box, score if are_shares else (1 + math.tanh(score / 2)) / 2) for box, score in own]

    def given(frame: RecordedFrame) -> RecordedFrame:
        return frame if (frame.index - first) % period else replace(frame, detections=partial(boxes, frame.index))

    warnings = [*recording.warnings, *[f"{path} has no boxes"] * (not found)]
    if not are_shares:
        warnings.append(f"the scores in {path} are not all from 0 to 1, so they are taken as log odds")
    if recording.count and (last := max(found, default=0) + 1) > recording.count:
        warnings.append(
            f"{path} goes on to frame {last}, and the recording has {recording.count}; check that it is its own"
        )
    return replace(recording, frames=map(given, recording.frames), labels=[label], warnings=warnings)
