"""One held object. Its state is decided here and nowhere else."""

from __future__ import annotations

import math
from collections.abc import Sequence

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, centre, contains, grown, same_object
from attention_nodes.core.images import THUMBNAIL_CONTEXT, Array, Pyramid
from attention_nodes.core.messages import Candidate, Held, Observation
from attention_nodes.core.model import Describe
from attention_nodes.core.results import TrackState
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN
from attention_nodes.following.appearance import TO_KEEP, TO_RESUME, TO_RETURN, Appearance, Look
from attention_nodes.following.belief import STRONG, Belief, InstanceVote
from attention_nodes.following.follower import ramp
from attention_nodes.following.look_alikes import LookAlikes
from attention_nodes.following.motion import Motion
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.reacquisition import Reacquisition

COAST_S = 1.0
LISTED_LOST_S = 2.0  # so that a slow listener hears of the loss
_COASTING_MOTION_S = 0.7  # of which it moves on for so long
_YOUNG_S = 0.15
_NEW_ANCHOR = 0.8  # correlation with the other anchors
_FAMILIAR = (0.85, 0.95)  # correlation with a confirmed view, over which a bad check comes to count in full
_AS_CORRECTED = 0.75  # correlation of one of its views with a correction
_FRESH_S = 0.3  # after which taking it up again needs the full evidence
_AS_FOUND = 0.6  # evidence
_SOUGHT_AFTER_S, _LOST_SOUGHT_EVERY_S = 0.05, 0.2
_SUSPECT = 0.3  # a jump, in sides, that may be onto a look-alike
_NEAR_ITS_EXIT, _WAY_ROUND = 1.5, 4.0  # in its lengths; and as a multiple of the way across
_AT_THE_EDGE, _COME_IN, _REFRAME_S = 1.2, 1.6, 2.0  # times its box; and how long the search then looks for all of it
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
        self.reacquisition, self._look_alikes = Reacquisition(), LookAlikes(shot, box)
        self.look: Look | None = None  # in the latest frame, if it was seen there
        self._first_s = self.sought_s = shot.frame.age_s
        self._stays = False  # it left the view at rest, and is to be looked for only where it was
        self._crossing_since: float | None = None
        self._frame_as(box, shot.frame)
        self._seen = self._seen_before = shot.frame
        self._see(shot)

    @property
    def box(self) -> Box:
        return self.motion.box.upright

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

    def follow(self, shot: Shot, lost_after_s: float, crossing: bool = False) -> None:
        """`crossing` says that another track passes over this one, so that only their motion tells them apart."""
        frame, motion, last, self.look = shot.frame, self.motion, self.look, None
        self._crossing_since = (self._crossing_since or frame.age_s) if crossing else None
        crossing = crossing and frame.age_s - (self._crossing_since or 0) < COAST_S
        moving = self.hidden_for(frame) < _COASTING_MOTION_S or self.is_seen
        expected = motion.expected(frame, crossing or not self.is_seen) if moving else motion.unmoved(frame)
        near = self.state in (TrackState.TRACKING, TrackState.COASTING) and not self.refuted
        look = self._look_near(shot, expected, crossing, last) if near else None
        self._look_alikes.carry(shot)
        if look and _jump(look, expected) > _SUSPECT and look.evidence >= TO_KEEP and self._is_another(look, shot):
            look = self.appearance.look(shot.pyramid, expected, 0.25)
        jump = _jump(look, expected) if look else 0.0
        doubt = max(ramp(jump, 0.2, 0.6), ramp(self.hidden_for(frame), 0.0, _FRESH_S) * (not self.is_seen))
        if look and look.evidence >= TO_KEEP + doubt * (TO_RESUME - TO_KEEP):
            self.look = look
        if self.look is None:
            motion.coast_to(expected, frame)
            self._hide(frame, lost_after_s)
        elif crossing:
            motion.coast_to(expected, frame)
            self._see(shot)
        else:
            self._accept(self.look, shot)

    def learn(self, shot: Shot) -> None:
        if self.look and self._crossing_since is None:
            self.appearance.learn(shot.pyramid, self.look, shot.frame.age_s)

    def is_sought(self, frame: Frame) -> bool:
        if self.state is TrackState.LOST:
            return self.outlasts_loss and frame.age_s - self.sought_s >= _LOST_SOUGHT_EVERY_S
        hidden = self.state in (TrackState.COASTING, TrackState.SEARCHING) and self.hidden_for(frame) >= _SOUGHT_AFTER_S
        return hidden and not self.refuted and self._crossing_since is None

    def reacquire(self, shot: Shot, taken: Sequence[Box]) -> None:
        """Not in the boxes of other tracks. One that no check was sure of is looked for only where it was."""
        self.sought_s, box = shot.frame.age_s, self.motion.box
        near = self.state is TrackState.SEARCHING and same_object(box.upright, shot.frame.view)
        looks = [self.appearance.look(shot.pyramid, box)] if near else []
        if self.state is TrackState.LOST or (self.may_be_anywhere and (self.belief.proven or self.requested)):
            looks += self.reacquisition.look(shot.pyramid, self.appearance, box)
        free = [one for one in looks if not any(same_object(one.match.box.upright, box) for box in taken)]
        free = [one for one in free if self.can_be_at(one.match.box.upright, shot.frame)]
        alike = [one for one in free if one.descriptor is not None and self.appearance.views.recognise(one.descriptor)]
        best = max(alike, key=lambda one: one.evidence, default=None)
        if best and best.evidence >= TO_RETURN and not self._is_another(best, shot):
            self.motion.stop()
            self.appearance.take_up(best)
            self._accept(best, shot)

    @property
    def may_be_anywhere(self) -> bool:
        return self.state in (TrackState.COASTING, TrackState.SEARCHING) and not self._stays

    def can_be_at(self, box: Box, frame: Frame) -> bool:
        """What has gone out over one edge cannot cross the picture unseen. It would have to go round."""
        if not self._has_left or frame.cuts != self._seen.cuts or self.state is TrackState.LOST:
            return True
        way = math.dist(centre(box), self._last_place(frame)[:2])
        reach = max(_NEAR_ITS_EXIT * max(self._seen_box[2:]), min(frame.width, frame.height) / 2)
        return way < reach or self.hidden_for(frame) * math.hypot(*self.motion.steady) > _WAY_ROUND * way

    @property
    def claim(self) -> tuple[bool, float]:
        unbroken = self._seen.number - self._seen_before.number == 1
        return unbroken, self.look.evidence if self.look else 0.0

    def give_way(self, frame: Frame, lost_after_s: float) -> None:
        """What it has just seen is another track's object."""
        self._seen, self.look = self._seen_before, None
        self._hide(frame, lost_after_s)

    def restart(self, shot: Shot, box: Box, log_odds: float) -> None:
        """At a source's find, in that find's frame."""
        self.motion.stop()
        self.motion.jump_to(OrientedBox.of(box), shot.frame)
        self.look = None
        self._frame_as(box, shot.frame)
        self.appearance.restart(shot.pyramid, self.motion.box)
        old, self.belief, self.corrected = self.belief, Belief(self.belief.source, log_odds, shot.frame.age_s), False
        self.belief.proven |= old.proven and not old.refuted
        self._see(shot)

    def judge(self, check: Observation, shot: Shot, then: OrientedBox, threshold: float) -> None:
        """`then` is where it was in the checked frame. A bad check says little against a side that was never taught."""
        views, belief = self.appearance.views, self.belief
        familiarity = views.familiarity(descriptor := views.descriptor(shot.pyramid, then))
        visibility = max(ramp(familiarity, *_FAMILIAR), 0.5 * (belief.source.sees_all or not belief.proven))
        if then.in_view(shot.pyramid, 1, 8).mean() <= 0.9:  # it is cut off
            visibility = 0.25 * belief.source.sees_all
        belief.count(check, visibility, threshold, shot.frame.age_s)
        self.which.count(check.instance)
        if check.score >= STRONG and familiarity < _NEW_ANCHOR:
            views.anchor(descriptor)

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
        return Candidate(x, y, box, 0.5, self.label, self.id, belief.score, is_due, depth, instance)

    def held(self, frame: Frame) -> Held:
        velocity, age, source = tuple(self.motion.in_image.tolist()), frame.age_s - self._first_s, self.belief.source
        own = self.id, self.label, self.state, self.box, self.belief.score, velocity, age, self._seen.stamp_ns
        return Held(*own, self.motion.depth, self.requested, self.which.instance, self.corrected, None, source)

    def _look_near(self, shot: Shot, expected: OrientedBox, crossing: bool, last: Look | None) -> Look | None:
        frame, pyramid, appearance = shot.frame, shot.pyramid, self.appearance
        if not same_object(expected.upright, frame.view):
            if not self.is_seen or self.motion.frame.is_posed_like(frame):
                return None
            expected = self.motion.box  # the picture's motion was misjudged
        look = appearance.look(pyramid, expected, 0.25 if crossing else 1.0, last)
        if look.evidence < TO_RETURN and not crossing:
            # It has stopped or bounced, or is further on than the window shows well.
            others = [look.match.box, self.motion.box] if self.is_seen else [self._last_place(frame)]
            far = [box for box in others if math.dist(box[:2], expected[:2]) > 0.35 * expected.side]
            look = max([look, *(appearance.look(pyramid, box) for box in far)], key=lambda one: one.evidence)
        return look

    def is_badly_framed(self, frame: Frame) -> bool:
        """It was found cut off by the picture's edge and has since come further in, so its box is only a part of it."""
        return frame.age_s < self._reframe_until_s and self.belief.source is Source.SEARCH and self.label != UNKNOWN

    def _frame_as(self, box: Box, frame: Frame) -> None:
        self._was_cut_off, self._reframe_until_s = not frame.shows_whole(grown(box, _AT_THE_EDGE)), -math.inf

    def _is_another(self, look: Look, shot: Shot) -> bool:
        return self._look_alikes.include(look.match.box, shot, self.appearance)

    def _last_place(self, frame: Frame) -> OrientedBox:
        x, y = centre(Box(*frame.propagated(self._seen_box, self._seen, self.motion.depth)[0].tolist()))
        return self.motion.box._replace(x=x, y=y)

    def _accept(self, look: Look, shot: Shot) -> None:
        box, largest = look.match.box, 2 * max(shot.frame.width, shot.frame.height)
        width, height = (min(max(side, _LEAST_SIDE), largest) for side in (box.width, box.height))
        box, self.look = box._replace(width=width, height=height), look
        if shot.frame.age_s - self._first_s < _YOUNG_S and look.evidence < _AS_FOUND:
            self.belief.proven = False  # this may not be what was checked
        if self.is_seen:
            self.motion.observe(box, shot.frame, ramp(look.evidence, TO_RESUME, 0.8))
        else:
            self.motion.jump_to(box, shot.frame)
        if look.evidence >= TO_RETURN:
            self._look_alikes.note_clear_view(shot, box.upright)
        self._see(shot)

    def _see(self, shot: Shot) -> None:
        self.state, self._seen_before, self._seen, self._stays = TrackState.TRACKING, self._seen, shot.frame, False
        self._seen_box, self._has_left = self.box, False
        if self._was_cut_off and shot.frame.shows_whole(grown(self.box, _COME_IN)):
            self._was_cut_off, self._reframe_until_s = False, shot.frame.age_s + _REFRAME_S
        self.motion.depth = shot.camera.depth_within(self.box, shot.frame.width)

    def _hide(self, frame: Frame, lost_after_s: float) -> None:
        in_view = contains(frame.view, *centre(self.box))
        if self.is_seen:
            at_rest = math.hypot(*self.motion.steady) < _AT_REST * self.motion.box.side
            self._stays = at_rest and frame.is_posed_like(self._seen)
            self._has_left = not self._seen.shows_whole(self._seen_box)
        hidden_s = self.hidden_for(frame)
        if in_view and hidden_s >= COAST_S / 2:
            self._stays = False  # its place is in view, and it is not there
        if hidden_s > lost_after_s:
            self.state = TrackState.LOST
        else:
            self.state = TrackState.COASTING if hidden_s < COAST_S and not self.refuted else TrackState.SEARCHING


def _jump(look: Look, expected: OrientedBox) -> float:
    """In sides."""
    return math.dist(look.match.box[:2], expected[:2]) / expected.side
