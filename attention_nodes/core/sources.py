"""The sources of observations: how often each is asked to look, and what its word is worth."""

from __future__ import annotations

from enum import Enum


class Source(Enum):
    """Something that looks at a frame and answers late.

    The intervals spend a share of two cores. The last two numbers were chosen on the videos (docs/benchmarks.md).
    """

    SEARCH = False, 0.0, 0.25, 0.5, -2.5, 0.7
    GROUNDING = True, 0.5, 1.0, 30.0, -6.0, 0.3
    DETECTOR = True, 0.1, 0.1, 0.1, -2.5, 0.2  # the user's own. The intervals are for one that runs from a file.

    def __init__(
        self, sees_all: bool, missing_s: float, changing_s: float, calm_s: float, least_log_odds: float, holding: float
    ) -> None:
        self.sees_all = sees_all  # a look covers the whole picture and any side of a thing, so silence is a miss
        self.missing_s = missing_s  # between looks, while a target of its own is missing
        self.changing_s, self.calm_s = changing_s, calm_s  # while all is held, by whether the view changes
        self.least_log_odds = least_log_odds  # what its worst verdict on a box counts for
        self.holding = holding  # the share of the threshold that a thing must keep, since a new view may score less
