"""Where to look: from the task, the object map and what has been searched, to places."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from attention_nodes.core.english import counted
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Question
from attention_nodes.core.optics import Position
from attention_nodes.core.places import Habit, Place, Places
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import Task
from attention_nodes.object_map.entry import Entry
from attention_nodes.relevance.bearings import Hope, places_around, remembered
from attention_nodes.relevance.floor_plans import floor_plan
from attention_nodes.relevance.habits import finds_of, haunts_of
from attention_nodes.relevance.odds import Odds
from attention_nodes.relevance.seen_space import SeenSpace
from attention_nodes.relevance.sought import Sought
from attention_nodes.relevance.spots import MOST_PLACES, Spot, ranked
from attention_nodes.relevance.surfaces import Landmark, Surfaces, surfaces_of
from attention_nodes.working_memory.lookouts import Lookout, Lookouts
from attention_nodes.working_memory.wanted import Wanted

_NEARBY_M = 5.0  # of the places that guide a camera
_LEAST_FURNITURE_M = np.array([0.4, 0.3])  # along its longest side, and in height
_NO_FRONTIER: Array = np.zeros((0, 2))


class Seeking:
    def __init__(self, wanted: Wanted, lookouts: Lookouts, settings: Settings) -> None:
        self._wanted, self._map, self._lookouts, self._settings = wanted, wanted.map, lookouts, settings

    def nearby(self, frame: Frame) -> list[Spot]:
        """The likeliest places of the world around a camera, for those of the task's keywords that are not in view."""
        camera = self._lookouts.cameras.get(frame.camera)
        if not camera or camera.placed is not frame:
            return []
        missing = [one for one in camera.sought if not any(own.id in one.in_view for own in one.candidates)]
        if camera.nearby is None and missing:
            space, eye = self._lookouts.spaces[frame.fixed_frame], frame.to_fixed[:3, 3]
            ids = self._map.places[frame.fixed_frame].near(eye, _NEARBY_M)
            surfaces = self._surfaces(
                space, space.cells.within(eye - _NEARBY_M, eye + _NEARBY_M), map(self._map.entries.__getitem__, ids)
            )
            odds = (Odds(one, space, surfaces, _NO_FRONTIER, frame.fixed_frame, frame) for one in missing)
            near = (spot for one in odds for spot in one.spots if math.dist(spot.position, eye) < _NEARBY_M)
            camera.nearby = sorted(near, key=lambda one: -one.chance)[:MOST_PLACES]
        return camera.nearby or []

    def hopes(self, frame: Frame) -> list[Hope]:
        """What is worth a turn of the head: those places, or with no depth, where the task's things were last seen."""
        if (camera := self._lookouts.cameras[frame.camera]).placed is frame:
            return [Hope(one.position, one.chance) for one in self.nearby(frame)]
        own = (remembered(one, frame, self._settings.gaze_range) for one in camera.sought)
        return [hope for each in own for entry, hope in each if not entry.empties]

    def places(self, task: Task, question: Question | None, with_plan: bool, idle_s: float = 0.0) -> Places:
        """For the first camera that has depth and a pose, or else the first. `idle_s` have passed with no frame."""
        if not (task.keywords or with_plan):
            raise AttentionError("there is no task to look for anything; set one, or give keywords")
        if emptiness := task.emptiness():
            raise AttentionError(emptiness, Code.UNKNOWN_OBJECT)
        cameras = [camera for _, camera in sorted(self._lookouts.cameras.items())]
        if placed := [one.placed for one in cameras if one.placed]:
            sought = self._wanted.of(task, placed[0], question, idle_s)
            return self._in_the_world(sought, placed[0].fixed_frame, placed, with_plan)
        if cameras:
            return self._around(cameras[0], self._wanted.of(task, cameras[0].frame, question, idle_s))
        if self._lookouts.has_frames:
            raise AttentionError("places need the camera's calibration, and it is not calibrated", Code.NO_CAMERA)
        # A map that has been restored can answer before the first frame, but cannot rule anything out.
        if places := self._in_the_world(
            self._wanted.of(task, None, question), self._settings.stable_frame, [], with_plan
        ):
            return places
        raise AttentionError("there has been no frame, so no place is known; start the camera", Code.NO_CAMERA)

    def habits(self, entries: Mapping[str, list[Entry]]) -> list[Habit]:
        """Of the entries of each label."""
        habits = []
        for frame_id in sorted(self._map.places):
            surfaces = self._all_of(frame_id)[1]
            for label, own in sorted(entries.items()):
                for haunt in haunts_of(finds := finds_of(own, frame_id), surfaces, own):
                    x, y, z = haunt.position.tolist()
                    habits.append(Habit(label, haunt.where, Position(x, y, z, frame_id), haunt.finds, len(finds)))
        return habits

    def _in_the_world(
        self, sought: Sequence[Sought], frame_id: str, frames: Sequence[Frame], with_plan: bool
    ) -> Places:
        (space, surfaces), frame = self._all_of(frame_id), next(iter(frames), None)
        frontier = space.open_space.frontier() if sought else _NO_FRONTIER
        odds = [Odds(one, space, surfaces, frontier, frame_id, frame) for one in sought]
        found = [ranked(own.spots, one, frame_id, frame) for one, own in zip(sought, odds, strict=True)]
        places = _merged(sought, found, [one.verdict for one, own in zip(odds, found, strict=True) if not own])
        if with_plan:
            searched = [one.is_searched for one in odds] or [np.zeros(len(surfaces.rows), bool)]
            cameras = (one for one in frames if one.fixed_frame == frame_id)
            places.plan = floor_plan(space.open_space, surfaces, np.all(searched, axis=0), frame_id, cameras)
        return places

    def _around(self, camera: Lookout, sought: Sequence[Sought]) -> Places:
        found = [places_around(one, camera.panorama, camera.frame, self._settings.gaze_range) for one in sought]
        absent = (one.label for one, own in zip(sought, found, strict=True) if not own)
        verdict = "there is no {!r} here; it has been looked for in every direction that the head reaches"
        return _merged(sought, found, [*map(verdict.format, absent)])

    def _all_of(self, frame_id: str) -> tuple[SeenSpace, Surfaces]:
        space = self._lookouts.spaces.get(frame_id) or SeenSpace(np.zeros(3))
        entries = (one for one in self._map.entries.values() if one.place and one.place.frame_id == frame_id)
        return space, self._surfaces(space, space.cells.all(), entries)

    def _surfaces(self, space: SeenSpace, rows: Array, entries: Iterable[Entry]) -> Surfaces:
        furniture, others = list[Landmark](), list[Landmark]()
        for entry in entries:
            if entry.place and not entry.is_gone and (label := entry.label) and not self._wanted.is_animate(label):
                is_furniture, extent = self._wanted.whereabouts.is_furniture(label), entry.place.extent
                landmark = Landmark(entry.id, label, extent, bool(is_furniture))
                if is_furniture is None:
                    sides = extent[1] - extent[0]
                    is_furniture = bool(((sides.max(), sides[2]) >= _LEAST_FURNITURE_M).all())
                (furniture if is_furniture else others).append(landmark)
        return surfaces_of(space.cells, rows, furniture, others)


def _merged(sought: Sequence[Sought], found: Sequence[Sequence[tuple[float, Place]]], verdicts: list[str]) -> Places:
    """Each keyword's places, weighted by its relevance."""
    pairs = ((merit * one.relevance, place) for one, own in zip(sought, found, strict=True) for merit, place in own)
    places = [place for _, place in sorted(pairs, key=lambda pair: -pair[0])[:MOST_PLACES]]
    notes = [f"{counted(len(places), 'place')} to look"] if places else []
    return Places(places, ". ".join(notes + verdicts) or "there is no task")
