"""One held object. Its state is decided here and nowhere else."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, centre, contains, grown, overlaps, same_object, side
from attention_nodes.core.images import THUMBNAIL_CONTEXT, Array, Pyramid
from attention_nodes.core.messages import Candidate, Held, Observation
from attention_nodes.core.model import Describe
from attention_nodes.core.results import TrackState
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN
from attention_nodes.following.appearance import SURE, TO_KEEP, TO_RESUME, TO_RETURN, Appearance, Look
from attention_nodes.following.belief import STRONG, Belief, InstanceVote
from attention_nodes.following.follower import ramp
from attention_nodes.following.imprint import Imprint
from attention_nodes.following.look_alikes import LookAlikes
from attention_nodes.following.motion import Motion
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.reacquisition import Reacquisition
from attention_nodes.following.trail import Trail

COAST_S = 1.0
LISTED_LOST_S = 2.0  # so that a slow listener hears of the loss
_COASTING_MOTION_S = 0.7  # of which it moves on for so long
_YOUNG_S = 0.15
_NEW_ANCHOR = 0.8  # correlation with the other anchors
_FAMILIAR = (0.85, 0.95)  # correlation with a confirmed view, over which a bad check comes to count in full
_DISCERNED = (0.03, 0.09)  # of a view's side, around the 0.06 of one of grounding's patches
_AS_CORRECTED = 0.75  # correlation of one of its views with a correction
_FRESH_S = 0.3  # after which it is no longer kept, but taken up again
_AS_FOUND = 0.6  # evidence
_SOUGHT_AFTER_S, _LOST_SOUGHT_EVERY_S = 0.05, 0.2
_DIP, _FADE = 0.8, 0.98  # of its best evidence: below which a look is in doubt, and what is left of it after a look
_IN_ITS_PLACE = (0.2, 0.6)  # sides from there, over which a place ceases to speak for a look
_SUSPECT = 0.3  # a jump, in sides, that may be onto a look-alike
_NEAR_ITS_EXIT, _WAY_ROUND = 1.5, 4.0  # in its lengths; and as a multiple of the way across
_AT_THE_EDGE, _COME_IN, _REFRAME_S = 1.2, 1.6, 2.0  # times its box; and how long the search then looks for all of it
_WELL_FRAMED, _AS_CHECKED, _AS_FOUND_AGAIN = 0.75, 0.6, 0.4  # overlaps with the box of: its colours, a check, a find
_LEAST_SIDE = 6  # pixels
_AT_REST = 0.5  # of its side each second


class Tracklet:
    def __init__(self, track_id: int, label: str, belief: Belief, shot: Shot, box: Box, describe: Describe) -> None:
        self.id, self.label, self.state = track_id, label, TrackState.TRACKING
        self.requested = False  # someone has asked for it to be followed, which no evidence overrules
        self.belief, self.which = belief, InstanceVote()
        self.corrected = False
        self.outlasts_loss = False  # it is all that is known of a phrase, so it is sought while the task lasts
        self.motion = Motion(OrientedBox.of(box), shot.frame)
        self.appearance = Appearance(describe, shot.pyramid, self.motion.box, shot.frame.age_s)
        self.reacquisition = Reacquisition()
        self.look: Look | None = None  # in the latest frame, if it was seen there
        self._first_s = self.sought_s = self.looked_s = shot.frame.age_s
        self._stays = False  # it left the view at rest, and is to be looked for only where it was
        self._crossing_since: float | None = None
        self._frame_as(box, shot)
        self._seen = self._seen_before = shot.frame
        self._see(shot)

    @property
    def box(self) -> Box:
        return self.motion.upright

    @property
    def is_seen(self) -> bool:
        return self.state is TrackState.TRACKING

    @property
    def checked_s(self) -> float:
        return self.belief.checked_s

    @property
    def refuted(self) -> bool:
        return self.belief.refuted and not self.requested

    def hidden_for(self, frame: Frame) -> float:
        return frame.age_s - self._seen.age_s

    def is_listed(self, frame: Frame, lost_after_s: float) -> bool:
        return self.state is not TrackState.LOST or self.hidden_for(frame) < lost_after_s + LISTED_LOST_S

    def follow(self, shot: Shot, lost_after_s: float, crossing: bool = False, is_due: bool = True) -> None:
        """`crossing` says that another track passes over this one, so that only their motion tells them apart.

        Unless a look `is_due`, an object that has not changed since the last is only found by its imprint.
        """
        frame, motion, last, self.look = shot.frame, self.motion, self.look, None
        self._crossing_since = (self._crossing_since or frame.age_s) if crossing else None
        crossing = crossing and frame.age_s - (self._crossing_since or 0) < COAST_S
        moving = self.hidden_for(frame) < _COASTING_MOTION_S or self.is_seen
        expected = motion.expected(frame, crossing or not self.is_seen) if moving else motion.unmoved(frame)
        unchanged = None if crossing else self._unchanged(shot, expected)
        if unchanged and not is_due:
            motion.observe(unchanged, frame)
            self._look_alikes.note_clear_view(shot, self.box)
            self._see(shot)
            return
        self.look, self.looked_s = self._own_look(shot, expected := unchanged or expected, crossing, last), frame.age_s
        is_unsure = self.requested and not crossing and self._is_under_a_twin(shot, expected)
        if self.look is None or is_unsure:
            self.look = None
            motion.coast_to(expected, frame)
            self._hide(frame, lost_after_s, is_unsure)
        elif crossing:
            motion.coast_to(expected, frame)
            self._held_since_s = frame.age_s
            self._see(shot)
        else:
            self._accept(self.look, shot, unchanged)

    def learn(self, shot: Shot) -> None:
        if self.look and self._crossing_since is None:
            if not self._look_alikes.include(self.look, shot.frame):  # or it would learn the one that overlaps it
                self.appearance.learn(shot.pyramid, self.look, shot.frame.age_s)
            if self.label == UNKNOWN and shot.frame.age_s < self._reframe_until_s:
                self._reframe(shot)

    def is_sought(self, frame: Frame) -> bool:
        if self.state is TrackState.LOST:
            return self.outlasts_loss and frame.age_s - self.sought_s >= _LOST_SOUGHT_EVERY_S
        hidden = not self.is_seen and self.hidden_for(frame) >= _SOUGHT_AFTER_S
        return hidden and not self.refuted and self._crossing_since is None

    def reacquire(self, shot: Shot, taken: Sequence[Box]) -> None:
        """Not in the boxes of other tracks. One that no check was sure of is looked for only where it was."""
        self.sought_s, box = shot.frame.age_s, self.motion.box
        near = self.state is TrackState.SEARCHING and same_object(box.upright, shot.frame.view)
        looks = [self.appearance.look(shot.pyramid, box)] if near else []
        if self.state is TrackState.LOST or (self.may_be_anywhere and (self.belief.proven or self.requested)):
            last = self._last_place(shot.frame)
            places = self._look_alikes.free_places(shot, last.upright, self._reach(shot.frame))
            looks += self.reacquisition.look(shot.pyramid, self.appearance, last, places)
        free = [one for one in looks if not any(same_object(one.upright, box) for box in taken)]
        free = [one for one in free if self.can_be_at(one.upright, shot.frame)]
        best = max((one for one in free if self._is_back(one, shot)), key=lambda one: one.evidence, default=None)
        if best and not (self._look_alikes.include(best, shot.frame) or self._is_taken_over(best, shot)):
            self.motion.stop()
            self.appearance.take_up(best)
            self._accept(best, shot)

    @property
    def may_be_anywhere(self) -> bool:
        return self.state not in (TrackState.TRACKING, TrackState.LOST) and not self._stays

    def can_be_at(self, box: Box, frame: Frame) -> bool:
        """What has gone out over one edge cannot cross the picture unseen. It would have to go round."""
        if not self._has_left or frame.cuts != self._seen.cuts or self.state is TrackState.LOST:
            return True
        way = math.dist(centre(box), self._last_place(frame)[:2])
        reach = max(_NEAR_ITS_EXIT * max(self._seen_box[2:]), min(frame.width, frame.height) / 2)
        return way < reach or self.hidden_for(frame) * abs(self.motion.steady) > _WAY_ROUND * way

    @property
    def claim(self) -> tuple[bool, float]:
        unbroken = self._seen.number - self._seen_before.number == 1
        return unbroken, self.look.evidence if self.look else SURE * (self._imprint is not None)

    def give_way(self, frame: Frame, lost_after_s: float) -> None:
        """What it has just seen is another track's object."""
        self._seen, self.look = self._seen_before, None
        self._hide(frame, lost_after_s)

    def restart(self, shot: Shot, box: Box, log_odds: float) -> None:
        """At a source's find, in that find's frame."""
        box = self._in_its_own_framing(shot, box)
        self.motion.stop()
        self.motion.jump_to(OrientedBox.of(box), shot.frame)
        self.look = None
        self._frame_as(box, shot)
        self.appearance.restart(shot.pyramid, self.motion.box)
        old, self.belief, self.corrected = self.belief, Belief(self.belief.source, log_odds, shot.frame.age_s), False
        self.belief.proven |= old.proven and not old.refuted
        self._see(shot)

    def judge(self, check: Observation, shot: Shot, then: OrientedBox, threshold: float, view: Box) -> None:
        """`then` is where it was in the checked frame, and `view` what the source looked at.

        A bad check says little against a side that was never taught, or against a thing that is too small to see.
        """
        views, belief = self.appearance.views, self.belief
        familiarity = views.familiarity(descriptor := views.descriptor(shot.pyramid, then))
        visibility = max(ramp(familiarity, *_FAMILIAR), 0.5 * (belief.source.sees_all or not belief.proven))
        if then.in_view(shot.pyramid, 1, 8).mean() <= 0.9:  # it is cut off
            visibility = 0.25 * belief.source.sees_all
        if belief.source.sees_all:
            visibility *= ramp(then.side / side(view), *_DISCERNED)
        belief.count(check, visibility, threshold, shot.frame.age_s)
        self.which.count(check.instance)
        if check.score >= STRONG and familiarity < _NEW_ANCHOR:
            views.anchor(descriptor)

    def is_misframed(self, check: Observation, then: OrientedBox) -> bool:
        """A follower keeps its first framing, even of a part. A check that is less sure than it may have slipped."""
        is_sure = self.belief.source.sees_all or check.score >= min(STRONG, self.belief.score)
        return is_sure and overlaps(check.box, then.upright)[0, 0] < _AS_CHECKED

    def correct(self, thumbnail: Array) -> None:
        """The thumbnail shows something that is not what this is called."""
        box = grown(Box(0, 0, thumbnail.shape[1], thumbnail.shape[0]), 1 / THUMBNAIL_CONTEXT)
        views = self.appearance.views
        if 1 - views.novelty(views.descriptor(Pyramid(thumbnail), OrientedBox.of(box))) >= _AS_CORRECTED:
            self.corrected = self.belief.refuted = True

    def revisit(self, frame: Frame, source: Source) -> Candidate:
        box, belief = self.box, self.belief
        is_due = belief.source is source and belief.is_due(frame.age_s)
        x, y, depth, instance = *centre(box), self.motion.depth, self.which.instance
        is_clear = frame.shows_whole(box) and (self.look is None or self.look.evidence >= TO_RETURN)
        own = self.label, self.id, belief.score, is_due, depth, instance
        return Candidate(x, y, box, 0.5, *own, held_since_s=self._held_since_s if is_clear else -1.0)

    def held(self, frame: Frame) -> Held:
        velocity = self.motion.in_image.real, self.motion.in_image.imag
        age, source = frame.age_s - self._first_s, self.belief.source
        own = self.id, self.label, self.state, self.box, self.belief.score, velocity, age, self._seen.stamp_ns
        return Held(*own, self.motion.depth, self.requested, self.which.instance, self.corrected, None, source)

    def _unchanged(self, shot: Shot, expected: OrientedBox) -> OrientedBox | None:
        imprint, motion = None if self.refuted else self._imprint, self.motion
        if imprint is None:
            return None
        if found := imprint.find(shot.pyramid, expected):
            return found
        # The pose may have moved while the picture has not, as at a loop closure.
        is_far = shot.frame.is_posed_like(motion.frame) and _apart(expected, motion.box) > _SUSPECT
        if found := imprint.find(shot.pyramid, motion.box) if is_far else None:
            motion.jump_to(found, shot.frame)
        return found

    def _as_at_first(self, shot: Shot, near: OrientedBox) -> OrientedBox | None:
        """A cover that has passed leaves the box on a part of the object, so its old place is tried too."""
        found, before = self._first_imprint.find(shot.pyramid, near), self._last_as_at_first.unmoved(shot.frame)
        if not found and same_object(before.upright, near.upright):
            found = self._first_imprint.find(shot.pyramid, before)
        if found:
            self._last_as_at_first.jump_to(found, shot.frame)
        return found

    def _own_look(self, shot: Shot, expected: OrientedBox, crossing: bool, last: Look | None) -> Look | None:
        """One near the expected place that is sure enough, and is not on something else."""
        is_near = (self.is_seen or self.state.is_near) and not self.refuted
        look = self._look_near(shot, expected, crossing, last) if is_near else None
        has_jumped = look and look.evidence >= TO_KEEP and _apart(look.match.box, expected) > _SUSPECT
        if not look or has_jumped or not self._is_as_sure(look):
            self._look_alikes.note_doubt(shot)
        if not look:
            return None
        if has_jumped and self._look_alikes.include(look, shot.frame):
            look = self.appearance.look(shot.pyramid, expected, 0.25)
        # The longer it has been hidden, the less its expected place speaks for a look.
        hidden_s = self.hidden_for(shot.frame) * (not self.is_seen)
        by_time = float(np.interp(hidden_s, (0.0, _FRESH_S, COAST_S), (TO_KEEP, TO_RESUME, TO_RETURN)))
        needed = max(TO_KEEP + ramp(_apart(look.match.box, expected), *_IN_ITS_PLACE) * (TO_RESUME - TO_KEEP), by_time)
        if look.evidence < needed:
            return None
        # No source's check will put a followed track right, so after a gap it must have its own colours.
        if self.requested and not (self.is_seen or self.appearance.has_its_colours(look.upright, shot.pyramid)):
            return None
        return look if crossing or not self._is_taken_over(look, shot) else None

    def _look_near(self, shot: Shot, expected: OrientedBox, crossing: bool, last: Look | None) -> Look | None:
        frame, pyramid, appearance = shot.frame, shot.pyramid, self.appearance
        if not same_object(expected.upright, frame.view):
            if not self.is_seen or self.motion.frame.is_posed_like(frame):
                return None
            expected = self.motion.box  # the picture's motion was misjudged
        look = appearance.look(pyramid, expected, 0.25 if crossing else 1.0, last)
        if look.evidence < TO_RETURN and not crossing:
            # It has stopped or bounced, or is further on than the window shows well.
            others = [look.match.box, self.motion.box] if self.is_seen else self.motion.swing(self._last_place(frame))
            far = [box for box in others if _apart(box, expected) > 0.35]
            look = max([look, *(appearance.look(pyramid, box) for box in far)], key=lambda one: one.evidence)
        return look

    def is_badly_framed(self, frame: Frame) -> bool:
        """It was found cut off by the picture's edge and has since come further in, so its box is only a part of it."""
        return frame.age_s < self._reframe_until_s and self.belief.source is Source.SEARCH and self.label != UNKNOWN

    def _reframe(self, shot: Shot) -> None:
        """No source can find all of a followed box's object, so its colours have to show the part that was cut off."""
        box, frame, self._reframe_until_s = self.motion.box, shot.frame, -math.inf
        axis = int(_margin(box, frame, 1) / box.height < _margin(box, frame, 0) / box.width)
        whole = self.appearance.follower.whole(shot.pyramid, box, axis)
        is_outwards = _margin(whole, frame, axis) < _margin(box, frame, axis)
        is_entering = not frame.shows_whole(grown(whole.upright, _AT_THE_EDGE))  # so this will be done again
        if is_outwards and (is_entering or overlaps(whole.upright, box.upright) < _WELL_FRAMED):
            self.motion.jump_to(whole, frame)
            self.look = None
            self._frame_as(whole.upright, shot)
            self.appearance.restart(shot.pyramid, whole)

    def _in_its_own_framing(self, shot: Shot, find: Box) -> Box:
        """The search's boxes are loose, and a follower that starts from one learns the background."""
        if self.is_seen or self.belief.source.sees_all or self._was_cut_off or self.is_badly_framed(shot.frame):
            return find
        rough = self.appearance.look(shot.pyramid, OrientedBox(*centre(find), *self.motion.box[2:]), 0.5)
        look = self.appearance.look(shot.pyramid, rough.match.box, 0.25)
        return look.upright if look.evidence >= TO_RESUME and overlaps(look.upright, find) > _AS_FOUND_AGAIN else find

    def _frame_as(self, box: Box, shot: Shot) -> None:
        self._was_cut_off, self._reframe_until_s = not shot.frame.shows_whole(grown(box, _AT_THE_EDGE)), -math.inf
        self._held_since_s = shot.frame.age_s  # with no break, and no doubt
        self._first_imprint = Imprint(shot.pyramid, OrientedBox.of(box))
        self._last_as_at_first = Motion(OrientedBox.of(box), shot.frame)
        self._look_alikes: LookAlikes = LookAlikes(self.appearance, shot, box)
        self._trail = Trail(shot, box)
        self._best_evidence = 0.0  # of its latest looks
        self._imprint: Imprint | None = None  # of the last look, if that was sure

    def _needed_to_return(self, look: Look, frame: Frame) -> float:
        """Less where it was last seen, since the place speaks for it."""
        return float(np.interp(_apart(look.match.box, self._last_place(frame)), _IN_ITS_PLACE, (TO_RESUME, TO_RETURN)))

    def _reach(self, frame: Frame) -> float:
        """How many sides it may have gone since it was last seen."""
        if self._has_left or frame.cuts != self._seen.cuts or self.state is TrackState.LOST:
            return math.inf
        # A camera that moves may be keeping up with it.
        panned = math.dist(self._last_place(frame)[:2], centre(self._seen_box)) / self.motion.box.side
        return self.motion.reach(self.hidden_for(frame)) + panned

    def _is_back(self, look: Look, shot: Shot) -> bool:
        """It is known by its looks, or else by being the only thing within reach that has its colours."""
        around = self._look_alikes
        if look.evidence < self._needed_to_return(look, shot.frame):
            return False
        if self.appearance.recognises(look.descriptor, look.upright, shot.pyramid) and around.are_unlike(look):
            return True
        return self._reach(shot.frame) < math.inf and around.single_out(look)

    def _is_under_a_twin(self, shot: Shot, expected: OrientedBox) -> bool:
        places = expected, self.look or self._last_place(shot.frame)
        return self._look_alikes.twin_covers([one.upright for one in places], shot)

    def _is_taken_over(self, look: Look, shot: Shot) -> bool:
        """Colours cannot overrule a look that is as sure as ever, since a shadow gives the object those of the wall."""
        if self._trail.is_background(shot, look.upright):
            return True
        return not self._is_as_sure(look) and self._look_alikes.have_taken_over(look, shot.frame)

    def _is_as_sure(self, look: Look) -> bool:
        return self.is_seen and look.evidence >= max(SURE, _DIP * self._best_evidence)

    def _last_place(self, frame: Frame) -> OrientedBox:
        x, y = centre(Box(*frame.propagated(self._seen_box, self._seen, self.motion.depth)[0].tolist()))
        return self.motion.box._replace(x=x, y=y)

    def _accept(self, look: Look, shot: Shot, unchanged: OrientedBox | None = None) -> None:
        # The follower is quicker to see a change of size, but on a still object its bias would add up.
        steady = unchanged if unchanged and self._imprint and self._imprint.has_size_of(unchanged) else None
        box = self._as_at_first(shot, look.match.box) or steady or look.match.box
        largest = 2 * max(shot.frame.width, shot.frame.height)
        width, height = (min(max(side, _LEAST_SIDE), largest) for side in (box.width, box.height))
        box, self.look = box._replace(width=width, height=height), look
        if look.evidence < SURE or not steady:
            self._imprint = Imprint(shot.pyramid, box) if look.evidence >= SURE else None
        self._best_evidence = max(look.evidence, _FADE * self._best_evidence)
        if shot.frame.age_s - self._first_s < _YOUNG_S and look.evidence < _AS_FOUND:
            self.belief.proven = False  # this may not be what was checked
        if not self.is_seen or look.evidence < TO_RESUME:
            self._held_since_s = shot.frame.age_s
        if self.is_seen:
            self.motion.observe(box, shot.frame, ramp(look.evidence, TO_RESUME, 0.8))
        else:
            self.motion.jump_to(box, shot.frame)
        if look.evidence >= TO_RETURN:
            self._look_alikes.note_clear_view(shot, box.upright)
            self._trail.note(shot, box.upright)
        self._see(shot)

    def _see(self, shot: Shot) -> None:
        self.state, self._seen_before, self._seen, self._stays = TrackState.TRACKING, self._seen, shot.frame, False
        self._seen_box, self._has_left = self.box, False
        if self._was_cut_off and shot.frame.shows_whole(grown(self.box, _COME_IN)):
            self._was_cut_off, self._reframe_until_s = False, shot.frame.age_s + _REFRAME_S
        self.motion.depth = shot.camera.depth_within(self.box, shot.frame.width)

    def _hide(self, frame: Frame, lost_after_s: float, is_unsure: bool = False) -> None:
        self._imprint, in_view = None, contains(frame.view, *centre(self.box))
        if self.is_seen:
            self.reacquisition = Reacquisition()
            at_rest = abs(self.motion.steady) < _AT_REST * self.motion.box.side
            self._stays = at_rest and frame.is_posed_like(self._seen)
            self._has_left = not self._seen.shows_whole(self._seen_box)
        hidden_s = self.hidden_for(frame)
        if in_view and hidden_s >= COAST_S / 2:
            self._stays = False  # its place is in view, and it is not there
        if hidden_s > lost_after_s:
            self.state = TrackState.LOST
        elif is_unsure:
            self.state = TrackState.UNSURE
        else:
            self.state = TrackState.COASTING if hidden_s < COAST_S and not self.refuted else TrackState.SEARCHING


def _margin(box: OrientedBox, frame: Frame, axis: int) -> float:
    """From its centre to the nearer edge of the picture, along x (0) or y (1)."""
    return min(box[axis], (frame.width, frame.height)[axis] - box[axis])


def _apart(box: OrientedBox, expected: OrientedBox) -> float:
    """In sides."""
    return math.dist(box[:2], expected[:2]) / expected.side
