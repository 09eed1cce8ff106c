"""Light tracks on the things that have a held object's colours. They are kept only while the hold is in doubt."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, box_around, centre, overlaps, shares_inside, shifted, side
from attention_nodes.core.images import Array
from attention_nodes.following.appearance import SURE, TO_RESUME, Appearance, Look
from attention_nodes.following.bands import bands_at, unlikeness
from attention_nodes.following.flow import shifts_of
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.reel import Miniature

_APART, _ON_IT, _MERGED = 0.1, 0.25, 0.5  # overlaps
_SHARED, _COVERED = 0.4, 1 / 3  # shares: of the smaller of two boxes, and of the object's
_MOST_PLACES, _MOST_VIEWS, _MOST_OTHERS = 9, 8, 240  # in a survey; of one look-alike; and of all but the object
_BESIDE = (1.0, 1.4, 1.8, 2.2)  # in its widths. A passer-by comes from there, even one that has few of its colours.
_SURVEY_S, _CARRY_S = 0.28, 0.09  # the least times between; a hidden object's surveys come as often as the second
_DOUBT_S, _KEPT_S = 1.0, 1.5  # after a look that was not sure; and after a survey last found a look-alike
# Unlikenesses, chosen on the crowds (docs/benchmarks.md).
# A walker is 0.15 to 0.3 from their own colours of a second ago, and over 0.45 from most others'.
_TWIN, _MATCHED, _ALIKE = 0.25, 0.45, 0.5
_BARELY, _SLIGHTLY, _CLEARLY = 0.03, 0.05, 0.1  # by how much colours may be more like one thing than another
_PER_SIDE = 0.03  # unlikeness that counts as much as a side's distance from where the object was last seen


@dataclass(eq=False)
class _LookAlike:
    box: Box
    found_s: float
    views: deque[Array]  # its latest bands
    evidence: float | None = None  # of its shape, for one that colours cannot tell from the object
    velocity: Array | None = None

    def is_as_like(self, bands: Array, unlikeness_of_object: float) -> bool:
        """Whether it may be what has these bands. In a grey picture even the ground has the object's colours."""
        if self.evidence is not None:
            return self.evidence >= TO_RESUME
        return self.unlikeness(bands) < unlikeness_of_object + _SLIGHTLY

    def unlikeness(self, bands: Array) -> float:
        return float(unlikeness(bands, np.vstack(self.views)).min())

    def found_at(self, place: Box, frame: Frame) -> None:
        """It keeps its size. A place has the object's, which shrinks under a cover."""
        self.box, self.found_s = box_around(*centre(place), *self.box[2:]), frame.age_s


