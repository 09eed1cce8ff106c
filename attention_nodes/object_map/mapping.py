"""Keeping the map up to date from tracks, inventories and overviews. It also gives the ids that users see."""

from __future__ import annotations

import itertools
import uuid
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from attention_nodes.core.frames import CAMERA_STOPPED_S, Frame
from attention_nodes.core.geometry import Box, centre, contains, overlaps, same_object
from attention_nodes.core.labels import is_about
from attention_nodes.core.messages import Correction, Held, Inventory, Picture
from attention_nodes.core.results import TrackState
from attention_nodes.core.sources import Source
from attention_nodes.object_map.entry import MOST_ASPECTS, Entry
from attention_nodes.object_map.identity import (
    DRIFT,
    FURTHEST_SHIFT_M,
    OF_A_KIND,
    ON_IT,
    are_of_a_kind,
    fit,
    likeness,
    may_merge,
)
from attention_nodes.object_map.map import ObjectMap
from attention_nodes.object_map.presence import Presence, presence, thumbnails_are_alike
from attention_nodes.object_map.sight import Sight, inventoried

_FRAMES_KEPT = 300  # for an inventory that comes late
_MOST_VERIFIED = 8  # places in an overview
_MOST_UNPLACED = 256  # the latest, among which a thing with no place is looked up
_THE_TRACKS_BOX, _ONE_BOX = 0.5, 0.7  # overlaps


@dataclass
class _Outlook:
    """What one camera holds."""

    tracks: dict[int, Held] = field(default_factory=dict)  # by following's handles
    seen: set[int] = field(default_factory=set)  # the handles of those that its last frame showed
    boxes: dict[int, Box] = field(default_factory=dict)  # of those, by id
    inventoried: set[int] = field(default_factory=set)  # the ids in its last inventory
    heard_s: float = 0.0


