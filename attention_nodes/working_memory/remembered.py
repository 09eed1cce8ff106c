"""Where things were last seen: one entry for each physical object, in the fixed frame."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, box_around, clipped, overlaps, same_object, side
from attention_nodes.core.messages import Held, Revisit, Sighting, Sightings
from attention_nodes.core.model import LEAD_SCORE
from attention_nodes.core.optics import Position, pixels, transformed
from attention_nodes.core.phrases import plain
from attention_nodes.core.results import Detection, Recollection, Shape, shaped
from attention_nodes.long_term.evidence import Evidence
from attention_nodes.long_term.places import Place

_MOST_ENTRIES = 1000
_SAVE_EVIDENCE_S = 10.0
_TRAIL, _NEW_IN_TRAIL, _CORRECTED = 64, 0.7, 0.4  # boxes; overlaps
# Set together on the kitchen sweep (docs/benchmarks.md).
_LEAST_REACH_M = 0.15  # poses drift and depth is noisy, so even a small thing seems to move this far
_ERROR_PER_M = 0.05  # of a position, for each metre of depth
_YOUNG = 60  # sightings
_NEW_SHARE = 0.2  # of each sighting in the running mean
_PROBE_EVERY_S = 0.3
_EMPTY_PROBES = 6  # one that sees past the place counts double
_LEAST_ZOOM = 0.5  # from much further away than it was seen, a miss says nothing


@dataclass
class _Entry(Place):
    empty_probes: int = 0
    probed_ns: int = 0
    young: bool = True
    trail: deque[Box] = field(default_factory=lambda: deque(maxlen=_TRAIL))  # by which a correction finds it

    @property
    def point(self) -> tuple[float, float, float]:
        assert self.last.position
        return self.last.position[:3]

    @property
    def reach(self) -> float:
        return max(_LEAST_REACH_M, 0.75 * max(self.extent))

    def is_placed_in(self, frame: Frame) -> bool:
        return bool(frame.pose and any(self.extent)) and self.fixed_frame == frame.fixed_frame

    def may_be(self, seen: Detection) -> bool:
        known = {self.evidence.instance, seen.instance} - {None}
        return self.last.label == seen.label and len(known) < 2

    def expected(self, frame: Frame) -> tuple[Box, float] | None:
        """Its box and depth, if the frame should show it well."""
        point = transformed(np.linalg.inv(frame.to_fixed), np.array([self.point]))
        if (depth := float(point[0, 2])) <= 0:
            return None
        width, height = np.multiply(self.extent, frame.calibration.fx / depth).tolist()
        x, y = pixels(frame.calibration, point)[0].tolist()
        box = box_around(x, y, width, height)
        whole = side(clipped(box, frame.width, frame.height)) > 0.97 * side(box)
        return (box, depth) if whole and side(box) > _LEAST_ZOOM * side(self.last.box) else None


def _measured(evidence: Evidence) -> Shape:
    return Shape(cuboid=evidence.cuboid)


class Remembered:
    """An entry has the id of the track that first saw it, and later tracks of the same thing report that id."""

    def __init__(self, lifetime_s: float, stable_frame: str) -> None:
        self._lifetime_ns, self._stable_frame = lifetime_s * 1e9 or math.inf, stable_frame
        self._entries: dict[int, _Entry] = {}
        self._entry_of_track: dict[int, int] = {}
        self._wrong: set[int] = set()  # corrected tracks that following still holds, until it has learned of that
        self._last_stamp_ns = self._now_ns = 0
        self._epoch: int | None = None
        self._saved: tuple[object, int, float] = (set(), set()), 0, 0.0
        self.in_view: tuple[int, ...] = ()

    def observe(self, frame: Frame, detections: Sequence[Detection], tracked: Collection[int]) -> None:
        if frame.epoch != self._epoch and frame.stamp_ns < self._last_stamp_ns:  # a bag has looped
            stable = (one for one in self._entries.values() if one.fixed_frame == self._stable_frame != "")
            self._entries = {one.last.id: replace(one, restored=True, probed_ns=0) for one in stable}
        self._last_stamp_ns, self._epoch = frame.stamp_ns, frame.epoch
        self.expire(frame.stamp_ns)
        self._entry_of_track = {track: key for track, key in self._entry_of_track.items() if track in tracked}
        taken = {self._entry_of_track[one.id] for one in detections if one.id in self._entry_of_track}
        self._wrong &= {one.id for one in detections}
        for detection in detections:
            if detection.id not in self._wrong:
                self._note(detection, frame, taken)
        self.in_view = tuple(self.id_of(one.id) for one in detections)
        while len(self._entries) > _MOST_ENTRIES:
            del self._entries[min(self._entries, key=lambda key: self._entries[key].last.last_seen_ns)]

    def portray(self, held: Held, entry_id: int, frame: Frame) -> None:
        if entry := self._entries.get(entry_id):
            cuboid = Cuboid.of(held.cuboid, frame.position_frame) if held.cuboid else None
            entry.evidence.portray(held.thumbnail_jpeg, cuboid, held.score, frame.viewpoint)

    def id_of(self, track_id: int) -> int:
        return self._entry_of_track.get(track_id, track_id)

    def judge_probes(self, sightings: Sightings) -> None:
        for sighting in sightings.sightings:
            if sighting.checked and sighting.track_id < 0:
                self._judge(sighting, sightings.frame)

    def probes(self, frame: Frame, detections: Sequence[Detection], taught: Collection[str]) -> list[Revisit]:
        """A check of the place that has waited longest, among those in view at which nothing is detected."""
        due = [
            one
            for one in self._entries.values()
            if one.is_placed_in(frame)
            and one.last.label in taught
            and one.last.id not in self.in_view
            and min(abs(frame.stamp_ns - then) for then in (one.probed_ns, one.last.last_seen_ns))
            >= _PROBE_EVERY_S * 1e9
        ]
        if due:  # most are far out of view, and one projection rules them out
            points = transformed(np.linalg.inv(frame.to_fixed), np.array([one.point for one in due]))
            seen = pixels(frame.calibration, points)
            due = [due[n] for n in np.flatnonzero(((seen > 0) & (seen < frame.view[2:])).all(axis=1))]
        for entry in sorted(due, key=lambda one: one.probed_ns):
            if (expected := entry.expected(frame)) is None:
                continue
            if not any(one.label == entry.last.label and same_object(one.box, expected[0]) for one in detections):
                return [Revisit(-entry.last.id, entry.last.label, expected[0], 0.5, 0.0, True, expected[1])]
        return []

    def drop_at(self, places: Sequence[Box], frame: Frame, taught: Collection[str]) -> None:
        """Grounding has seen that something has gone from there. Taught objects have their own probes."""
        for key, entry in list(self._entries.items()):
            box = (entry.expected(frame) or [None])[0] if entry.is_placed_in(frame) else entry.last.box
            untended = entry.last.label not in taught and key not in self.in_view
            if (
                box
                and untended
                and entry.last.last_seen_ns < frame.stamp_ns
                and overlaps(box, places).max(initial=0) > 0.3
            ):
                del self._entries[key]

    def drop_wrong(self, label: str, box: Box) -> None:
        """The entry that was last seen in that box, which may be of a frame that was frozen a while ago."""
        own = (one for one in self._entries.values() if plain(one.last.label) == plain(label))
        fits = [(overlaps(box, [one.last.box, *one.trail]).max(), one.last.id) for one in own]
        if fits and (best := max(fits))[0] > _CORRECTED:
            del self._entries[best[1]]
            self._wrong |= {track for track, key in self._entry_of_track.items() if key == best[1]}

    def is_fresh(self, seen: Detection) -> bool:
        return self._now_ns - seen.last_seen_ns <= self._lifetime_ns

    def where_is(self, labels: Collection[str] | None = None) -> list[Detection]:
        """The most recently seen first."""
        return [shaped(one.last, partial(_measured, one.evidence)) for one in self._of(labels)]

    def recollections(self, labels: Collection[str] | None = None) -> list[Recollection]:
        return [one.evidence.recollection(one.last, one.restored) for one in self._of(labels)]

    def _of(self, labels: Collection[str] | None) -> list[_Entry]:
        found = [one for one in self._entries.values() if labels is None or one.last.label in labels]
        return sorted(found, key=lambda one: -one.last.last_seen_ns)

    def placed(self, frame: Frame | None = None) -> list[Detection]:
        """Those with a place in a fixed frame, or in the frame's."""
        entries = self._entries.values()
        return [one.last for one in entries if (one.is_placed_in(frame) if frame else any(one.extent))]

    def clear(self, seen: Iterable[Detection]) -> None:
        for one in seen:
            del self._entries[one.id]

    def expire(self, now_ns: int) -> None:
        self._now_ns = now_ns
        self._entries = {key: one for key, one in self._entries.items() if self.is_fresh(one.last)}

    @property
    def places(self) -> list[Place]:
        return list(self._entries.values())

    def is_worth_saving(self, now_s: float) -> bool:
        """At once if an object has come, gone or left the view. New evidence alone waits, to spare the disk."""
        objects, evidence = ({*self._entries}, {*self.in_view}), sum(one.evidence.sightings for one in self.places)
        old_objects, old_evidence, saved_s = self._saved
        due = objects != old_objects or (evidence != old_evidence and abs(now_s - saved_s) >= _SAVE_EVIDENCE_S)
        self._saved = (objects, evidence, now_s) if due else self._saved
        return due

    def restore(self, places: Iterable[Place], new_id: Callable[[int], int]) -> None:
        """`new_id` gives the id that each has from now on."""
        for one in places:
            key = new_id(one.last.id)
            self._entries[key] = _Entry(replace(one.last, id=key), one.evidence, one.extent, one.restored, young=False)
            self._last_stamp_ns = max(self._last_stamp_ns, 0 if one.restored else one.last.last_seen_ns)

    def _note(self, detection: Detection, frame: Frame, taken: set[int]) -> None:
        key, position = self._entry_of_track.get(detection.id, detection.id), detection.position
        entry = self._entries.get(key) or _Entry(detection, Evidence(frame.stamp_ns))
        if frame.pose and position:
            depth = float(transformed(np.linalg.inv(frame.to_fixed), np.array(position[:3]))[2])
            # A first measurement, at the picture's edge, can be far out. So a young entry may prove to be an old one.
            if (entry.young or not entry.is_placed_in(frame)) and (old := self._at(detection, frame, depth, taken)):
                if old is not entry:
                    old.evidence.absorb(self._entries.pop(key, entry).evidence)
                key, entry = old.last.id, old
            self._entry_of_track = {track: other for track, other in self._entry_of_track.items() if other != key}
            taken.add(key)
            entry.evidence.place(position, frame.stamp_ns, entry.reach)
            if entry.is_placed_in(frame) and math.dist(entry.point, position[:3]) < entry.reach:
                x, y, z = (entry.point + _NEW_SHARE * np.subtract(position[:3], entry.point)).tolist()
                position = Position(x, y, z, position.frame_id)
            across, down = np.multiply(detection.box[2:], depth / frame.calibration.fx).tolist()
            entry.extent = across, down
        elif any(entry.extent):  # its place stands until it is measured again
            position = entry.last.position
        entry.evidence.count(detection)
        if not entry.trail or overlaps(entry.trail[-1], detection.box)[0, 0] < _NEW_IN_TRAIL:
            entry.trail.append(detection.box)
        entry.last = replace(detection, id=key, position=position, instance=entry.evidence.instance)
        entry.restored, entry.empty_probes = False, 0
        entry.young &= entry.evidence.sightings < _YOUNG
        is_new, self._entries[key], self._entry_of_track[detection.id] = key not in self._entries, entry, key
        if is_new or any(entry.extent):
            self._drop_unplaced(detection, keep=self._entry_of_track.values())

    def _at(self, seen: Detection, frame: Frame, depth: float, taken: Collection[int]) -> _Entry | None:
        """The nearest entry that it may be."""
        assert seen.position
        distances = {
            key: distance
            for key, one in self._entries.items()
            if key not in taken and one.may_be(seen) and one.is_placed_in(frame)
            if (distance := math.dist(one.point, seen.position[:3])) < one.reach + _ERROR_PER_M * depth
        }
        return self._entries[min(distances, key=distances.__getitem__)] if distances else None

    def _drop_unplaced(self, seen: Detection, keep: Collection[int]) -> None:
        """With no place to tell them apart, an earlier sighting may be of the thing that is seen now."""
        for key, one in list(self._entries.items()):
            if one.may_be(seen) and not any(one.extent) and key not in keep:
                del self._entries[key]

    def _judge(self, probe: Sighting, frame: Frame) -> None:
        entry = self._entries.get(-probe.track_id)
        if entry is None or not entry.is_placed_in(frame) or frame.stamp_ns - entry.probed_ns < _PROBE_EVERY_S * 1e9:
            return
        entry.probed_ns = frame.stamp_ns
        if (expected := entry.expected(frame)) is None:
            return
        beyond = (probe.depth - expected[1]) / entry.reach if probe.depth else 0.0
        if probe.score >= LEAD_SCORE and beyond <= 1:
            entry.empty_probes = 0
        elif beyond >= -1:  # otherwise something stands in front of it
            entry.empty_probes += 2 if beyond > 1 else 1
        if entry.empty_probes >= _EMPTY_PROBES:
            del self._entries[entry.last.id]
