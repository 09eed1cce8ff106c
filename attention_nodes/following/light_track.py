"""One thing that a detector keeps confirming. It has no filter of its own, only a motion and its colours."""

from __future__ import annotations

import math

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, centre, contains
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Held, Observation
from attention_nodes.core.results import TrackState
from attention_nodes.core.sources import Source
from attention_nodes.following.belief import RECHECK_S, Belief, InstanceVote
from attention_nodes.following.tracklet import COAST_S, LISTED_LOST_S

# Chosen on the crowds, played backwards and from other frames than those that are scored (docs/benchmarks.md).
BOX_ERROR = 0.15  # of a detector's box, in its sides
_WANDER, _CARRIED_WANDER = 0.5, 0.05  # sides a second: unseen, and under optical flow
_LARGEST_ERROR = 1.5  # sides; or a thing that left on one side would be taken for its twin that enters on the other
_VELOCITY_S = 0.5  # time constant
_PLACE_GAIN, _SIZE_GAIN, _COLOUR_GAIN = 0.6, 0.3, 0.08  # of a detection, where the track is sure of itself
_ESTABLISHED, _HOLD_S = 3, 0.3  # detections, after which it is still reported for so long through misses


class LightTrack:
    def __init__(self, handle: int, seen: Observation, bands: Array, frame: Frame) -> None:
        self.id, self.label, self.state = handle, seen.label, TrackState.TRACKING
        self.bands = self.last_bands = bands  # its usual colours, and those of its last detection
        self.belief, self.which = Belief(Source.DETECTOR, seen.log_odds, frame.age_s), InstanceVote()
        self.requested, self.depth = False, 0.0
        self.place, self.velocity, self.in_image = np.array(seen.box), np.zeros(2), np.zeros(2)  # pixels, and a second
        self.error = BOX_ERROR  # how far off the next detection is expected to be, in sides
        self.detections, self.misses = 1, 0  # the misses are in a row
        self.compared_s, self.checked_s = frame.age_s, -math.inf  # with its colours; and by a check of its instance
        self._first_s, self._seen, self._steps, self._clear_views = frame.age_s, frame, 0, 0

    @property
    def box(self) -> Box:
        return Box(*self.place.tolist())

    @property
    def is_seen(self) -> bool:
        return self.state is TrackState.TRACKING

    def hidden_for(self, frame: Frame) -> float:
        return frame.age_s - self._seen.age_s

    def is_listed(self, frame: Frame, lost_after_s: float) -> bool:
        is_kept_s = lost_after_s if self.detections > 1 else COAST_S
        return self.state is not TrackState.LOST or self.hidden_for(frame) < is_kept_s + LISTED_LOST_S

    def move(self, unmoved: Array, shift: Array | None, seconds: float, frame: Frame) -> None:
        """`unmoved` is its box after the camera's motion alone, and `shift` what optical flow says of both."""
        before = self.place[:2] + self.place[2:] / 2
        if shift is None:
            own = self.velocity * seconds * (self.hidden_for(frame) < 2 * COAST_S)
        else:
            own, self._steps = before + shift - unmoved[:2] - unmoved[2:] / 2, self._steps + 1
            share = max(1 - math.exp(-seconds / _VELOCITY_S), 1 / self._steps)
            self.velocity = self.velocity + share * (own / seconds - self.velocity)
        self.place = np.array([*(unmoved[:2] + own), *unmoved[2:]])
        self.in_image = self.velocity + (unmoved[:2] + unmoved[2:] / 2 - before) / seconds
        self.error = min(self.error + seconds * (_WANDER if shift is None else _CARRIED_WANDER), _LARGEST_ERROR)

    def confirm(
        self, seen: Observation, then: Array, bands: Array, is_clear: bool, frame: Frame, threshold: float
    ) -> Array:
        """Returns its box in that frame, where it was taken to be at `then`."""
        doubt, self.detections, self.misses = self.error / BOX_ERROR, self.detections + 1, 0
        middle = then[:2] + then[2:] / 2
        step = (1 - (1 - _PLACE_GAIN) / doubt**2) * (centre(seen.box) - middle)
        size = then[2:] * (seen.box[2:] / then[2:]) ** max(1 - (1 - _SIZE_GAIN) / doubt, 1 / self.detections)
        self.velocity = self.velocity + step / max(frame.age_s - self.belief.checked_s, _VELOCITY_S) / 2
        self.last_bands = bands
        if is_clear:  # of others, whose colours it must not learn
            self._clear_views += 1
            self.bands = self.bands + max(_COLOUR_GAIN, 1 / self._clear_views) * (bands - self.bands)
        self.belief.count(seen, 1.0, threshold, frame.age_s)
        self._steps *= self.is_seen
        self.error, self.compared_s, self.state = BOX_ERROR, frame.age_s, TrackState.TRACKING
        return np.array([*(middle + step - size / 2), *size])

    def miss(self, frame: Frame) -> None:
        """The detector has looked at that frame, and has not reported it."""
        self.misses += 1
        if self.detections == 1 and self.misses > 1 and not self.requested:  # most such boxes are the detector's slips
            self.state = TrackState.LOST
        elif self.detections < _ESTABLISHED or frame.age_s - self.belief.checked_s >= _HOLD_S:
            self.hide()

    def hide(self) -> None:
        self.state = TrackState.COASTING if self.is_seen else self.state

    def settle(self, frame: Frame, lost_after_s: float) -> None:
        """Decides its state in the latest frame."""
        is_overdue = self.misses and frame.age_s - self.belief.checked_s >= _HOLD_S
        if is_overdue or not contains(frame.view, *centre(self.box)):
            self.hide()
        if self.is_seen:
            self._seen = frame
        elif (hidden_s := self.hidden_for(frame)) > lost_after_s:
            self.state = TrackState.LOST
        elif hidden_s >= COAST_S and self.state is TrackState.COASTING:
            self.state = TrackState.SEARCHING

    def revisit(self, frame: Frame, source: Source) -> Candidate:
        """For the search to say which instance it is."""
        box, is_due = self.box, source is Source.SEARCH and frame.age_s - self.checked_s >= RECHECK_S
        (x, y), instance = centre(box), self.which.instance
        return Candidate(x, y, box, 0.5, self.label, self.id, self.belief.score, is_due, self.depth, instance)

    def held(self, frame: Frame) -> Held:
        velocity, age = tuple(self.in_image.tolist()), frame.age_s - self._first_s
        own = self.id, self.label, self.state, self.box, self.belief.score, velocity, age, self._seen.stamp_ns
        return Held(*own, self.depth, self.requested, self.which.instance, source=Source.DETECTOR)
