"""The following stage: frames and the sources' late observations in, tracks out."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import NO_BOX, clipped, overlaps, same_object, shares_inside
from attention_nodes.core.images import Array, Pyramid, checked_image, decoded_jpeg, frame_jpeg
from attention_nodes.core.labels import is_about
from attention_nodes.core.limits import MOST_TRACKS, within_limit
from attention_nodes.core.messages import Correction, Followed, Held, Observation, Observations, Picture, Verdict
from attention_nodes.core.model import Describe, LookRequest, Profile
from attention_nodes.core.optics import CameraState
from attention_nodes.core.portraits import portrayed
from attention_nodes.core.results import TrackState
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import UNKNOWN, Task, checked_box
from attention_nodes.following.association import (
    crossing,
    is_on,
    is_plausible,
    make_room,
    merge_twins,
    owner_of,
    settle_disputes,
)
from attention_nodes.following.belief import Belief, Expectations
from attention_nodes.following.consent import Consent
from attention_nodes.following.crowd import Crowd
from attention_nodes.following.ego_motion import EgoMotion
from attention_nodes.following.leads import Lead, Leads
from attention_nodes.following.light_track import LightTrack
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.recent_frames import RecentFrames
from attention_nodes.following.rig import Rig
from attention_nodes.following.schedule import Need, Schedule, UnderWay
from attention_nodes.following.showing import Showing
from attention_nodes.following.tracklet import Tracklet

_LEAST_SIDE = 8  # pixels, of a box to follow
_ON_THE_TRACK = 0.25  # the overlap of a source's box with a track's
_IN_THE_ZOOM = 0.9  # of a box
_LOOK_S = 0.1  # between looks at an object that has not changed. Several such take turns.
_REACQUIRE_S = 0.09  # between tries, while other objects are held; twice that while frames wait
_PORTRAIT_S, _OVERVIEW_S, _OVERVIEW_PIXELS = 0.5, 0.3, 160 * 120


class Following:
    """Of one camera. For one thread at a time, in the order of `FrameLoop`. `task` may be replaced at any moment."""

    def __init__(
        self, profile: Profile, settings: Settings, rig: Rig | None = None, camera: int = 0, has_detector: bool = False
    ) -> None:
        self._describe, self._lost_after_s = profile.describe, settings.lost_after
        self.task, self._answered_task_id = Task(), 0
        self._rig, self._has_detector = rig or Rig(), has_detector
        self._ego_motion, self._ids = EgoMotion(self._rig.epochs, camera), self._rig.handles
        self.crowd, self._detector_task_id = Crowd(self._ids, self._lost_after_s), 0
        self._recent, self._recording = RecentFrames(), settings.record_megabytes > 0
        self._tracks: list[Tracklet] = []
        self._schedules: dict[Source, Schedule] = {}
        self._expectations, self._consent = Expectations(), Consent()
        self._subject: object = None  # what the sources were last hurried for
        self.showings: dict[int, Showing] = {}

    @property
    def frame(self) -> Frame:
        return self.shot.frame

    @property
    def shot(self) -> Shot:
        """The latest."""
        return self._recent.latest[-1]

    @property
    def has_in_sight(self) -> bool:
        return any(one.is_seen and one.id not in self._unreported for one in self._all())

    def step(self, image: Array, stamp_ns: int, frame_id: str, camera: CameraState, hurried: bool = False) -> None:
        pyramid = Pyramid(checked_image(image).copy())  # the caller may fill the same array with the next frame
        shot = Shot(frame := self._ego_motion.advance(pyramid, stamp_ns, frame_id, camera), pyramid, camera)
        if not frame.number:
            self._tracks, self._leads, self._overview_s = [], Leads(self._ids), -math.inf
            self._schedules = {source: Schedule(source, self._ego_motion) for source in Source}
            self._portrayed_s: dict[int, float] = {}
            self._pictured_s: dict[int, float] = {}  # by handle: when a whole frame last showed it
            self._looked_s = 0.0
            self._subject, self.crowd = None, Crowd(self._ids, self._lost_after_s)
        self._cameras = self._rig.cameras_at_work(frame)
        if self._has_detector:
            self.crowd.step(shot)
        self._recent.add(shot, bool(self._schedules[Source.GROUNDING].under_way))
        self._unreported = self._consent.awaited([one.id for one in self._tracks], frame)
        self._drop_unwanted(frame)
        crossers = crossing(self._tracks, frame)
        longest = min((one for one in self._tracks if one.is_seen), key=lambda one: one.looked_s, default=None)
        if is_due := longest is not None and frame.age_s - max(longest.looked_s, self._looked_s) >= _LOOK_S - 1e-6:
            self._looked_s = frame.age_s
        for track in self._tracks:
            track.follow(shot, self._lost_after_s, track in crossers, is_due and track is longest)
        settle_disputes(self._tracks, frame, self._lost_after_s)
        self._reacquire(shot, hurried)

    def learn(self) -> None:
        """From the latest frame. It is apart from `step`, so that the frame's result need not wait for it."""
        shot = self.shot
        for track in self._tracks:
            track.learn(shot)
            if track.id in self.showings:
                self.showings[track.id].consider(shot, track)

    def request(self, source: Source) -> LookRequest | None:
        """The latest frame, if it is time for that source to look at it."""
        task, schedule, seen = self.task, self._schedules[source], [one for one in self._tracks if one.is_seen]
        # The search is left to find these afresh, as if they were missing.
        partial = {one.id for one in seen if one.is_badly_framed(self.frame)}
        seen = [one for one in seen if one.id not in partial]
        if source is Source.SEARCH and task.is_the_detectors:
            return None
        if source is Source.GROUNDING and not (self._recording or task.targets):
            return None
        held = self._held([one for one in seen if one.label != UNKNOWN])
        held = [one for one in held if one.state is TrackState.TRACKING]
        found = tuple(dict.fromkeys(one.label for one in held if task.admits(one.label, one.instance)))
        missing = [one for one in task.targets if not one.cue and one.name not in found]
        light = [one for one in self.crowd.tracks if one.is_seen]
        is_idle = source is Source.SEARCH and not (seen or light or missing)  # it then attends bottom-up
        shot = self.shot._replace(frame=(frame := replace(self.frame, search_round=schedule.looks)))
        now = UnderWay(
            shot, {one.id: one.motion.box for one in seen} | {one.id: OrientedBox.of(one.box) for one in light}
        )
        need = Need.MISSING if is_idle else self._need(source, {one.name for one in missing if one.source is source})
        if not (due := schedule.due(now, need, self._leads.promising, self._cameras)):
            return None
        named: list[Tracklet | LightTrack] = [one for one in seen if one.label != UNKNOWN]
        named += [one for one in light if task.wants(one.label, one.box, frame)]
        taught = {one.name for one in task.targets if one.taught}
        revisits = [one.revisit(frame, source) for one in sorted(named, key=lambda one: one.checked_s)]
        revisits.sort(key=lambda one: one.target not in taught)
        # One track's check in a round, in turns with the promising leads, or either could starve the other.
        is_their_turn = not self._leads.promising or frame.search_round % 4 < 2
        checked = next((one for one in revisits if one.check_due and one.target in taught and is_their_turn), None)
        revisits = [replace(one, check_due=one is checked) for one in revisits] + self._leads.revisits(frame, due[0])
        return LookRequest(shot, tuple(sorted(revisits, key=lambda one: not one.check_due)), found, *due)

    def land(self, batch: Observations) -> None:
        """Takes in a source's answer, which may be frames old, and carries what it found to the present."""
        source, task = batch.source, self.task
        if source is Source.DETECTOR:
            self._land_detector(batch)
            return
        if not self._schedules or not (look := self._schedules[source].answered(batch.frame)):
            return
        if source.sees_all and batch.task_id != task.id:  # its silence about this task's targets means nothing
            self._schedules[source].hurry(self.frame)
            return
        if task.needs(source):
            self._answered_task_id = batch.task_id
        if self._describe and not source.sees_all:  # otherwise it has compared its finds itself
            batch = self._expectations.applied(batch, [one.held(self.frame) for one in self._tracks])
        if batch.zoom != NO_BOX:
            self._schedules[source].owe_a_look()
        elif source is Source.GROUNDING:
            self._consent.hear(batch, {own: box.upright for own, box in look.boxes.items()})
        for track in (one for one in self._tracks if one.belief.source is source and one.id in look.boxes):
            if batch.zoom == NO_BOX or shares_inside(look.boxes[track.id].upright, batch.zoom) > _IN_THE_ZOOM:
                self._judge(track, batch, look)
        for light in self.crowd.tracks:
            for check in (one for one in batch.observations if one.track_id == light.id and one.checked):
                light.checked_s = look.shot.frame.age_s
                light.which.count(check.instance)
        new = (one for one in batch.observations if not self._is_held(one, look))
        self._leads.update(replace(batch, observations=tuple(new)), task)
        if self._describe:
            for lead in self._leads.passed():
                self._leads.settle(lead, taken=self._hold(lead, look.shot, self._describe))

    def correct(self, correction: Correction) -> None:
        """Ends the holds on what looks like it, and has the sources look again."""
        self._subject = None
        for track in self._tracks:
            if is_about(correction.name, track.label):
                track.correct(decoded_jpeg(correction.thumbnail_jpeg))

    def followed(self, searched: bool) -> Followed:
        """Once for each frame."""
        shot, frame, overview, jpeg = self.shot, self.frame, None, b""
        if frame.pose and shot.camera.depth is not None and frame.age_s - self._overview_s >= _OVERVIEW_S - 1e-6:
            overview, self._overview_s = Picture.of(shot, _OVERVIEW_PIXELS), frame.age_s
        if self._has_detector:
            self.crowd.settle(shot)
            merge_twins(self._tracks, self.crowd.tracks, self.showings)
        held = self._held(self._tracks)
        self._portrayed_s = {one.id: self._portrayed_s.get(one.id, -math.inf) for one in held}
        named = {n: one for n, one in enumerate(held) if one.state is TrackState.TRACKING and one.label != UNKNOWN}
        if any(frame.age_s - self._pictured_s.get(one.id, -math.inf) >= _PORTRAIT_S for one in named.values()):
            jpeg, self._pictured_s = frame_jpeg(shot.pyramid[0]), {one.id: frame.age_s for one in named.values()}
        for n, one in named.items():
            if frame.age_s - self._portrayed_s[one.id] >= _PORTRAIT_S:
                held[n] = replace(one, portrait=portrayed(one.box, frame, shot.pyramid[0], shot.camera))
                self._portrayed_s[one.id] = frame.age_s
        is_heard = self._detector_task_id == self.task.id and not self.crowd.is_silent(frame)
        unheard = self._has_detector and not is_heard
        return Followed(frame, self._answered_task_id, tuple(held), searched, overview, unheard, jpeg)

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
        track = Tracklet(
            next(self._ids), UNKNOWN, Belief(Source.SEARCH, math.inf, shot.frame.age_s), shot, inside, describe
        )
        track.requested = True
        if gather:
            self.showings[track.id] = Showing(describe, shot, inside)
        self._catch_up(track, shot)
        self._tracks.append(track)
        return track.id

    def holds(self, track_id: int) -> bool:
        """Leads count, so that a model which cannot follow them says so."""
        held = self._held(self._tracks) if self._schedules else ()
        return any(one.id == track_id and one.state is not TrackState.LOST for one in held)

    def follow_track(self, track_id: int) -> None:
        """One that it holds. It then outlasts the task."""
        if not (tracks := [one for one in self._all() if one.id == track_id]):
            self._require_follower()
        for track in tracks:
            track.requested = True

    def shot_at(self, stamp_ns: int) -> Shot | None:
        """One of the latest frames."""
        return next((one for one in reversed(self._recent.latest) if one.frame.stamp_ns == stamp_ns), None)

    def release(self, track_id: int) -> None:
        self.showings.pop(track_id, None)
        for track in self._all():
            track.requested &= track.id != track_id

    def _all(self) -> list[Tracklet | LightTrack]:
        return [*self._tracks, *self.crowd.tracks]

    def _need(self, source: Source, missing: set[str]) -> Need:
        own = [one for one in self._tracks if one.belief.source is source and one.label != UNKNOWN]
        if missing:
            sought = {one.label for one in own if one.may_be_anywhere and one.belief.proven and not one.refuted}
            return Need.HIDDEN if missing <= sought else Need.MISSING
        return Need.CHECK if any(one.is_seen and one.belief.is_due(self.frame.age_s) for one in own) else Need.NOTHING

    def _land_detector(self, batch: Observations) -> None:
        """It need not have been asked."""
        if batch.frame.epoch != self.frame.epoch:
            return
        self._schedules[Source.DETECTOR].under_way.clear()
        self.crowd.land(batch)
        self._detector_task_id = self.task.id
        if self.task.needs(Source.DETECTOR) or not self.task.keywords:
            self._answered_task_id = self.task.id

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

    def _held(self, tracks: list[Tracklet]) -> list[Held]:
        frame = self.frame
        listed = (one for one in tracks if one.is_listed(frame, self._lost_after_s))
        held = [one.held(frame) for one in listed if one.id not in self._unreported] + self._leads.held(frame)
        wanted = [one for one in held if one.requested or self.task.target(one.label)]
        return wanted + [one.held(frame) for one in self.crowd.tracks]  # the map hears of these whatever the task

    def _drop_unwanted(self, frame: Frame) -> None:
        task = self.task
        if (subject := (task.id, {(one.name, one.words) for one in task.targets if not one.cue})) != self._subject:
            self._subject = subject
            for source, schedule in self._schedules.items():
                if task.needs(source) or (source.sees_all and (task.targets or not frame.number)):
                    schedule.hurry(frame)
        # What a slow source has found is sought for as long as the task lasts, since the search cannot find it.
        trusted = (one for one in self._tracks if one.belief.source is not Source.SEARCH and not one.refuted)
        keepers = {one.label: one for one in sorted(trusted, key=lambda one: -one.hidden_for(frame))}
        for track in self._tracks:
            track.outlasts_loss = keepers.get(track.label) is track
        self._tracks = [one for one in self._tracks if one.requested or self._is_wanted(one, frame)]
        self._tracks = [one for one in self._tracks if one.outlasts_loss or one.is_listed(frame, self._lost_after_s)]

    def _is_wanted(self, track: Tracklet, frame: Frame) -> bool:
        """A phrase may since have become a taught name, which means something else."""
        target = self.task.target(track.label)
        is_there = not track.is_seen or self.task.wants(track.label, track.box, frame)
        return target is not None and target.source is track.belief.source and is_there

    def _reacquire(self, shot: Shot, hurried: bool) -> None:
        """One try for one of the objects that have gone, anywhere in the frame."""
        frame, seen = shot.frame, [one for one in self._tracks if one.is_seen]
        missing = [one for one in self._tracks if one.is_sought(frame)]
        if missing and frame.age_s - max(one.sought_s for one in missing) >= _REACQUIRE_S * max(
            2 * hurried, bool(seen)
        ):
            track = min(missing, key=lambda one: one.sought_s)
            was_lost = track.state is TrackState.LOST
            track.reacquire(shot, [one.box for one in seen if one.label == track.label])
            if was_lost and track.is_seen:  # its listeners have been told that its id has ended
                track.id = next(self._ids)

    def _judge(self, track: Tracklet, batch: Observations, look: UnderWay) -> None:
        shot, then, source = look.shot, look.boxes[track.id], track.belief.source
        own = [one for one in batch.observations if one.label == track.label and one.checked]
        if source.sees_all:
            there = [one for one in own if overlaps(one.box, then.upright)[0, 0] > _ON_THE_TRACK]
            miss = Observation(track.label, then.upright, source.least_log_odds)
            check = max(
                [*there, miss],
                key=lambda one: (one.score >= batch.threshold, one.verdict is Verdict.RULED_OUT, one.log_odds),
            )
        elif revisits := [one for one in own if one.track_id == track.id]:
            check = revisits[0]
        else:
            return
        track.judge(check, shot, then, batch.threshold, shot.frame.view if batch.zoom == NO_BOX else batch.zoom)
        if check.score >= batch.threshold and track.is_misframed(check, then):
            track.restart(shot, check.box, max(track.belief.log_odds, check.log_odds))
            look.boxes[track.id] = track.motion.box  # so that this find starts no second track
            self._catch_up(track, shot)

    def _is_held(self, seen: Observation, look: UnderWay) -> bool:
        """One thing answers a keyword once, and rather by its taught name."""
        for light in self.crowd.tracks:
            is_there = light.id in look.boxes and same_object(look.boxes[light.id].upright, seen.box)
            if light.label == seen.label and (is_there or light.id == seen.track_id):
                return True
        for track in self._tracks:
            if track.is_badly_framed(self.frame):
                continue
            is_its_name = track.label == seen.label or self.task.stands_for(track.label, seen.label)
            # A track that began after this look did has no box in it.
            box = look.boxes.get(track.id, track.motion.box if track.is_seen else None)
            is_there = box is not None and not track.refuted and is_on(track, box.upright, seen.box)
            if is_its_name and (is_there or (track.id == seen.track_id and track.id in look.boxes)):
                return True
        return False

    def _hold(self, lead: Lead, shot: Shot, describe: Describe) -> bool:
        """Returns whether the lead is dealt with."""
        assert lead.belief
        if track := owner_of(lead, shot, self._tracks):
            track.restart(shot, lead.box, lead.belief.log_odds)
            self._catch_up(track, shot)
            settle_disputes(self._tracks, self.frame, self._lost_after_s)
        elif is_plausible(lead, shot, self._tracks) and make_room(self._tracks, MOST_TRACKS, shot.frame):
            belief = Belief(lead.belief.source, lead.belief.log_odds, shot.frame.age_s)
            self._catch_up(track := Tracklet(lead.id, lead.label, belief, shot, lead.box, describe), shot)
            # Two looks that were under way at once may both have found it.
            twins = (one for one in self._tracks if one.is_seen and one.label == lead.label)
            if not any(is_on(one, one.box, track.box) for one in twins):
                self._tracks.append(track)
                if self.task.needs(Source.SEARCH):
                    self._schedules[Source.SEARCH].hurry(shot.frame)
            if must_wait := self._consent.ask(track.id, track.label, track.box, self.frame):
                self._schedules[Source.GROUNDING].hurry(self.frame)
            if must_wait or (lead.sightings < 2 and shot.frame.key == self.frame.key):  # a later frame must show it
                self._unreported.add(track.id)
        else:
            return False
        track.which.count(lead.instance)
        return True

    def _catch_up(self, track: Tracklet, start: Shot) -> None:
        for shot in self._recent.steps_from(start):
            track.follow(shot, self._lost_after_s)
            track.learn(shot)
