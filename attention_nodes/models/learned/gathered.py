"""Views of a taught object that its tracks have shown. They are only in RAM, beside its model and never in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate, Candidates
from attention_nodes.core.model import GatheredView
from attention_nodes.models.learned.pooling import unit_rows

_MOST_VIEWS, _MOST_HOLDS = 12, 64
_UNLIKE, _SAME_VIEW = 0.35, 0.85  # cosines, at which a view answers 0 and 1
_GONE_S = 1.5
_VOUCHING, _KNOWN = 0.8, 0.9  # scores by the taught pictures alone


class _View(NamedTuple):
    track_id: int
    descriptors: tuple[Array, ...]  # the screening's and the check's
    shown: GatheredView


class GatheredViews:
    """A track adds views only while it has not been in doubt since the taught pictures themselves were sure of it.

    So what one view lets through can never add another, and the views cannot drift.
    """

    def __init__(self, origins: tuple[Array, ...]) -> None:
        self._origins = origins  # the typical non-object
        self._views: list[_View] = []
        self._vouched: dict[int, float] = {}  # by track, since when it had been held then
        self._held_in: dict[int, Frame] = {}  # by camera, the last in which a track had the object

    @property
    def shown(self) -> list[GatheredView]:
        return [one.shown for one in self._views]

    def note_held(self, frame: Frame) -> None:
        self._held_in[frame.camera] = frame

    def responses(self, kind: int, descriptors: Array, candidates: Sequence[Candidate], frame: Frame) -> Array:
        """As of a model. A track is not judged by its own views, which would only bear it out.

        Nor do they find what was held a moment ago: that would start its follower afresh on a blurred or poor view.
        """
        if not self._views:
            return np.full(len(descriptors), -np.inf)
        cosines = unit_rows(descriptors - self._origins[kind]) @ self._rows(kind).T
        last = self._held_in.get(frame.camera)
        is_held = last is not None and last.epoch == frame.epoch and frame.age_s - last.age_s < _GONE_S
        is_barred = np.equal.outer([one.track_id for one in candidates], [one.track_id for one in self._views])
        is_barred |= np.array([[is_held and not one.track_score] for one in candidates])
        best = np.where(is_barred, -np.inf, cosines).max(axis=1)
        return np.asarray(np.minimum((best - _UNLIKE) / (_SAME_VIEW - _UNLIKE), 1.0))

    def consider(self, held: Candidate, batch: Candidates, descriptors: tuple[Array, ...], score: float) -> None:
        """A check of a track, with the score that the taught pictures alone give it."""
        if score >= _VOUCHING:
            self._vouched = dict([*self._vouched.items(), (held.track_id, held.held_since_s)][-_MOST_HOLDS:])
        if self._vouched.get(held.track_id) != held.held_since_s or score >= _KNOWN:
            return
        own = tuple(unit_rows(row - origin) for row, origin in zip(descriptors, self._origins, strict=True))
        if not self._views or (self._rows(1) @ own[1]).max() < _SAME_VIEW:
            kin = (one for one in batch.candidates if (one.target, one.instance) == (held.target, held.instance))
            boxes = held.box, *(one.box for one in kin if one.track_score and one.track_id != held.track_id)
            self._views.append(_View(held.track_id, own, GatheredView(held.target, held.instance, batch.frame, boxes)))
        if len(self._views) > _MOST_VIEWS:  # the one that adds least makes room
            del self._views[int(np.sort(self._rows(1) @ self._rows(1).T, axis=1)[:, -2].argmax())]

    def _rows(self, kind: int) -> Array:
        return np.array([one.descriptors[kind] for one in self._views])
