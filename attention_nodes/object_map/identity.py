"""Whether something that is seen is a thing that the map has. That goes by its extent in space and its look."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.frames import CAMERA_STOPPED_S
from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Array
from attention_nodes.object_map.entry import Entry
from attention_nodes.object_map.presence import thumbnails_are_alike
from attention_nodes.object_map.sight import Sight, position_error
from attention_nodes.object_map.site import Site, shares

# Correlations of embeddings. Nineteen in twenty views of one thing are over 0.78, and of different things under 0.69.
OF_A_KIND, _ALIKE, _THE_SAME = 0.6, 0.75, 0.9
FURTHEST_SHIFT_M = 1.0  # of the map, at a loop closure
ON_IT = 1.0  # a fit from which the thing is where the entry is, and not merely like it
_PARTLY, _MOSTLY = 0.25, 0.5  # shares of a box or an extent
DRIFT = 4.0  # position errors, by which a thing with the same label may seem to have moved


def fit(entry: Entry, sight: Sight, is_current: bool) -> float:
    """0 if it is another thing. `is_current` says that the entry is tracked, or was in the last inventory."""
    if (alike := likeness(entry, sight)) is not None and alike < OF_A_KIND:
        return 0.0
    if entry.place and sight.frame.pose and entry.place.frame_id != sight.frame.fixed_frame:
        return 0.0
    is_trusted = sight.aspect and not any(entry.standing)  # to be the thing that was there, without its look
    if entry.place and sight.is_placed and (alike is not None or is_trusted):
        return _fit_in_space(entry.place, sight, alike)
    if (
        entry.place
        and sight.frame.pose
        and not sight.is_placed
        and (alike or 0.0) > _ALIKE
        and _is_in_line(entry.place, sight)
    ):
        return ON_IT / 2
    # What is called something else is the same thing if it looks the same there, or is in the same box just now.
    is_there = entry.place and sight.is_placed and (in_space := _fit_in_space(entry.place, sight, None))
    if is_there and sight.portrait and thumbnails_are_alike(entry.thumbnail_jpeg, sight.portrait.thumbnail_jpeg):
        return in_space
    then, overlap = entry.frame, 0.0
    if then and then.epoch == sight.frame.epoch and (is_current or (sight.aspect and not entry.is_gone)):
        overlap = float(overlaps(sight.frame.propagated(entry.last.box, then, sight.depth), sight.found.box)[0, 0])
    if overlap > (_MOSTLY if alike is None else _PARTLY):
        return ON_IT + (alike or 0.0) + overlap / 4
    return alike / 2 if alike and sight.aspect and alike > _THE_SAME and not entry.place else 0.0


def may_merge(a: Entry, b: Entry) -> bool:
    """For two that one sight is on. Different taught objects or instances never do, nor what has been seen apart."""
    taught = [(label, one.instance) for entry in (a, b) for label, one in entry.labels.items() if one.taught]
    are_rivals = len({label for label, _ in taught}) > 1 or len({instance for _, instance in taught} - {None}) > 1
    are_alike = _likeness_of(a, b, unknown=1.0) > _THE_SAME
    return are_alike and not are_rivals and not a.is_apart_from(b)


def are_one(a: Entry, b: Entry, of_one_kind: bool) -> bool:
    """As a table and one end of it are. Two of a kind that were close together would have been seen side by side."""
    if not a.place or not b.place or a.place.frame_id != b.place.frame_id:
        return False
    error, is_apart = position_error(1.0), a.is_apart_from(b)
    if of_one_kind and not is_apart:
        return shares(a.place.extent, b.place.extent, max(error, min(a.place.size, b.place.size) / 4))[1] > 0
    overlap, within = shares(a.place.extent, b.place.extent, error / 4 if is_apart else error)
    # A mug is within its table too, so things of two kinds must be of one size, or look alike.
    return within > _MOSTLY and (of_one_kind or overlap > _PARTLY or _likeness_of(a, b, unknown=0.0) > OF_A_KIND)


def likeness(entry: Entry, sight: Sight) -> float | None:
    """None if there is no telling."""
    if sight.embedding is not None:
        return None if entry.embedding is None else _cosine(entry.embedding, sight.embedding)
    evidence = entry.labels.get(sight.found.label)
    if evidence and evidence.taught == sight.taught:
        return float(len({evidence.instance, sight.found.instance} - {None}) < 2)
    then, now = entry.frame, sight.frame
    is_in_sight = then is not None and then.epoch == now.epoch and now.age_s - then.age_s < CAMERA_STOPPED_S
    # A detector may waver between two labels while it watches a thing. After a break, another label is another thing.
    if sight.detected and not is_in_sight and any(one.detected for one in entry.labels.values()):
        return 0.0
    return 0.0 if sight.taught and any(one.taught for one in entry.labels.values()) else None  # such names are rivals


def are_of_a_kind(a: Entry, b: Entry) -> bool:
    return bool(a.labels.keys() & b.labels.keys()) or _likeness_of(a, b, unknown=0.0) > _ALIKE


def _is_in_line(place: Site, sight: Sight) -> bool:
    """With no depth, whether the place lies in that direction and would look about that large."""
    origin, direction = sight.line_of_sight
    offset = place.extent.mean(axis=0) - origin
    zoom = max(sight.found.box[2:]) / sight.frame.calibration.fx * float(offset @ direction) / (place.size + 1e-6)
    return bool(np.linalg.norm(np.cross(offset, direction)) < place.size / 2 and 0.5 < zoom < 2)


def _likeness_of(a: Entry, b: Entry, unknown: float) -> float:
    return unknown if a.embedding is None or b.embedding is None else _cosine(a.embedding, b.embedding)


def _cosine(a: Array, b: Array) -> float:
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))


def _fit_in_space(place: Site, sight: Sight, alike: float | None) -> float:
    error = position_error(sight.depth)
    overlap, within = shares(place.extent, sight.extent, error)
    is_cut_off = not (sight.is_whole if np.ptp(sight.extent, axis=0).max() < place.size else place.whole)  # the smaller
    is_like = alike is not None and alike > _ALIKE
    if (
        overlap > _MOSTLY
        or (overlap > _PARTLY and (is_like or alike is None))
        or (within > _MOSTLY and is_cut_off and is_like)
    ):
        return ON_IT + (alike or 0.0) + overlap
    if alike is None or alike < _THE_SAME:
        return 0.0
    # It may have been nudged, or the poses may have drifted. And if the map has shifted along the line of sight,
    # the old place is hidden by the thing itself, and would never be seen empty.
    offset, ray = place.extent.mean(axis=0) - sight.extent.mean(axis=0), sight.centre - sight.frame.to_fixed[:3, 3]
    distance, aside = np.linalg.norm(offset), np.linalg.norm(np.cross(offset, ray)) / np.linalg.norm(ray)
    is_in_line = aside < place.size / 2 + error and distance < FURTHEST_SHIFT_M
    return float(ON_IT / (1 + distance)) if is_in_line or distance < place.size / 2 + DRIFT * error else 0.0
