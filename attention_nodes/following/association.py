"""Which track an object belongs to, where several could claim it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

import numpy as np

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box, grown, overlaps, same_object, side
from attention_nodes.core.results import TrackState
from attention_nodes.following.belief import STRONG, may_be_one
from attention_nodes.following.leads import Lead
from attention_nodes.following.light_track import LightTrack
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.tracklet import Tracklet

_PASSING = 0.7  # the least speed of one track past another, in sides a second
_ONE_OBJECT, _TWO_FRAMINGS = 0.55, 0.4  # the overlap of two boxes: of one source, and of two
_NOT_A_NEIGHBOUR = 0.45  # an overlap
_LEAST_LIKENESS = 0.25  # of a sure find to a track's views; below it, it is another of its kind
_WEAKER = 0.25  # of a score
_DOUBTED_S = 0.4  # without a check in its favour, before a track may be taken to have slid off
_Track = TypeVar("_Track", Tracklet, LightTrack)


def is_on(track: Tracklet, own: Box, other: Box) -> bool:
    """`own` is the track's box at the time. The search finds parts of things, but grounding tells neighbours apart."""
    if track.belief.source.sees_all:
        return bool(overlaps(own, other)[0, 0] > _NOT_A_NEIGHBOUR)
    return same_object(own, other)


def _pairs(tracks: Sequence[Tracklet], boxes: Sequence[Box], overlap: float) -> Iterator[tuple[Tracklet, Tracklet]]:
    """Those that could be taken for each other, and whose boxes overlap by more than that."""
    rows = np.argwhere(np.triu(overlaps(boxes, boxes) > overlap, 1)).tolist() if len(tracks) > 1 else []
    return ((tracks[a], tracks[b]) for a, b in rows if tracks[a].label == tracks[b].label)


def crossing(tracks: Sequence[Tracklet], frame: Frame) -> set[Tracklet]:
    """Those that are about to pass over each other, or are doing so."""
    crossers: set[Tracklet] = set()
    near = [one for one in tracks if one.is_seen or one.state.is_near]
    if not near or 2 * max(abs(one.motion.steady) for one in near) <= _PASSING * min(side(one.box) for one in near):
        return crossers
    for a, b in _pairs(near, [grown(one.motion.expected(frame, coasting=True).upright, 1.1) for one in near], 0.0):
        if abs(a.motion.steady - b.motion.steady) > _PASSING * min(side(a.box), side(b.box)):
            crossers |= {a, b}
    return crossers


def settle_disputes(tracks: Sequence[Tracklet], frame: Frame, lost_after_s: float) -> None:
    """Of two that see one object, the one that has seen it without a break keeps it; or else the surer one."""
    seen = [one for one in tracks if one.is_seen]
    for a, b in _pairs(seen, [one.box for one in seen], _ONE_OBJECT):
        if a.is_seen and b.is_seen and not (a.requested and b.requested):
            min(b, a, key=lambda one: one.claim).give_way(frame, lost_after_s)


def merge_twins(tracks: list[Tracklet], light: list[LightTrack], kept: Collection[int]) -> None:
    """One thing that is both taught and detected is one track: the light one, while the detector sees it."""
    for own, other in itertools.product([one for one in tracks if one.id not in kept], light):
        are_held = TrackState.LOST not in (own.state, other.state) and (own.is_seen or other.is_seen)
        are_one = own.label == other.label and are_held and overlaps(own.box, other.box)[0, 0] > _TWO_FRAMINGS
        if are_one and own in tracks and other in light:
            first = own if (not own.requested, own.id) < (not other.requested, other.id) else other
            heir = other if other.is_seen else own
            heir.id, heir.requested, heir.which = first.id, first.requested, first.which
            if heir is other:
                tracks.remove(own)
            else:
                light.remove(other)


def make_room(tracks: list[_Track], most: int, frame: Frame) -> bool:
    """For one more, if need be in the place of the one that has been hidden longest. Returns whether there is room."""
    spare = [one for one in tracks if not one.is_seen and not one.requested]
    if len(tracks) >= most and spare:
        tracks.remove(max(spare, key=lambda one: one.hidden_for(frame)))
    return len(tracks) < most


def owner_of(find: Lead, shot: Shot, tracks: Sequence[Tracklet]) -> Tracklet | None:
    """The track whose object the search has found again: one that has gone, or has slid onto something else."""
    claims, kin = [], _kin_of(find, tracks)
    for track in kin:
        views, here = track.appearance.views, is_on(track, track.box, find.box)
        if here and track.is_badly_framed(shot.frame):  # its looks are those of a part, and say little
            return track
        descriptor = views.descriptor(shot.pyramid, OrientedBox.of(find.box))
        likeness, distance = views.likeness(descriptor), math.dist(track.box[:2], find.box[:2]) / shot.frame.width
        if track.is_seen and not here:
            own = views.familiarity(views.descriptor(shot.pyramid, track.motion.box))
            if track.belief.doubted_for < _DOUBTED_S or views.familiarity(descriptor) < own + 0.15:
                continue
        elif not here:
            if len(kin) > 1 or _is_weaker(find, track):
                alike = track.appearance.recognises(descriptor, find.box, shot.pyramid)
            else:
                alike = likeness >= _LEAST_LIKENESS
            if not (alike and track.may_be_anywhere and track.can_be_at(find.box, shot.frame)):
                continue
        if track.appearance.follower.match(shot.pyramid, OrientedBox.of(find.box), 0.1).repainted < 0.5:
            claims.append((here + likeness - distance / 2, track))
    return max(claims, key=lambda claim: claim[0])[1] if claims else None


def is_plausible(find: Lead, shot: Shot, tracks: Sequence[Tracklet]) -> bool:
    """A weak find has to resemble one of its kind that is known for sure, if there is any, and not be a part of it."""
    known = [one for one in _kin_of(find, tracks) if _is_weaker(find, one)]
    if not known or known[0].belief.source.sees_all:  # grounding has already compared its finds with each other
        return True
    if any(one.is_seen and same_object(grown(one.box, 1.3), find.box) for one in known):
        return False
    descriptor = known[0].appearance.views.descriptor(shot.pyramid, OrientedBox.of(find.box))
    return any(one.appearance.recognises(descriptor, find.box, shot.pyramid) for one in known)


def _kin_of(find: Lead, tracks: Sequence[Tracklet]) -> list[Tracklet]:
    own = (one for one in tracks if one.label == find.label and one.state is not TrackState.LOST)
    return [one for one in own if may_be_one(find.instance, one.which.instance)]


def _is_weaker(find: Lead, track: Tracklet) -> bool:
    return find.score < min(STRONG, track.belief.score - _WEAKER)
