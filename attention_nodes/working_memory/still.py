"""The objects that a still's fixations have found."""

from __future__ import annotations

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import centre, same_object
from attention_nodes.core.messages import Sighting, Sightings
from attention_nodes.core.optics import bearing
from attention_nodes.core.results import Detection
from attention_nodes.core.task import Task


class StillFinds:
    def __init__(self) -> None:
        self._finds: dict[int, Sighting] = {}  # by id
        self._last_id = 0

    def add(self, sightings: Sightings, task: Task) -> None:
        for new in sorted(sightings.sightings, key=lambda one: -one.score):
            if new.checked and new.score >= sightings.threshold:
                key = next((key for key, old in self._finds.items() if _same(old, new)), self._last_id + 1)
                self._last_id = max(key, self._last_id)
                if new.score >= self._finds.get(key, new).score:
                    self._finds[key] = new
        # A better box may have come to cover an older find.
        self._finds = {
            key: one
            for key, one in self._finds.items()
            if task.wants(one.label, one.box, sightings.frame)
            and not any(other < key and _same(old, one) for other, old in self._finds.items())
        }

    def detections(self, frame: Frame, task: Task) -> list[Detection]:
        """The most relevant first, and among equals the surest."""
        found = [
            Detection(
                id=key,
                label=one.label,
                score=one.score,
                box=one.box,
                relevance=task.relevance(one.label),
                last_seen_ns=frame.stamp_ns,
                bearing=bearing(frame.calibration, *centre(one.box)),
                position=frame.position(one.box, one.depth),
            )
            for key, one in self._finds.items()
        ]
        return sorted(found, key=lambda one: (-one.relevance, -one.score))


def _same(a: Sighting, b: Sighting) -> bool:
    return a.label == b.label and same_object(a.box, b.box)
