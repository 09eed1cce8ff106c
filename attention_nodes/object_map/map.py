"""The map's entries, with their order of events, their bounds, and what of them has yet to be saved."""

from __future__ import annotations

import itertools
import math
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from attention_nodes.core.frames import Frame
from attention_nodes.core.limits import MOST_NAMED_ENTRIES
from attention_nodes.core.messages import MapChanges, MapRow
from attention_nodes.core.settings import Settings
from attention_nodes.core.survey import Survey
from attention_nodes.object_map.album import Album
from attention_nodes.object_map.documents import entry_row, read_row, survey_row
from attention_nodes.object_map.entry import Entry
from attention_nodes.object_map.index import PlaceIndex

_LONGEST_GAP_S = 24 * 3600.0  # between two frames; a longer one means that the clock has been set
_SAVE_EVIDENCE_S = 5.0  # it waits, to spare the disk
_ENTRY_BYTES, _SURVEY_BYTES = 6000, 3000  # of Python's objects, and about as much of JSON


class ObjectMap:
    """Its clock starts at the time of day. It then goes by the steps between stamps, and never backwards."""

    def __init__(self, settings: Settings) -> None:
        self._lifetime_s, self._most_bytes = settings.remember_for or math.inf, settings.record_megabytes * 1e6
        self.entries: OrderedDict[int, Entry] = OrderedDict()  # by id, the most recently seen last
        self.unplaced: dict[int, Entry] = {}
        self.places: defaultdict[str, PlaceIndex] = defaultdict(PlaceIndex)  # by fixed frame
        self.surveys: dict[str, Survey] = {}
        self.album = Album()
        self.now_s = self._saved_s = time.time()
        self.gaps = 0  # how many steps of over a day its clock has passed over
        self._stamp_s, self._ids = math.inf, itertools.count(1)  # the latest stamp before this run
        self._clocks: dict[
            int, tuple[int, float, float]
        ] = {}  # by camera: its epoch, its latest stamp, and `now_s` then
        self._unsaved: dict[str, Entry | None] = {}  # by key; None for one that has been removed
        self._urgent: dict[str, None] = {}  # an ordered set of some of those keys

    def new_id(self) -> int:
        return next(self._ids)

    def advance(self, frame: Frame) -> None:
        """Each camera goes by its own stamps, since two cameras' clocks need not agree."""
        stamp_s, first = frame.stamp_ns / 1e9, (-1, math.inf if self._clocks else self._stamp_s, self.now_s)
        epoch, latest_s, then_s = self._clocks.get(frame.camera, first)
        own_s = then_s + gap_s if 0 < (gap_s := stamp_s - latest_s) < _LONGEST_GAP_S else self.now_s + 1e-3
        self.now_s, self.gaps = max(own_s, self.now_s), self.gaps + (gap_s >= _LONGEST_GAP_S)
        self._clocks[frame.camera] = frame.epoch, max(stamp_s, latest_s) if frame.epoch == epoch else stamp_s, own_s
        self.expire()

    def expire(self, idle_s: float = 0.0) -> None:
        """`idle_s` have passed since the last frame."""
        now_s = self.now_s + idle_s * (0 < idle_s < _LONGEST_GAP_S)
        while self.entries and now_s - (oldest := next(iter(self.entries.values()))).seen_s > self._lifetime_s:
            self.remove(oldest)

    def put(self, entry: Entry, urgent: bool) -> None:
        """It is new, or has just been seen."""
        self.entries[entry.id] = entry
        self.entries.move_to_end(entry.id)
        if entry.place:
            self.unplaced.pop(entry.id, None)
            self.places[entry.place.frame_id].put(entry.id, entry.place.extent)
        else:
            self.unplaced[entry.id] = entry
        self.note_change(entry, urgent)
        if len(self.entries) > MOST_NAMED_ENTRIES + self._most_bytes / _ENTRY_BYTES:
            self.remove(next(iter(self.entries.values())))

    def note_change(self, entry: Entry, urgent: bool = True) -> None:
        self._unsaved[entry.key] = entry
        if urgent:
            self._urgent[entry.key] = None

    def remove(self, entry: Entry) -> None:
        del self.entries[entry.id]
        self.album.remove(entry.id)
        self.unplaced.pop(entry.id, None)
        if entry.place:
            self.places[entry.place.frame_id].remove(entry.id)
        self._unsaved[entry.key] = self._urgent[entry.key] = None

    def unlabel(self, entry: Entry, labels: Iterable[str]) -> None:
        """It stays for as long as anything else is known of it."""
        for label in list(labels):
            entry.labels.pop(label, None)
            self.note_change(entry)
        if not entry.labels and not entry.aspects:
            self.remove(entry)

    @property
    def record_bytes(self) -> int:
        """Of what grounding has seen."""
        recorded = [one for one in self.entries.values() if one.aspects]
        keys = {aspect.survey for one in recorded for aspect in one.aspects}
        own = sum(len(one.thumbnail_jpeg) + _ENTRY_BYTES for one in recorded)
        return own + sum(self.surveys[key].nbytes + _SURVEY_BYTES for key in keys)

    def trim_record(self) -> None:
        """What has gone makes room first, and then the longest unseen. What a track has held stays."""
        while self.record_bytes > self._most_bytes:
            recorded = sorted((one for one in self.entries.values() if one.aspects), key=lambda one: not one.is_gone)
            for entry in recorded[: len(recorded) // 20 + 1]:
                entry.aspects = []
                self.note_change(entry)
                self.unlabel(entry, ())
        self.surveys = {one.survey: self.surveys[one.survey] for own in self.entries.values() for one in own.aspects}

    def restore(self, rows: Iterable[MapRow]) -> None:
        """Each keeps its id, unless another process has given that to something else."""
        values = {row.key: read_row(row) for row in rows}
        self.surveys |= {key: one for key, one in values.items() if isinstance(one, Survey)}
        entries = sorted((one for one in values.values() if isinstance(one, Entry)), key=lambda one: one.seen_s)
        given = next(self._ids)
        self._ids = itertools.count(max([given, *(one.id + 1 for one in entries)]))
        for entry in entries:
            entry.aspects = [one for one in entry.aspects if one.survey in self.surveys]
            if is_taken := entry.id < given or entry.id in self.entries:
                entry.last = replace(entry.last, id=self.new_id())
            self.put(entry, urgent=is_taken)
            self.now_s = max(self.now_s, entry.seen_s)
            self._stamp_s = entry.last.last_seen_ns / 1e9 + self.now_s - entry.seen_s
        self._unsaved = {key: self._unsaved[key] for key in self._urgent}
        self.expire()

    def make_all_due(self) -> None:
        self._urgent, self._saved_s = self._urgent | dict.fromkeys(self._unsaved), self.now_s

    def changes(self, is_animate: Callable[[Entry], bool], most: int | None = None) -> MapChanges | None:
        """Those that are due to be saved. They count as saved unless `not_saved` is told."""
        if self.now_s - self._saved_s >= _SAVE_EVIDENCE_S:
            self.make_all_due()
        elif not self._urgent:
            return None
        due = {key: self._unsaved.pop(key) for key in list(itertools.islice(self._urgent, most))}
        for key in due:
            del self._urgent[key]
        rows = [entry_row(one, is_animate(one)) for one in due.values() if one]
        rows += [survey_row(key, self.surveys[key]) for key in {key for row in rows for key in row.surveys}]
        return MapChanges(tuple(rows), tuple(key for key, one in due.items() if one is None))

    def not_saved(self, changes: MapChanges) -> None:
        by_key = {one.key: one for one in self.entries.values()}
        for key in (*(row.key for row in changes.rows if row.is_entry), *changes.removed):
            self._unsaved[key], self._urgent[key] = by_key.get(key), None
