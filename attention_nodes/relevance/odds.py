"""The chance that a thing is in each place of a fixed frame, given its past and the looks in vain."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.english import counted
from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.object_map.entry import Entry
from attention_nodes.relevance.cells import CELL_M, Kind
from attention_nodes.relevance.habits import finds_of, haunts_of
from attention_nodes.relevance.seen_space import SeenSpace
from attention_nodes.relevance.sought import FLOOR, OVERLOOKED, WALL, Sought, duration
from attention_nodes.relevance.spots import WIDEST_SPOT, Spot, clustered, horizontal_range
from attention_nodes.relevance.surfaces import FIRST_RAISED, ON_A_WALL, ON_THE_FLOOR, Surfaces

# Estimates, on the scale of `Sought.usual`, whose most usual place has 1.
_UNUSUAL, _UNNAMED, _METRE_OF_FRONTIER = 0.1, 0.25, 0.05
_FULL_SURFACE_M2 = 0.5
_PRIOR_FINDS = 3.0  # how many finds the ontology's word is worth
_AFTER_A_TRY = 0.5  # each stand from which a cell stayed hidden makes it less likely that a thing fits there
_CRUMB = 0.05  # of a surface; a thing in so small a rest would have shown at the edge of what was seen
_MOST_TRIES, _MOST_OF_FLOOR, _FRONTIER_M = 3, 4000, 2.0
_UP = np.array([0, 0, 1])


class Odds:
    """`spots` are the places that are still worth a look. Their chances add up to less than 1."""

    def __init__(
        self,
        sought: Sought,
        space: SeenSpace,
        surfaces: Surfaces,
        frontier: Array,
        frame_id: str,
        frame: Frame | None,
    ) -> None:
        """`frame` is of the camera that is to look."""
        self._sought, self._space, self._surfaces, self._frame_id = sought, space, surfaces, frame_id
        self._eye, self._range_m = frame.to_fixed[:3, 3] if frame else None, sought.range_m(frame)
        self._areas = np.bincount(surfaces.numbers, minlength=len(surfaces.landmarks))
        self._weights, self._reasons, apart = self._usual()
        unseen = self._unseen(frontier)
        self._add_floor(is_all_there_is=not (self._weights.any() or apart))
        total = self._weights.sum() + sum(one.chance for one in (*apart, *unseen))
        self._weights *= (scale := _PRIOR_FINDS / (total or 1))
        apart, unseen = ([one._replace(chance=one.chance * scale) for one in own] for own in (apart, unseen))
        apart += self._add_habits()
        total = self._weights.sum() + sum(one.chance for one in (*apart, *unseen))

        self._tries = space.tries(surfaces.rows, sought.now_s)
        remembered, missing = self._remembered()
        self._since_s = sought.since_s(missing)
        self.is_searched = space.cells.looks.times(sought.looks, surfaces.rows) > self._since_s
        apart = [one for one, looked_s in self._with_looks(apart) if looked_s <= self._since_s and one.chance]
        moved = max(math.prod(1 - one.chance for one in remembered), OVERLOOKED)
        self._weights *= (scale := moved / (total or 1))
        others = [one._replace(chance=one.chance * scale) for one in (*apart, *unseen)]
        spots = others + self._on_surfaces(remembered)
        left = sum(one.chance for one in spots)
        whole = left + OVERLOOKED * max(moved + sum(one.chance for one in remembered) - left, moved)
        self.spots = [one._replace(chance=one.chance / whole) for one in spots]

    @property
    def verdict(self) -> str:
        """For when no spot is left."""
        sought, weights, numbers = self._sought, self._weights, self._surfaces.numbers
        searched = [counted(raised, "surface")] if (raised := int(np.count_nonzero(weights[FIRST_RAISED:]))) else []
        searched += [name for name, own in zip(("the floor", "the walls"), weights, strict=False) if own]
        notes = [f"there is no {sought.label!r} here"]
        if searched:
            notes.append(f"searched in the last {duration(sought.now_s - self._since_s)}: {', '.join(searched)}")
        if hidden := len(np.unique(numbers[(weights[numbers] > 0) & ~self.is_searched & (self._tries > 1)])):
            notes.append(f"a part of {counted(hidden, 'surface')} stayed hidden from every side that was tried")
        if not weights[ON_THE_FLOOR]:
            notes.append("the floor is no usual place for it, and was left out")
        return "; ".join(notes)

    def _usual(self) -> tuple[Array, list[str], list[Spot]]:
        """By the ontology: each surface's weight and reason, and the landmarks that are places of their own."""
        sought, surfaces, label = self._sought, self._surfaces, self._sought.noun
        weights, reasons = np.zeros(len(self._areas)), [f"{label} may be on {one}" for one in ("the floor", "a wall")]

        def on(name: str) -> tuple[float, str]:
            if usual := sought.usual(name):
                return usual, f"this {name} is a usual place for {label}"
            return _UNUSUAL if sought.has_usual_places else _UNNAMED, f"{label} may be on this {name}"

        for number, landmark in enumerate(surfaces.landmarks[FIRST_RAISED:], start=FIRST_RAISED):
            unnamed = (
                _UNNAMED * min(self._areas[number] * CELL_M**2 / _FULL_SURFACE_M2, 1),
                f"{label} may be on this surface",
            )
            weights[number], reason = on(landmark.label) if landmark else unnamed
            reasons.append(reason)
        apart, others = [], [one for one in surfaces.spare if one.holds_things or sought.usual(one.label)]
        for landmark, number in zip(others, surfaces.beside(others).tolist(), strict=True):
            weight, reason = on(landmark.label)
            reason = reason if landmark.holds_things else f"{label} is often near such a {landmark.label}"
            if number < 0:
                middle, half = landmark.extent.mean(axis=0), (landmark.extent[1] - landmark.extent[0]) / 2
                apart.append(
                    Spot(middle + _UP * half, math.hypot(*half[:2]), weight, reason, landmark.id, landmark.extent)
                )
            elif weight > weights[number]:
                weights[number], reasons[number] = weight, reason
        return weights, reasons, apart

    def _add_floor(self, is_all_there_is: bool) -> None:
        """Searching the floor and the walls costs more than all the furniture, so they need a reason."""
        knows_nothing = not (self._sought.has_usual_places or len(finds_of(self._sought.entries, self._frame_id)))
        for number, name in ((ON_THE_FLOOR, FLOOR), (ON_A_WALL, WALL)):
            is_possible = knows_nothing or (is_all_there_is and not self._weights[ON_THE_FLOOR])
            self._weights[number] = bool(self._areas[number]) * (self._sought.usual(name) or _UNUSUAL * is_possible)

    def _add_habits(self) -> list[Spot]:
        """Each find adds 1. Returns those that are on no raised surface."""
        finds, apart = finds_of(self._sought.entries, self._frame_id), []
        for haunt in haunts_of(finds, self._surfaces, self._sought.entries):
            reason = f"{self._sought.noun} was found {haunt.where} {counted(haunt.finds, 'time')} in {len(finds)}"
            if haunt.surface >= FIRST_RAISED:
                self._weights[haunt.surface] += haunt.finds
                self._reasons[haunt.surface] = reason
            else:
                apart.append(
                    Spot(haunt.position, CELL_M, haunt.finds, reason, haunt.landmark.id if haunt.landmark else 0)
                )
            if haunt.surface == ON_THE_FLOOR:
                self._weights[ON_THE_FLOOR] += _UNUSUAL * haunt.finds
        return apart

    def _unseen(self, frontier: Array) -> list[Spot]:
        if self._eye is None or not len(frontier):
            return []
        points = np.column_stack([frontier, np.full(len(frontier), self._eye[2] - 2 * CELL_M)])
        groups = clustered(points, np.zeros(len(points), int), np.full(len(points), _FRONTIER_M))
        weights, middles = np.bincount(groups.numbers) * CELL_M * _METRE_OF_FRONTIER, groups.middles
        reason = "nothing has been seen beyond here"
        return [
            Spot(*own, reason, within=_FRONTIER_M)
            for own in zip(middles, groups.radii, weights, strict=True)
            if own[1] >= CELL_M
        ]

    def _remembered(self) -> tuple[list[Spot], list[Entry]]:
        """Where it was last seen; and the entries that have since been looked for in vain."""
        sought = self._sought
        pairs = [
            (one, one.place) for one in sought.latest_candidates if one.place and one.place.frame_id == self._frame_id
        ]
        spots = [
            Spot(np.array(site.position[:3]), 0.0, sought.chance_of_staying(one), sought.last_seen(one), one.id)
            for one, site in pairs
        ]
        looks = self._with_looks(spots)
        missing = [
            one for (one, _), (_, looked_s) in zip(pairs, looks, strict=True) if sought.is_missing(one, looked_s)
        ]
        gone = {one.id for one in missing}
        return [one for one, _ in looks if one.landmark not in gone and one.chance > OVERLOOKED**2], missing

    def _with_looks(self, spots: Sequence[Spot]) -> list[tuple[Spot, float]]:
        """Of those that are not a surface: each with its tries, and when it was last looked at."""
        extents = [(one.position, one.position) if one.extent is None else one.extent for one in spots]
        times, tries = self._space.looked_at(np.reshape(extents, (-1, 2, 3)), self._sought.looks, self._sought.now_s)
        return [
            (one._replace(chance=one.chance * _AFTER_A_TRY**count * (count < _MOST_TRIES), tries=count), looked_s)
            for one, count, looked_s in zip(spots, tries.tolist(), times.tolist(), strict=True)
        ]

    def _on_surfaces(self, remembered: Sequence[Spot]) -> list[Spot]:
        """What is unsearched of each, in parts that one look takes in. A part goes with a thing remembered on it."""
        surfaces, cells = self._surfaces, self._space.cells
        shares = np.where(self.is_searched, 0.0, _AFTER_A_TRY ** self._tries.astype(float))
        # A fringe that is merely out of view is most often thin air.
        shares[(cells.kinds[surfaces.rows] == Kind.FRINGE) & (self._tries == 0)] *= _AFTER_A_TRY
        left = np.bincount(surfaces.numbers, shares, len(self._areas))
        is_open = (left >= np.maximum(1, _CRUMB * self._areas)) & (self._weights > 0)
        chosen = np.flatnonzero(is_open[surfaces.numbers] & (shares > 0))
        chosen = self._nearest_of_floor(chosen)
        points, numbers = cells.points[surfaces.rows[chosen]].astype(float), surfaces.numbers[chosen]
        chances = shares[chosen] * (self._weights / np.maximum(self._areas, 1))[numbers]
        widths = WIDEST_SPOT * horizontal_range(self._range_m, points[:, 2], self._eye)
        spots, is_free = [], np.ones(len(points), bool)
        homes = surfaces.under(np.reshape([one.position for one in remembered], (-1, 3)))
        for spot, home in zip(remembered, homes.tolist(), strict=True):
            own = np.flatnonzero(is_free & (numbers == home) & (home >= FIRST_RAISED))
            metres = np.linalg.norm(points[own, :2] - spot.position[:2], axis=1)
            own, metres = own[metres < widths[own] / 2], metres[metres < widths[own] / 2]
            spots.append(spot._replace(chance=spot.chance + chances[own].sum(), radius=metres.max(initial=0.0)))
            is_free[own] = False
        groups = clustered(points[is_free], numbers[is_free], widths[is_free])
        tries = np.bincount(groups.numbers, self._tries[chosen][is_free]) / np.bincount(groups.numbers)
        parts = groups.middles, groups.radii, np.bincount(groups.numbers, chances[is_free]), groups.kinds, tries
        for middle, radius, chance, number, count in zip(*parts, strict=True):
            landmark, reason = surfaces.landmarks[number], self._reasons[number]
            reason += "; this part of it was hidden" if count >= 0.5 else ""
            spots.append(Spot(middle, radius, chance, reason, landmark.id if landmark else 0, tries=count))
        return spots

    def _nearest_of_floor(self, chosen: Array) -> Array:
        """Of the floor and the walls of a hall, only the part by the camera is offered, which bounds the work."""
        surfaces = self._surfaces
        vast = chosen[(is_vast := surfaces.numbers[chosen] < FIRST_RAISED)]
        if len(vast) <= _MOST_OF_FLOOR:
            return chosen
        offsets = self._space.cells.points.take(surfaces.rows[vast], axis=0) - (
            0 if self._eye is None else self._eye.astype(np.float32)
        )
        nearest = np.argpartition(np.einsum("ij,ij->i", offsets, offsets), _MOST_OF_FLOOR)[:_MOST_OF_FLOOR]
        return np.concatenate([chosen[~is_vast], vast[nearest]])
