"""The following stage: frames, and the late results of the search and of grounding, in, tracks out."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, clipped, overlaps, same_object
from attention_nodes.core.images import Array, Pyramid, checked_image
from attention_nodes.core.limits import MOST_TRACKS, within_limit
from attention_nodes.core.messages import Followed, Picture, Sighting, Sightings
from attention_nodes.core.model import Describe, Profile, SearchRound
from attention_nodes.core.optics import CameraState
from attention_nodes.core.results import TrackState
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import UNKNOWN, Task, checked_box
from attention_nodes.following.association import crossing, is_plausible, owner_of, settle_disputes
from attention_nodes.following.ego_motion import EgoMotion
from attention_nodes.following.leads import Lead, Leads
from attention_nodes.following.look_schedule import LookSchedule
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.portraits import Portraits
from attention_nodes.following.recent_frames import RecentFrames
from attention_nodes.following.schedule import Schedule
from attention_nodes.following.showing import Showing
from attention_nodes.following.track import Track
from attention_nodes.following.vote import Expectations, PhraseVote, Vote

_ROUNDS_UNDER_WAY, _LOOKS_UNDER_WAY = 6, 3
_LEAST_SIDE = 8  # pixels, of a box to follow
_WELL_FRAMED = 0.5  # the overlap of a track's box with grounding's
_REACQUIRE_S = 0.09  # between tries, while other objects are held


_UnderWay = tuple[Shot, dict[int, OrientedBox]]  # a frame that is being worked on, and the tracks' boxes in it


class Following:
    """For one thread at a time. `task` may be replaced at any moment."""

    def __init__(self, profile: Profile, settings: Settings, first_epoch: int = 0) -> None:
        self._describe, self._lost_after_s = profile.describe, settings.lost_after
        self.task, self._searched_task_id = Task(), 0
        self._ego_motion, self._ids = EgoMotion(first_epoch), itertools.count(first_epoch + 1)
        self._recent, self._recording = RecentFrames(), settings.record_megabytes > 0
        self._rounds: deque[_UnderWay] = deque(maxlen=_ROUNDS_UNDER_WAY)
        self._looks: deque[_UnderWay] = deque(maxlen=_LOOKS_UNDER_WAY)
        self._tracks: list[Track] = []
        self._portraits, self._expectations = Portraits(), Expectations(profile.matcher.repeat_doubt)
        self.showings: dict[int, Showing] = {}

    @property
    def can_follow(self) -> bool:
        return self._describe is not None

    @property
    def frame(self) -> Frame:
        return self.shot.frame

    @property
    def shot(self) -> Shot:
        """The latest."""
        return self._recent.latest[-1]

    def step(self, image: Array, stamp_ns: int, frame_id: str, camera: CameraState) -> None:
        pyramid = Pyramid(checked_image(image).copy())  # the caller may fill the same array with the next frame
        shot = Shot(frame := self._ego_motion.advance(pyramid, stamp_ns, frame_id, camera), pyramid, camera)
        if not frame.number:
            self._rounds.clear()
            self._looks.clear()
            self._tracks, self._leads, self._schedule = [], Leads(self._ids), Schedule(self._ego_motion)
            self._look_schedule, self._task_id = LookSchedule(self._ego_motion, self._recording), -1
        self._recent.add(shot, keep_earlier=bool(self._looks))
        self._unreported: set[int] = set()
        self._drop_unwanted(frame)
        crossers = crossing(self._tracks, frame)
        for track in self._tracks:
            track.follow(shot, self._lost_after_s, track in crossers)
        settle_disputes(self._tracks, frame, self._lost_after_s)

    def reacquire(self) -> None:
        """One try for one of the objects that have gone, anywhere in the latest frame. Live, it gets spare time."""
        shot = self.shot
        frame, seen = shot.frame, [one for one in self._tracks if one.is_seen]
        missing = [one for one in self._tracks if one.is_sought(frame)]
        track = min(missing, key=lambda one: one.sought_s, default=None)
        if track and (not seen or frame.age_s - max(one.sought_s for one in missing) >= _REACQUIRE_S):
            was_lost = track.state is TrackState.LOST
            track.reacquire(shot, [one.box for one in seen if one.label == track.label])
            if was_lost and track.is_seen:  # its listeners have been told that its id has ended
                track.id = next(self._ids)

    def learn(self) -> None:
        """From the latest frame. It is apart from `step`, so that the frame's result need not wait for it."""
        shot = self.shot
        for track in self._tracks:
            track.learn(shot)
            if track.id in self.showings:
                self.showings[track.id].consider(shot, track)

    def search_round(self) -> SearchRound | None:
        """The latest frame, if it is time to search it."""
        frame, pyramid, camera = shot = self.shot
        seen, frame = [one for one in self._tracks if one.is_seen], replace(frame, search_round=self._schedule.rounds)
        found = tuple(dict.fromkeys(one.label for one in self.followed().tracks if one.state is TrackState.TRACKING))
        missing = [one for one in self.task.targets if not one.cue and one.name not in found]
        settled = (seen or missing) and all(one.words for one in missing)  # the search cannot find a phrase
        change = self._schedule.due(frame, [one.box for one in seen] if settled else None, self._leads.promising)
        if change is None:
            return None
        self._rounds.append((shot, {one.id: one.motion.box for one in seen}))
        taught = sorted((one for one in seen if one.label != UNKNOWN), key=lambda one: one.vote.checked_s)
        held = [one.revisit(frame) for one in taught]
        # One track's check in a round, in turns with the promising leads, or either could starve the other.
        turns = int(not self._leads.promising or frame.search_round % 4 < 2)
        held[turns:] = [replace(one, check_due=False) for one in held[turns:]]
        revisits = sorted([*held, *self._leads.revisits(frame)], key=lambda one: not one.check_due)
        return SearchRound(frame, pyramid, camera, tuple(revisits), found, change)

    def land(self, sightings: Sightings) -> None:
        """Takes in the result of a round, which may be frames old, and carries what it found to the present."""
        if not (search_round := _about(sightings, self._rounds)):
            return
        shot, boxes = search_round
        if not self.task.is_all_phrases:
            self._searched_task_id = sightings.task_id
        if self._describe:
            sightings = self._expectations.applied(sightings, [one.held(self.frame) for one in self._tracks])
        others = [one for one in sightings.sightings if not self._is_of_a_track(one, shot, boxes, sightings.threshold)]
        self._leads.update(replace(sightings, sightings=tuple(others)), self.task)
        if self._describe:
            for lead in self._leads.passed():
                self._leads.settle(lead, taken=self._hold(lead, shot, self._describe))
            for track in self._tracks:
                alike = [one for one in sightings.fixations if track.label in (one.best_label, UNKNOWN)]
                track.reacquisition.hints = [OrientedBox.of(one.box) for one in alike[:2] if not track.is_seen]

    def look_round(self) -> Picture | None:
        """The latest frame, if it is time for grounding to look at it."""
        shot, seen = self.shot, [one for one in self._tracks if one.is_seen]
        sought = {one.name for one in self.task.targets if one.words and not one.cue}
        if picture := self._look_schedule.due(shot, self.task, bool(sought - {one.label for one in seen})):
            self._looks.append((shot, {one.id: one.motion.box for one in seen}))
        return picture

    def land_look(self, sightings: Sightings) -> None:
        """Takes in grounding's result, as `land` does the search's."""
        if not (look := _about(sightings, self._looks)) or not self._describe:
            return
        (shot, boxes), task, threshold = look, self.task, sightings.threshold
        while self._looks.popleft() is not look:
            pass
        self._look_schedule.note_answer(sightings.task_id == task.id)
        if sightings.task_id != task.id:
            return
        if any(one.words and not one.cue for one in task.targets):
            self._searched_task_id = task.id
        for track in self._tracks:
            if (then := boxes.get(track.id)) and task.is_phrase(track.label):
                track.judge(verdict := _verdict(sightings, track.label, then.upright), shot, then, threshold)
                if verdict.score >= threshold and overlaps(verdict.box, then.upright)[0, 0] < _WELL_FRAMED:
                    track.restart(shot, verdict.box, max(track.vote.score, verdict.score))
                    self._catch_up(track, shot)
        wanted = [one for one in sightings.sightings if task.wants(one.label, one.box, shot.frame)]
        new = [one for one in wanted if not self._is_of_a_track(one, shot, boxes, threshold)]
        self._leads.propose([one for one in new if not one.checked], shot.frame)
        for one in new:
            if one.checked and one.score >= threshold and not one.rival and not self._is_a_taught_find(one, boxes):
                lead = Lead(next(self._ids), one.label, one.box, shot.frame.age_s, shot.frame.stamp_ns, score=one.score)
                self._hold(lead, shot, self._describe)

    def followed(self) -> Followed:
        frame = self.frame
        listed = (one for one in self._tracks if one.is_listed(frame, self._lost_after_s))
        held = [one.held(frame) for one in listed if one.id not in self._unreported] + self._leads.held(frame)
        wanted = [one for one in held if one.requested or self.task.target(one.label)]
        searched = bool(self._rounds) and self._rounds[-1][0].frame is frame
        return Followed(frame, self._searched_task_id, self._portraits.added(wanted, self.shot), searched)

    def follow_box(self, box: Any, earlier: tuple[Array, int] | None = None, gather: bool = False) -> int:
        """In the latest frame, or in an earlier image with its stamp. `gather` keeps views to teach from."""
        describe, box = self._require_follower(), checked_box(box)
        shot = self._shot_of(*earlier) if earlier else self.shot
        width, height = shot.frame.width, shot.frame.height
        if min((inside := clipped(box, width, height))[2:]) < _LEAST_SIDE:
            raise AttentionError(
                f"the box {tuple(box)} covers under {_LEAST_SIDE}x{_LEAST_SIDE} pixels of the {width}x{height} image; "
                "give (x, y, width, height) from the top-left corner"
            )
        within_limit(sum(one.requested for one in self._tracks) + 1, MOST_TRACKS, "followed objects")
        track = Track(next(self._ids), UNKNOWN, Vote(1.0, shot.frame.age_s), shot, inside, describe)
        track.requested = True
        if gather:
            self.showings[track.id] = Showing(describe, shot, inside)
        self._catch_up(track, shot)
        self._tracks.append(track)
        return track.id

    def follow_track(self, track_id: int) -> bool:
        """It then outlasts the task. Returns False if there is no such track any more."""
        self._require_follower()
        if track := next(
            (one for one in self._tracks if one.id == track_id and one.state is not TrackState.LOST), None
        ):
            track.requested = True
        return bool(track)

    def shot_at(self, stamp_ns: int) -> Shot | None:
        """One of the latest frames."""
        return next((one for one in reversed(self._recent.latest) if one.frame.stamp_ns == stamp_ns), None)

    def release(self, track_id: int) -> None:
        self.showings.pop(track_id, None)
        for track in self._tracks:
            track.requested &= track.id != track_id

    def _require_follower(self) -> Describe:
        if self._describe is None:
            raise AttentionError("the paper's model does not follow; use the profile deep or lite")
        if not self._recent.latest:
            raise AttentionError("there has been no frame to follow anything in; start the stream", Code.NO_CAMERA)
        return self._describe

    def _shot_of(self, image: Array, stamp_ns: int) -> Shot:
        if known := self.shot_at(stamp_ns):
            return known
        oldest, pyramid = self._recent.latest[0].frame, Pyramid(checked_image(image))
        age_s = oldest.age_s + min(stamp_ns - oldest.stamp_ns, -1) / 1e9
        frame = replace(oldest, stamp_ns=stamp_ns, number=-1, age_s=age_s, width=pyramid.width, height=pyramid.height)
        return Shot(frame, pyramid, CameraState())

    def _hurry(self, frame: Frame) -> None:
        if not self.task.is_all_phrases:
            self._schedule.hurry(frame)

    def _drop_unwanted(self, frame: Frame) -> None:
        task = self.task
        if task.id != self._task_id:
            self._task_id = task.id
            self._hurry(frame)
        trusted = (one for one in self._tracks if task.is_phrase(one.label) and not one.refuted)
        keepers = {one.label: one for one in sorted(trusted, key=lambda one: -one.hidden_for(frame))}
        for track in self._tracks:
            track.outlasts_loss = keepers.get(track.label) is track
        self._tracks = [
            one
            for one in self._tracks
            if (one.requested or task.wants(one.label, one.box, frame) or (not one.is_seen and task.target(one.label)))
            and (one.requested or task.admits(one.label, one.which.instance))
            and (one.outlasts_loss or one.is_listed(frame, self._lost_after_s))
        ]
        for track in self._tracks:
            if (target := task.target(track.label)) and target.corrections > track.vote.corrections:
                track.vote.refuted = True

    def _is_of_a_track(self, sighting: Sighting, shot: Shot, boxes: dict[int, OrientedBox], threshold: float) -> bool:
        for track in self._tracks:
            then = boxes.get(track.id)
            if then and track.id == sighting.track_id:
                if sighting.checked:
                    track.judge(sighting, shot, then, threshold)
                return sighting.label == track.label
        # A track that began after this round did has no box in it.
        seen = (one for one in self._tracks if one.label == sighting.label and (one.is_seen or one.id in boxes))
        return any(
            same_object(boxes.get(one.id, one.motion.box).upright, sighting.box) for one in seen if not one.refuted
        )

    def _is_a_taught_find(self, sighting: Sighting, boxes: dict[int, OrientedBox]) -> bool:
        """One thing answers a keyword once, and rather by its taught name."""
        return any(
            one.id in boxes
            and self.task.stands_for(one.label, sighting.label)
            and same_object(boxes[one.id].upright, sighting.box)
            for one in self._tracks
        )

    def _hold(self, lead: Lead, shot: Shot, describe: Describe) -> bool:
        """Returns whether the lead is dealt with."""
        if track := owner_of(lead, shot, self._tracks):
            track.restart(shot, lead.box, lead.score)
            self._catch_up(track, shot)
            settle_disputes(self._tracks, self.frame, self._lost_after_s)
        elif is_plausible(lead, shot, self._tracks) and self._make_room(shot.frame):
            vote = (PhraseVote if self.task.is_phrase(lead.label) else Vote)(lead.score, shot.frame.age_s)
            self._catch_up(track := Track(lead.id, lead.label, vote, shot, lead.box, describe), shot)
            # Two rounds that were under way at once may both have found it.
            if not any(
                one.is_seen and one.label == lead.label and same_object(one.box, track.box) for one in self._tracks
            ):
                self._tracks.append(track)
                self._hurry(shot.frame)
            if lead.sightings < 2 and shot is self.shot:  # a later frame has to show it again
                self._unreported.add(track.id)
        else:
            return False
        track.which.count(lead.instance)
        track.vote.corrections = target.corrections if (target := self.task.target(lead.label)) else 0
        return True

    def _make_room(self, frame: Frame) -> bool:
        spare = [one for one in self._tracks if not one.is_seen and not one.requested]
        if len(self._tracks) >= MOST_TRACKS and spare:
            self._tracks.remove(max(spare, key=lambda one: one.hidden_for(frame)))
        return len(self._tracks) < MOST_TRACKS

    def _catch_up(self, track: Track, start: Shot) -> None:
        for shot in self._recent.steps_from(start):
            track.follow(shot, self._lost_after_s)


def _about(sightings: Sightings, under_way: Iterable[_UnderWay]) -> _UnderWay | None:
    key = sightings.frame.epoch, sightings.frame.number
    return next((one for one in under_way if (one[0].frame.epoch, one[0].frame.number) == key), None)


def _verdict(look: Sightings, label: str, box: Box) -> Sighting:
    """What a look says of a box: nothing found there scores 0."""
    there = (one for one in look.sightings if one.label == label and overlaps(one.box, box)[0, 0] > 0.25)
    return max(there, key=lambda one: (one.score, one.rival), default=Sighting(label, box, 0.0, 0.0, 0, True))
