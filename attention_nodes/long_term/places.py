"""Remembered objects as the memory folder keeps them, and which of them a new start gets back."""

from __future__ import annotations

import base64
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.geometry import Box
from attention_nodes.core.optics import Position, Vector
from attention_nodes.core.results import Detection
from attention_nodes.core.task import checked_name
from attention_nodes.long_term.evidence import Evidence


@dataclass
class Place:
    last: Detection  # its position is a running mean
    evidence: Evidence
    extent: tuple[float, float] = (0.0, 0.0)  # metres across and down its last box; zeros with no fixed frame
    restored: bool = False

    @property
    def fixed_frame(self) -> str:
        return self.last.position.frame_id if self.last.position and any(self.extent) else ""

    def to_document(self) -> dict[str, Any]:
        evidence = vars(self.evidence) | {
            "points": [[round(value, 4) for value in one[:3]] for one in self.evidence.points],
            "cuboids": [[one.centre.frame_id, *one.numbers] for one in self.evidence.cuboids],
            "thumbnail_jpeg": base64.b64encode(self.evidence.thumbnail_jpeg).decode(),
        }
        return {"last": vars(self.last), "evidence": evidence, "extent": self.extent, "restored": self.restored}

    @staticmethod
    def from_document(document: Any) -> Place:
        last, own, (across, down) = document["last"], document["evidence"], document["extent"]
        position = _position(last["position"])
        detection = Detection(
            int(last["id"]),
            checked_name(last["label"]),
            float(last["score"]),
            Box(*map(float, last["box"])),
            float(last["relevance"]),
            int(last["last_seen_ns"]),
            last["bearing"] and Vector(*map(float, last["bearing"])),
            position,
            last["instance"] and checked_name(last["instance"]),
        )
        evidence = Evidence(
            int(own["first_seen_ns"]),
            max(int(own["sightings"]), 1),
            float(own["total_score"]),
            float(own["best_score"]),
            own["instance"] and checked_name(own["instance"]),
            [point for one in own["points"] if position and (point := _position([*one, position.frame_id]))],
            int(own["point_ns"]),
            [Cuboid.of(numbers, str(frame_id)) for frame_id, *numbers in own["cuboids"]],
            base64.b64decode(own["thumbnail_jpeg"], validate=True),
            float(own["thumbnail_score"]),
            _position(own["seen_from"]),
        )
        return Place(detection, evidence, (float(across), float(down)), bool(document["restored"]))


def _position(values: Any) -> Position | None:
    if values is None:
        return None
    x, y, z, frame_id = values
    return Position(float(x), float(y), float(z), str(frame_id))


def to_json(places: Iterable[Place]) -> str:
    return json.dumps([one.to_document() for one in places])


def from_json(text: str) -> list[Place]:
    return list(map(Place.from_document, json.loads(text)))


@dataclass(frozen=True)
class SavedPlaces:
    """A stable frame's places stay until a run that also calls it stable changes them."""

    run: str = ""  # names the start of the system that saved last
    stable: dict[str, list[Place]] = field(default_factory=dict)  # by frame
    others: list[Place] = field(default_factory=list)

    def for_start(self, run: str, stable_frame: str) -> list[Place]:
        """A node that is restarted within a run gets all of that run's places."""
        if run and run == self.run:
            return [*self.stable.get(stable_frame, ()), *self.others]
        undeclared = [one for one in self.others if stable_frame and one.fixed_frame == stable_frame]
        return [replace(one, restored=True) for one in self.stable.get(stable_frame, undeclared)]

    def updated(self, places: Collection[Place], run: str, stable_frame: str) -> SavedPlaces:
        if not stable_frame:
            return SavedPlaces(run, self.stable, list(places))
        stable = self.stable | {stable_frame: [one for one in places if one.fixed_frame == stable_frame]}
        return SavedPlaces(run, stable, [one for one in places if one.fixed_frame != stable_frame])

    def without(self, names: Collection[str]) -> SavedPlaces:
        def kept(places: list[Place]) -> list[Place]:
            return [one for one in places if one.last.label not in names]

        return SavedPlaces(self.run, {frame: kept(own) for frame, own in self.stable.items()}, kept(self.others))

    def to_document(self) -> dict[str, Any]:
        stable = {frame: [one.to_document() for one in own] for frame, own in self.stable.items()}
        return {"run": self.run, "stable": stable, "others": [one.to_document() for one in self.others]}

    @staticmethod
    def from_document(document: Any) -> SavedPlaces:
        stable = {frame: list(map(Place.from_document, own)) for frame, own in dict(document["stable"]).items()}
        return SavedPlaces(str(document["run"]), stable, list(map(Place.from_document, document["others"])))