class Mapper:
    def __init__(self, object_map: ObjectMap) -> None:
        self.map = object_map
        self.ids: dict[int, int] = {}  # of all cameras' tracks, by following's handles
        self._outlooks = defaultdict[int, _Outlook](_Outlook)  # by camera
        self._frames: OrderedDict[tuple[int, int], tuple[float, dict[int, Box]]] = OrderedDict()

    @property
    def cameras(self) -> list[int]:
        """Those that have not stopped."""
        return [camera for camera, one in self._outlooks.items() if self.map.now_s - one.heard_s < CAMERA_STOPPED_S]

    @property
    def in_view(self) -> set[int]:
        """The ids of what any camera sees."""
        return {own for camera in self.cameras for own in self._outlooks[camera].boxes}

    def follow(self, frame: Frame, tracks: Sequence[Held], sights: Mapping[int, Sight]) -> None:
        """`sights` are of those tracks that are seen and have a label, by their handles."""
        self.map.advance(frame)
        outlook, by_handle = self._outlooks[frame.camera], {one.id: one for one in tracks}
        for ended in outlook.tracks.keys() - by_handle.keys():
            self.ids.pop(ended, None)
        before, outlook.boxes, outlook.tracks, outlook.heard_s = outlook.boxes, {}, by_handle, self.map.now_s
        for handle in sorted(
            sights, key=lambda one: (one not in outlook.seen, by_handle[one].source is Source.DETECTOR)
        ):
            entry = self._entry_of(handle, sights[handle], outlook)
            self.ids[handle], outlook.boxes[entry.id] = entry.id, sights[handle].found.box
        for held in tracks:
            if held.id not in self.ids and (held.requested or held.state is TrackState.TRACKING):
                self.ids[held.id] = self.map.new_id()
            elif (own := self.map.entries.get(self.ids.get(held.id, 0))) and held.corrected:
                self.map.unlabel(own, {held.label} & set(own.labels))
            elif own and not own.place and held.state is TrackState.SEARCHING and own.id not in outlook.boxes:
                own.misses += contains(frame.view, *centre(held.box))
        for left in filter(None, map(self.map.entries.get, before.keys() - outlook.boxes.keys())):
            self.map.note_change(left)
        outlook.seen, self._frames[frame.key] = set(sights), (self.map.now_s, outlook.boxes)
        while len(self._frames) > _FRAMES_KEPT * len(self._outlooks):
            self._frames.popitem(last=False)

    def leave_view(self) -> None:
        """The frames have stopped."""
        self.map.make_all_due()
        for outlook in self._outlooks.values():
            outlook.boxes = {}

    def take_inventory(self, inventory: Inventory) -> None:
        survey, key, frame = inventory.survey, uuid.uuid4().hex, inventory.survey.frame
        self.map.surveys[key], (then_s, boxes) = survey, self._frames.get(frame.key, (self.map.now_s, {}))
        sights = inventoried(inventory, key)
        fits, owners = [self._fits(one) for one in sights], dict[int, Entry]()
        for own, sight in zip(fits, sights, strict=True):
            for entry in filter(None, map(self.map.entries.get, boxes)):
                overlap = overlaps(boxes[entry.id], sight.found.box)[0, 0]
                if overlap > _THE_TRACKS_BOX and ((alike := likeness(entry, sight)) or 1.0) > OF_A_KIND:
                    own[entry] = 2 * ON_IT + (alike or 0.0) + overlap
        claims = ((value, row, entry) for row, own in enumerate(fits) for entry, value in own.items())
        for _, row, entry in sorted(claims, key=lambda claim: -claim[0]):
            if row not in owners and entry not in owners.values():
                owners[row] = entry
        for row in reversed(range(len(sights))):  # so that the likeliest things count as the latest
            spare = {one: value for one, value in fits[row].items() if one not in owners.values()}
            owners[row] = self._note(sights[row], owners.get(row), spare, then_s)
        cosines = survey.embeddings.astype(np.float32) @ survey.embeddings.T
        for a, b in itertools.permutations(owners, 2):
            if cosines[a, b] > OF_A_KIND and not same_object(survey.box(a), survey.box(b)):
                owners[a].set_apart(owners[b].key)
        self._outlooks[frame.camera].inventoried = {one.id for one in owners.values()}
        self._count_misses(frame, then_s)
        self.map.trim_record()

    def verify(self, overview: Picture) -> None:
        """Only depth can show that a thing has gone. One that is there as it was has not, whatever it once showed."""
        places, in_view = self.map.places[overview.frame.fixed_frame], self.in_view
        for entry in map(self.map.entries.__getitem__, places.next_in_view(overview.frame, _MOST_VERIFIED)):
            if entry.id in in_view or not entry.place:
                continue
            # What is seen beside its place may be the thing itself under a poor pose, unless it has a twin there.
            near = map(self.map.entries.__getitem__, places.near(entry.place.extent.mean(axis=0), FURTHEST_SHIFT_M / 2))
            has_twin = any(one is not entry and not one.is_gone and are_of_a_kind(one, entry) for one in near)
            found, was = presence(entry, overview, self.map.now_s, 1 if has_twin else DRIFT), entry.standing
            if found is Presence.AS_IT_WAS:
                entry.misses = entry.empties = 0
            elif found is not Presence.UNKNOWN and not entry.is_gone:
                entry.misses, entry.empties = entry.misses + 1, entry.empties + 1 if found is Presence.EMPTY else 0
            if entry.standing != was:
                self.map.note_change(entry)

    def correct(self, correction: Correction) -> None:
        """It touches only what looks like it. Following does the same for what it holds."""
        for entry in list(self.map.entries.values()):
            labels = [label for label in entry.labels if is_about(correction.name, label)]
            kinds = {one.kind for one in entry.aspects if is_about(correction.name, one.kind)}
            if (labels or kinds) and thumbnails_are_alike(entry.thumbnail_jpeg, correction.thumbnail_jpeg):
                entry.refused_kinds = sorted({*entry.refused_kinds, *kinds})
                self.map.note_change(entry)
                self.map.unlabel(entry, labels)

    def _count_misses(self, frame: Frame, then_s: float) -> None:
        """After an inventory, of the entries whose look `verify` cannot judge."""
        for entry in self._latest_unplaced():
            if entry.seen_s < then_s and entry.frame and entry.frame.epoch == frame.epoch:
                entry.misses += frame.shows_whole(Box(*frame.propagated(entry.last.box, entry.frame)[0].tolist()))
        for entry_id in self.map.places[frame.fixed_frame].in_view(frame) if frame.pose else ():
            entry = self.map.entries[entry_id]
            entry.misses += entry.seen_s < then_s and bool(entry.aspects) and entry.thumbnail_corners is None

    def _entry_of(self, handle: int, sight: Sight, outlook: _Outlook) -> Entry:
        held, box, entry = outlook.tracks[handle], sight.found.box, self.map.entries.get(self.ids.get(handle, 0))
        if entry and entry.place and sight.frame.pose and entry.place.frame_id != sight.frame.fixed_frame:
            entry, _ = None, self.ids.pop(handle)  # its place in the other frame stands
        elif entry and held.source is Source.DETECTOR and not same_object(outlook.boxes.get(entry.id, box), box):
            self.map.unlabel(entry, {held.label} & set(entry.labels))  # it was taken for a thing that it has now left
            entry, _ = None, self.ids.pop(handle)
        if entry and handle in outlook.seen and not sight.portrait:
            return self._note(sight, entry, {}, self.map.now_s)
        # Kin are on different things, unless one is hidden and another has taken its place.
        kin = {
            one.id: self.ids[one.id] for one in outlook.tracks.values() if one.id in self.ids and _are_kin(one, held)
        }
        beside = {own for other, own in kin.items() if other in outlook.seen or own in outlook.boxes}
        # And where there is no place to go by, following's word stands that it is not the hidden one.
        barred = beside | {own for own in kin.values() if own in self.map.unplaced}
        fits = self._fits(sight, barred)
        best = max(fits, key=fits.__getitem__, default=None)
        # A track that resumes elsewhere may be on a twin. So a thing that was at rest stays, until it is seen gone.
        is_elsewhere = handle not in outlook.seen and entry not in fits and sight.is_placed
        if entry is None or (
            is_elsewhere and entry.place and len(entry.place.steady_centres) > 2 and not entry.empties
        ):
            entry = best
        if entry is None or handle not in self.ids:
            self._supersede(sight, {*self._tracked(self.cameras), entry.id if entry else 0})
        entry = self._note(sight, entry, fits, self.map.now_s, self.ids.get(handle, 0))
        entry.set_apart(*(self.map.entries[own].key for own in beside if own in self.map.entries))
        for other in (other for other, own in kin.items() if own == entry.id):
            del self.ids[other]
        return entry

    def _fits(self, sight: Sight, barred: Collection[int] = ()) -> dict[Entry, float]:
        places, near = self.map.places[sight.frame.fixed_frame], list[int]()
        if sight.frame.pose:
            near = (
                places.near(sight.centre, FURTHEST_SHIFT_M) if sight.is_placed else places.along(*sight.line_of_sight)
            )
        outlook, tracked = self._outlooks[sight.frame.camera], self._tracked([sight.frame.camera])
        current = {one for one in (*outlook.inventoried, *outlook.boxes, *tracked) if one in self.map.entries}
        entries = [*(self.map.entries[one] for one in sorted({*near, *current})), *self._latest_unplaced()]
        return {one: value for one in entries if one.id not in barred and (value := fit(one, sight, one.id in current))}

    def _tracked(self, cameras: Iterable[int]) -> list[int]:
        return [self.ids[one] for camera in cameras for one in self._outlooks[camera].tracks if one in self.ids]

    def _latest_unplaced(self) -> list[Entry]:
        return list(itertools.islice(reversed(self.map.unplaced.values()), _MOST_UNPLACED))

    def _note(
        self, sight: Sight, entry: Entry | None, others: Mapping[Entry, float], now_s: float, own_id: int = 0
    ) -> Entry:
        """The others that it is on too prove to be the same thing, unless they have been seen beside it."""
        if is_new := entry is None:
            entry_id = own_id if own_id and own_id not in self.map.entries else self.map.new_id()
            entry = Entry(replace(sight.found, id=entry_id), sight.frame.stamp_ns, now_s)
        assert entry
        for other in (one for one, value in others.items() if value >= ON_IT and one.id in self.map.entries):
            if other is not entry and may_merge(entry, other):
                entry, is_new = self._merged(entry, other), True
        is_news = is_new or entry.restored or any(entry.standing) or (sight.is_placed and not entry.place)
        is_news |= len(entry.aspects) < MOST_ASPECTS if sight.aspect else sight.found.label not in entry.labels
        self.map.album.put(entry.id, sight, is_late=now_s < entry.seen_s)
        entry.see(sight, now_s)
        self.map.put(entry, urgent=is_news)
        return entry

    def _merged(self, a: Entry, b: Entry) -> Entry:
        """The id that users have been given lasts; of two such, the older."""
        kept, other = sorted((a, b), key=lambda one: (not one.labels, one.id))
        kept.absorb(other)
        if other.id in self.map.entries:
            self.map.remove(other)
        self.ids = {handle: kept.id if own == other.id else own for handle, own in self.ids.items()}
        return kept

    def _supersede(self, sight: Sight, tracked: Collection[int]) -> None:
        """With no place to tell them apart, one earlier sighting is taken to be of the thing that is seen now."""
        found = sight.found
        for entry in self._latest_unplaced():
            evidence = entry.labels.get(found.label)
            if evidence and entry.id not in tracked and len({evidence.instance, found.instance} - {None}) < 2:
                return self.map.unlabel(entry, [found.label])
        return None


def _are_kin(a: Held, b: Held) -> bool:
    """Of one label; or both a detector's, unless it has given one box two labels."""
    if a.id == b.id or a.label == b.label:
        return a.id != b.id
    return a.source is b.source is Source.DETECTOR and bool(overlaps(a.box, b.box)[0, 0] < _ONE_BOX)
