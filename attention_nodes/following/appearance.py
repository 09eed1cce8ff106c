"""How sure it is that a box shows a held object, and learning from those that surely do."""

from __future__ import annotations

import copy
from typing import NamedTuple

import numpy as np

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.model import Describe
from attention_nodes.following.bands import bands_at
from attention_nodes.following.follower import UNCHANGED, Follower, Match, ramp
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.usual_bands import UsualBands
from attention_nodes.following.views import Views

# Evidence is about 1 for an unchanged object and 0.15 for anything else. Tuned on the videos (docs/benchmarks.md).
TO_KEEP, TO_RESUME, TO_RETURN = 0.27, 0.4, 0.52  # hold it; take it up where it was expected; or anywhere
_HOPELESS = 0.15  # of the follower's part, below which the views are not asked
SURE = 0.65  # and above which their last answer stands for a while
_DESCRIBE_S, _LEARN_S, _VIEW_S = 0.2, 0.06, 0.25  # the least times between
_NOVEL, _AS_CONFIRMED = 0.15, 0.8
_LEAST_IN_VIEW = 0.35
# Unlikenesses of its bands of colour. These change less than the views do with the background, but others share them,
# so they can keep a track and let it learn, and never make it sure. Chosen on the crowds (docs/benchmarks.md).
_OWN_COLOURS, _BY_COLOURS = (0.45, 0.2), 0.6  # the last is the likeness that they can give


class Look(NamedTuple):
    match: Match
    evidence: float
    likeness: float
    descriptor: Array | None
    follower: Follower
    bands: Array  # empty if the look is hopeless

    @property
    def upright(self) -> Box:
        return self.match.box.upright

    @property
    def trust(self) -> float:
        """It goes by the views more than by the follower, which is least sure just when it needs to learn."""
        return ramp(self.likeness, 0.3, 0.6) * ramp(self.evidence, 0.25, 0.45) * ramp(self.match.colour, 0.3, 0.6)


class Appearance:
    def __init__(self, describe: Describe, pyramid: Pyramid, box: OrientedBox, now_s: float) -> None:
        self.follower, self.views = Follower(pyramid, box), Views(describe, pyramid, box)
        # As it was when the object last looked like a confirmed view. A slow cover leaves the follower misshapen.
        self.fallback = copy.deepcopy(self.follower), box
        self._likeness, self.bands = 1.0, UsualBands(box.upright, pyramid)
        self._described_s = self._around_s = self._learned_s = self._view_s = now_s

    def restart(self, pyramid: Pyramid, box: OrientedBox) -> None:
        """The follower starts afresh from a box that a check has confirmed. The views stay."""
        self.follower, self.bands = Follower(pyramid, box), UsualBands(box.upright, pyramid)
        self.fallback = copy.deepcopy(self.follower), box
        self.views.anchor(self.views.descriptor(pyramid, box))

    def look(
        self,
        pyramid: Pyramid,
        expected: OrientedBox,
        reach: float = 1.0,
        last: Look | None = None,
        follower: Follower | None = None,
    ) -> Look:
        """`last` is the look that saw the object in the frame before."""
        follower = follower or self.follower
        match = follower.match(pyramid, expected, reach, last.match if last else None)
        own, descriptor = min((min(match.response, 1) + 1.3 * match.correlation) / 2, 1), None
        veto = ramp(match.colour, 0.15, 0.5) * (match.in_view >= _LEAST_IN_VIEW)
        if own * veto < _HOPELESS:
            return Look(match, 0.0, 0.0, None, follower, np.zeros((1, 0)))
        if own > SURE and last:
            likeness = self._likeness
        else:
            likeness = min(self.views.likeness(descriptor := self.views.descriptor(pyramid, match.box)), 1)
        likeness = self._with_colours(likeness, bands := bands_at([match.box.upright], pyramid))
        if match.in_view < 0.85:  # the views are mostly of the whole object
            likeness = max(likeness, own)
        evidence = veto * (2 * own + likeness) / 3 * ramp(likeness, 0.1, 0.3)
        return Look(match, evidence, likeness, descriptor, follower, bands)

    def recognises(self, descriptor: Array | None, box: Box, pyramid: Pyramid) -> bool:
        """With no help from the place."""
        return descriptor is not None and self.views.recognise(descriptor) and self.has_its_colours(box, pyramid)

    def has_its_colours(self, box: Box, pyramid: Pyramid) -> bool:
        return self.bands.allow(box, pyramid)

    def take_up(self, look: Look) -> None:
        if look.follower is not self.follower:
            self.follower = copy.deepcopy(look.follower)

    def learn(self, pyramid: Pyramid, look: Look, now_s: float) -> None:
        match, descriptor, bands = look.match, look.descriptor, look.bands
        patience = 2 if min(match.response, match.correlation) > UNCHANGED else 1
        if now_s - self._around_s >= patience * _DESCRIBE_S:
            self.views.look_around(pyramid, match.box)
            self._around_s = now_s
        elif descriptor is None and now_s - self._described_s >= patience * _DESCRIBE_S:
            descriptor = self.views.descriptor(pyramid, match.box)
        if descriptor is not None:
            self._likeness, self._described_s = min(self.views.likeness(descriptor), 1), now_s
            if look.evidence > SURE and self.views.familiarity(descriptor) > _AS_CONFIRMED:
                self.fallback = copy.deepcopy(self.follower), match.box
            if match.in_view >= 0.85:
                look = look._replace(likeness=self._with_colours(self._likeness, bands))
        if (seconds := now_s - self._learned_s) >= patience * _LEARN_S and match.in_view > 0.7 and match.close:
            self.follower.learn(pyramid, match.box, match.close, min(seconds, 4 * _LEARN_S), look.trust)
            self._learned_s = now_s
            if match.in_view > 0.85:
                self.bands.learn(bands, pyramid, now_s)
        is_due = descriptor is not None and look.trust > 0.7 and now_s - self._view_s >= _VIEW_S
        if descriptor is not None and is_due and self.views.novelty(descriptor) > _NOVEL:
            self.views.add(descriptor)
            self._view_s = now_s

    def _with_colours(self, likeness: float, bands: Array) -> float:
        return max(likeness, _BY_COLOURS * ramp(self.bands.unlikeness(bands), *_OWN_COLOURS))