class LookAlikes:
    """A place is another thing's if the object was seen elsewhere in that frame, or could not have got there yet."""

    def __init__(self, appearance: Appearance, shot: Shot, box: Box) -> None:
        self._appearance, self._known = appearance, list[_LookAlike]()
        self._others = deque[Array](maxlen=_MOST_OTHERS)  # the bands of other things, where they differ
        self._glimpses = deque([(shot, box)], maxlen=3)  # the last clear view in each interval between surveys
        self._carried_to, self._surveyed_s, self._doubted_s = Miniature.of(shot), -math.inf, -math.inf
        self._free: list[Box] | None = None  # since the last clear view
        self._is_in_a_crowd = False

    def note_clear_view(self, shot: Shot, box: Box) -> None:
        self._free, now_s = None, shot.frame.age_s
        if self._glimpses and now_s // _SURVEY_S == self._glimpses[-1][0].frame.age_s // _SURVEY_S:
            self._glimpses.pop()
        self._glimpses.append((shot, box))
        if self._is_in_doubt(shot) and now_s - self._surveyed_s >= _SURVEY_S:
            self._survey_around(shot, box)

    def note_doubt(self, shot: Shot) -> None:
        """The frames from before the doubt began may show a cover while it still stood apart."""
        if not self._is_in_doubt(shot):
            for n, (then, box) in enumerate(self._glimpses):
                if n in (0, len(self._glimpses) - 1) and then.frame.age_s >= self._carried_to.frame.age_s:
                    self._survey_around(then, box)
        self._glimpses.clear()
        self._doubted_s = shot.frame.age_s
        if shot.frame.age_s - self._carried_to.frame.age_s >= _CARRY_S:
            self._carry(shot)

    def free_places(self, shot: Shot, last: Box, reach: float) -> list[Box]:
        """Where the hidden object may be, the likeliest first.

        In a crowd it is taken to be within `reach` sides of its last place. A lone thing may have been snatched away.
        """
        if shot.frame.age_s - self._surveyed_s >= _CARRY_S:
            free, places = [], self._places(shot, last)
            if self._free is None and not self._is_in_a_crowd:
                self._is_in_a_crowd = any(self._evidence(shot, one.box) >= TO_RESUME for one in self._known)
            for place, bands in zip(places, bands_at(places, shot.pyramid)[:, None], strict=True):
                if (way := math.dist(centre(place), centre(last)) / side(last)) > reach and self._is_in_a_crowd:
                    self._note_other(shot, place, bands)
                elif (own := self._own(bands)) < _ALIKE and not self._is_found_again(shot, place, bands, own):
                    free.append((own + _PER_SIDE * way, place))
            self._free = [place for _, place in sorted(free)]
        return self._free or []

    def include(self, look: Look, frame: Frame) -> bool:
        """Whether one of them is there, and the colours do not say that it is the object that shows."""
        return any(one.is_as_like(look.bands, self._own(look.bands)) for one in self._at(look.upright, frame))

    def have_taken_over(self, look: Look, frame: Frame) -> bool:
        """Whether its colours are clearly another thing's. A change of light takes them as far from either."""
        own = self._own(look.bands)
        if any(one.unlikeness(look.bands) < own - _BARELY for one in self._at(look.upright, frame)):
            return True
        is_comparable = frame.cuts == self._carried_to.frame.cuts
        return is_comparable and self._nearest_other(look.bands) < min(own - _CLEARLY, _MATCHED)

    def are_unlike(self, look: Look) -> bool:
        """Whether its colours are more like the object's than any other thing's, or are just the object's.

        The second counts because a track that has slipped takes its own object for another thing.
        """
        return self._own(look.bands) < max(self._nearest_other(look.bands) - _SLIGHTLY, _TWIN)

    def single_out(self, look: Look) -> bool:
        """Whether it is at the likeliest free place, and its colours are clearly more the object's than another's."""
        is_first = any(overlaps(one, look.upright) > _ON_IT for one in (self._free or [])[:1])
        return is_first and self._own(look.bands) + _CLEARLY < min(self._nearest_other(look.bands), _ALIKE)

    def twin_covers(self, boxes: list[Box], shot: Shot) -> bool:
        """Whether one that nothing tells from the object is over any box. Behind, it would cause no doubt."""
        twins = [one for one in self._current(shot.frame) if (one.evidence or 0) >= SURE and self._is_in_doubt(shot)]
        return bool(twins) and bool(shares_inside(boxes, self._expected(twins, shot.frame)[1]).max() > _COVERED)

    def _is_in_doubt(self, shot: Shot) -> bool:
        return shot.frame.age_s - self._doubted_s < _DOUBT_S

    def _own(self, bands: Array) -> float:
        return self._appearance.bands.nearest(bands)

    def _evidence(self, shot: Shot, place: Box) -> float:
        return self._appearance.look(shot.pyramid, OrientedBox.of(place), 0.25).evidence

    def _nearest_other(self, bands: Array) -> float:
        return float(unlikeness(bands, np.vstack(self._others)).min()) if self._others else 1.0

    def _at(self, box: Box, frame: Frame) -> list[_LookAlike]:
        """The one that overlaps it most comes first."""
        if not (known := self._current(frame)):
            return []
        boxes = self._expected(known, frame)[1]
        shares = np.maximum(shares_inside(boxes, box)[:, 0], shares_inside(box, boxes)[0])
        return [known[n] for n in np.argsort(-shares, kind="stable") if shares[n] > _SHARED]

    def _current(self, frame: Frame) -> list[_LookAlike]:
        is_uncut = frame.cuts == self._carried_to.frame.cuts
        return [one for one in self._known if is_uncut and frame.age_s - one.found_s < _KEPT_S]

    def _expected(self, known: list[_LookAlike], frame: Frame) -> tuple[Array, Array]:
        """Their boxes after the camera's motion alone, and after their own too."""
        then = self._carried_to.frame
        unmoved = frame.propagated(np.array([one.box for one in known]), then)
        velocities = np.array([(0, 0, 0, 0) if one.velocity is None else (*one.velocity, 0, 0) for one in known])
        return unmoved, unmoved + velocities * (frame.age_s - then.age_s)

    def _carry(self, shot: Shot) -> None:
        self._known, then, now = self._current(shot.frame), self._carried_to, Miniature.of(shot)
        if self._known and (seconds := now.frame.age_s - then.frame.age_s) > 0:
            boxes = np.array([one.box for one in self._known])
            turned, expected = ((moved - boxes)[:, :2] for moved in self._expected(self._known, shot.frame))
            shifts = shifts_of(boxes, expected, np.zeros((len(boxes),) * 2, bool), then, now)
            shifts = np.where(np.isnan(shifts), expected, shifts)
            for one, shift, velocity in zip(self._known, shifts, (shifts - turned) / seconds, strict=True):
                one.box = shifted(one.box, *shift.tolist())
                one.velocity = velocity if one.velocity is None else (one.velocity + velocity) / 2
        self._carried_to = now

    def _places(self, shot: Shot, like: Box) -> list[Box]:
        self._carry(shot)
        self._surveyed_s = shot.frame.age_s
        return self._appearance.bands.places(like, shot.pyramid, _MOST_PLACES)

    def _survey_around(self, shot: Shot, own: Box) -> None:
        places = [one for one in self._places(shot, own) if overlaps(one, own) < _APART]
        # Optical flow cannot be trusted to have stayed on one that the object has passed.
        self._known = [one for one in self._known if overlaps(own, one.box) < _MERGED]
        beside = [shifted(own, way * step * own.width, 0) for way in (-1, 1) for step in _BESIDE]
        all_bands = bands_at([*beside, *places], shot.pyramid)[:, None]
        self._others.extend(all_bands[: len(beside)])
        for place, bands in zip(places, all_bands[len(beside) :], strict=True):
            self._note_other(shot, place, bands)

    def _note_other(self, shot: Shot, place: Box, bands: Array) -> None:
        if (own := self._own(bands)) >= _ALIKE:
            self._others.append(bands)
            return
        if not (known := self._at(place, shot.frame)):
            self._known += (known := [_LookAlike(place, 0.0, deque(maxlen=_MOST_VIEWS))])
        (one := known[0]).found_at(place, shot.frame)
        one.views.append(bands)
        if own < _TWIN and one.evidence is None:
            one.evidence = self._evidence(shot, place)
        if one.evidence is None:
            self._others.append(bands)

    def _is_found_again(self, shot: Shot, place: Box, bands: Array, own: float) -> bool:
        """Whether a place that the object could have reached shows one of them. If so, its track goes on from there."""
        if not (known := self._at(place, shot.frame)) or not known[0].is_as_like(bands, own):
            return False
        known[0].found_at(place, shot.frame)
        if known[0].unlikeness(bands) < own:
            known[0].views.append(bands)
        return True
