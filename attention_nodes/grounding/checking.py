"""The second model's check of the best boxes. A thing that it has checked lately is not checked again."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, overlaps, scaled
from attention_nodes.core.images import Array
from attention_nodes.core.model import Checker
from attention_nodes.core.survey import RIVAL_SHARE, Survey

_MOST_IN_A_STILL, _MOST_IN_A_FRAME = 48, 2  # new checks; one takes about as long as half a look
_ONE_BOX, _STILL_THERE = 0.7, 0.5  # overlaps: of two regions, and of a thing with where it was checked
_AS_IT_WAS = 0.85  # the cosine of its region's embeddings, then and now
_KEPT, _KEPT_S = 64, 10.0
_COLOUR_SPREAD = 2.0  # the difference of logits at which a colour's share falls to 1/e of the best one's


class _Checked(NamedTuple):
    frame: Frame
    box: Box
    region: Array
    embedding: Array


class Checking:
    def __init__(self, checker: Checker, everyday: Array) -> None:
        """`everyday` are the detector's queries for the checker's everyday things."""
        self._checker, self._everyday = checker, everyday
        self._recent = defaultdict[tuple[int, bool], deque[_Checked]](partial(deque, maxlen=_KEPT))  # by camera

    def forget_still(self) -> None:
        self._recent[0, True].clear()

    def checked(self, survey: Survey, image: Array, rows: Sequence[int]) -> Survey:
        """With checks of as many of the rows as there is time for, the first ones first."""
        frame, embeddings, checked = survey.frame, list[Array](), np.full(len(survey.boxes), -1)
        recent, spare = self._recent[frame.camera, frame.still], _MOST_IN_A_STILL if frame.still else _MOST_IN_A_FRAME
        for row in rows:
            if checked[row] >= 0:
                continue
            if not (known := next((one for one in reversed(recent) if _shows(one, survey, row)), None)):
                if not spare:
                    continue
                embedding = self._checker.embedding(image, scaled(survey.box(row), image.shape[1] / frame.width))
                recent.append(known := _Checked(frame, survey.box(row), survey.embeddings[row].copy(), embedding))
                spare -= 1
            checked[(overlaps(survey.boxes, survey.box(row))[:, 0] > _ONE_BOX) & (checked < 0)] = len(embeddings)
            embeddings.append(known.embedding)
        if not embeddings:
            return survey
        own = np.array(embeddings)
        # The checker sees all that is in a crop, as the cake on a table. So a word is a rival only as far as the
        # detector takes the box itself for that.
        priors = np.array([survey[checked == n].logits(self._everyday).max(axis=1) for n in range(len(own))])
        priors = RIVAL_SHARE * (priors - priors.max(axis=1, keepdims=True))
        rivals = np.logaddexp.reduce(own @ self._checker.everyday.T + priors, axis=1)
        by_colour = own @ self._checker.colours.T
        shares = np.exp((by_colour - by_colour.max(axis=1, keepdims=True)) / _COLOUR_SPREAD)
        colours = np.where(checked[:, None] >= 0, shares[checked], survey.colours).astype(np.float32)
        return replace(survey, checked=checked, checks=np.column_stack([own, rivals]), colours=colours)


def _shows(earlier: _Checked, survey: Survey, row: int) -> bool:
    """A still's check is of just that box, so that its answer does not depend on what was asked before."""
    frame, box = survey.frame, survey.box(row)
    if frame.still:
        return earlier.box == box
    if earlier.frame.epoch != frame.epoch or frame.age_s - earlier.frame.age_s > _KEPT_S:
        return False
    is_there = overlaps(frame.propagated(earlier.box, earlier.frame), box) > _STILL_THERE
    return bool(is_there and earlier.region @ survey.embeddings[row] > _AS_IT_WAS)
