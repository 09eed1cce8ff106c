"""The tracks of a detector's boxes: carried from frame to frame together, and paired with each new answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import shares_inside
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_LIGHT_TRACKS
from attention_nodes.core.messages import Observation, Observations
from attention_nodes.core.results import TrackState
from attention_nodes.following.association import make_room
from attention_nodes.following.bands import bands_of, unlikeness
from attention_nodes.following.belief import RECHECK_S
from attention_nodes.following.flow import shifts_of
from attention_nodes.following.light_track import BOX_ERROR, LightTrack
from attention_nodes.following.reel import Miniature, Reel

# Chosen like those of light_track.py.
_SAME_ODDS = 5.0  # the log odds against a new thing, of a box just where a sure track expects it
_SIZE_ERROR = np.array([0.4, 0.2])  # of the logs of a width and a height; a stride changes the width
_COLOUR_ODDS, _EVEN_COLOURS = 16.0, 0.3  # log odds for each unit of unlikeness; and where they are 0
_MOST_DOUBT = 4.0  # log odds that colours can take, since the light may have changed
_OTHER_COLOURS = 0.6  # an unlikeness
_TAIL = 6.0  # of a Student's t: a thing that was just seen may have been jerked, or the flow may have slipped
_CLEAR = 0.1  # of a box, that may be in another's
_CATCH_UP_S = 0.1  # between the frames over which a new track is carried to the present
_SILENT_S, _SILENT_INTERVALS = 3.0, 2.5  # the longer of the two


class Crowd:
    """For one epoch of one camera."""

    def __init__(self, handles: Iterator[int], lost_after_s: float) -> None:
        self._handles, self._lost_after_s, self.reel = handles, lost_after_s, Reel()
        self.tracks: list[LightTrack] = []
        self._heard_s = self._interval_s = 0.0

    def is_silent(self, frame: Frame) -> bool:
        return frame.age_s - self._heard_s > max(_SILENT_S, _SILENT_INTERVALS * self._interval_s)

    def step(self, shot: Shot) -> None:
        self.reel.add(shot)
        self.tracks = [one for one in self.tracks if one.is_listed(shot.frame, self._lost_after_s)]
        if self.tracks:
            _carry(self.tracks, *self.reel.kept[-2:])

    def settle(self, shot: Shot) -> None:
        """Once for each frame, after any answer about it. Optical flow slides, so colours check what it carries."""
        frame, now = shot.frame, self.reel.kept[-1]
        if due := [one for one in self.tracks if one.is_seen and frame.age_s - one.compared_s >= RECHECK_S]:
            distances = unlikeness(np.array([one.last_bands for one in due]), bands_of([one.place for one in due], now))
            for track, distance in zip(due, distances.diagonal(), strict=True):
                track.compared_s = frame.age_s
                if distance > _OTHER_COLOURS:
                    track.hide()
        for track in self.tracks:
            track.settle(frame, self._lost_after_s)
            if track.is_seen:
                track.depth = shot.camera.depth_within(track.box, frame.width)

    def land(self, batch: Observations) -> None:
        """Its boxes are compared with where the tracks were in its own frame."""
        if not (frames := self.reel.since(batch.frame)):
            return
        then, now_s, seen = frames[0], frames[-1].frame.age_s, batch.observations
        self._heard_s, self._interval_s = now_s, min(now_s - self._heard_s, self._interval_s + _SILENT_S)
        tracks = [one for one in self.tracks if one.state is not TrackState.LOST and one in then.boxes]
        boxes = np.reshape([one.box for one in seen], (-1, 4))
        bands, fresh = bands_of(boxes, then), list[LightTrack]()
        pairs = _paired(tracks, then, seen, bands, batch.threshold)
        is_clear = (shares_inside(boxes, boxes) * _are_kin(seen, seen)).sum(axis=1) < 1 + _CLEAR
        for track in set(tracks) - set(pairs.values()):
            track.miss(then.frame)
        for n, one in enumerate(seen):
            if paired := pairs.get(n):
                was_carried, old = paired.is_seen, then.boxes[paired]
                new = paired.confirm(one, old, bands[n], bool(is_clear[n]), then.frame, batch.threshold)
                for later in frames:
                    later.boxes[paired] = _corrected(later.boxes[paired], old, new)
                paired.place = frames[-1].boxes[paired] if was_carried else new
                fresh += [paired] * (not was_carried)
            elif one.score >= batch.threshold and make_room(self.tracks, MOST_LIGHT_TRACKS, then.frame):
                self.tracks.append(track := LightTrack(next(self._handles), one, bands[n], then.frame))
                fresh.append(track)
        _catch_up(fresh, frames)


def _are_kin(some: Sequence[LightTrack | Observation], others: Sequence[LightTrack | Observation]) -> Array:
    return np.asarray(
        np.array([one.label for one in some], object)[:, None] == np.array([one.label for one in others], object)
    )


def _carry(tracks: Sequence[LightTrack], before: Miniature, after: Miniature) -> None:
    seconds, boxes = after.frame.age_s - before.frame.age_s, np.array([one.place for one in tracks])
    unmoved = after.frame.propagated(boxes, before.frame, [one.depth for one in tracks])
    shifts, rows = np.full((len(tracks), 2), np.nan), np.flatnonzero([one.is_seen for one in tracks])
    if seen := [tracks[row] for row in rows.tolist()]:
        expected = unmoved[rows, :2] - boxes[rows, :2] + np.array([one.velocity for one in seen]) * seconds
        # Of two of a kind, the one that the detector sees is in front; or else the one whose foot is lower.
        nearness = np.argsort(np.lexsort((boxes[rows, 1] + boxes[rows, 3], [-one.misses for one in seen])))
        behind = (nearness[:, None] < nearness) & _are_kin(seen, seen)
        shifts[rows] = shifts_of(boxes[rows], expected, behind, before, after)
    for track, box, shift in zip(tracks, unmoved, shifts, strict=True):
        track.move(box, None if np.isnan(shift[0]) else shift, seconds, after.frame)
        after.boxes[track] = track.place


def _catch_up(tracks: Sequence[LightTrack], frames: Sequence[Miniature]) -> None:
    """From the first frame to the last, in a few steps."""
    before = frames[0]
    for after in frames if tracks else ():
        if after is not before and (after is frames[-1] or after.frame.age_s - before.frame.age_s >= _CATCH_UP_S):
            _carry(tracks, before, after)
            before = after
        after.boxes |= {one: one.place for one in tracks}


def _corrected(box: Array, old: Array, new: Array) -> Array:
    """A later box, after an earlier one has been changed."""
    size = box[2:] * new[2:] / old[2:]
    return np.array([*(box[:2] + (new[:2] - old[:2]) + (box[2:] - size + new[2:] - old[2:]) / 2), *size])


def _paired(
    tracks: Sequence[LightTrack], then: Miniature, seen: Sequence[Observation], bands: Array, threshold: float
) -> dict[int, LightTrack]:
    """The likeliest pairing, by the rows of `seen`. A weak box can only keep a track that is seen, as in ByteTrack."""
    from scipy.optimize import linear_sum_assignment  # here, since it is slow to import

    if not tracks or not seen:
        return {}
    own, boxes = np.array([then.boxes[one] for one in tracks])[:, None], np.array([one.box for one in seen])
    error = np.array([one.error for one in tracks])[:, None]
    offsets = own[..., :2] - boxes[:, :2] + (own[..., 2:] - boxes[:, 2:]) / 2
    misfit = (offsets**2).sum(axis=2) / own[..., 2:].prod(axis=2) / error**2
    is_recent = np.array([one.state is not TrackState.SEARCHING for one in tracks])[:, None]
    misfit = np.where(is_recent, _TAIL * np.log1p(misfit / _TAIL), misfit)
    misfit += ((np.log(own[..., 2:] / boxes[:, 2:]) / _SIZE_ERROR) ** 2).sum(axis=2) / (1 + error) ** 2
    colours = _COLOUR_ODDS * (_EVEN_COLOURS - unlikeness(np.array([one.bands for one in tracks]), bands))
    log_odds = _SAME_ODDS - misfit / 2 - np.log(error / BOX_ERROR) + np.maximum(colours, -_MOST_DOUBT)
    is_able = np.array([one.is_seen for one in tracks])[:, None] | [one.score >= threshold for one in seen]
    gains = np.maximum(log_odds, 0) * is_able * _are_kin(tracks, seen)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return {int(column): tracks[row] for row, column in zip(rows, columns, strict=True) if gains[row, column]}
