"""How well each region of a look fits a phrase: its thing, its colours, its relation, and its corrections."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.model import Detector
from attention_nodes.core.phrases import Phrase, Relation, parsed
from attention_nodes.grounding.colours import colour_fit
from attention_nodes.grounding.look import Look
from attention_nodes.grounding.relations import on_side, related

NEVER = -30.0  # log odds
_COLOUR_FITS, _COLOUR_LOG_ODDS = (0.35, 0.8), (-8.0, 0.5)  # the right colour is some evidence too
_ANCHOR_LOG_ODDS, _MOST_ANCHORS = -0.7, 8  # a thing that fits vouches for its anchor
_CORRECTED = 0.9  # correlation of a region with a refused one
_WORN = {"shirt", "t-shirt", "jacket", "coat", "dress", "suit", "sweater", "hoodie", "vest", "uniform", "hat", "helmet"}


class Match(NamedTuple):
    log_odds: Array
    refuted: Array  # the log odds of the regions that a correction, or an anchor that is in sight, has ruled out


class PhraseMatcher:
    def __init__(self, detector: Detector, taught: Callable[[Look, str], Array | None]) -> None:
        """`taught` gives the log odds for a taught name, and None for any other."""
        self.query, self._taught = lru_cache(maxsize=2000)(detector.query), taught

    def prepare(self, words: Sequence[str]) -> None:
        for thing in (thing for text in words for thing in parsed(text).things):
            self.query(thing)

    def match(self, look: Look, words: Sequence[str], refused: Array) -> Match:
        """Any of the phrases will do. `refused` holds the embeddings of what it has been taught not to be."""
        log_odds, refuted = zip(*(self._match(look, parsed(text)) for text in words), strict=True)
        # A box beside the refused one would only take its place.
        same = (look.embeddings @ refused.T).max(axis=1, initial=0) > _CORRECTED
        corrected = same | look.covers(np.flatnonzero(same))
        best, ruled_out = np.max(log_odds, axis=0), np.min(refuted, axis=0)
        return Match(np.where(corrected, NEVER, best), np.where(corrected, np.maximum(best, ruled_out), ruled_out))

    def _match(self, look: Look, phrase: Phrase) -> Match:
        if (log_odds := self._taught(look, phrase.thing)) is None:
            log_odds = look.log_odds(self.query(phrase.thing))
            if phrase.colours:
                # A thing's colour is that of its best box, or a poor box with more background would stand in for it.
                fit = colour_fit(look.colours, phrase.colours)
                log_odds = log_odds + np.interp(fit[look.leaders(log_odds)], _COLOUR_FITS, _COLOUR_LOG_ODDS)
        if phrase.relation is None:
            return Match(log_odds, np.full(len(log_odds), NEVER))
        fits, known = on_side(look, phrase.relation), True
        if phrase.anchor:
            anchors = look.best(self._match(look, phrase.anchor).log_odds, _ANCHOR_LOG_ODDS, _MOST_ANCHORS)
            worn = phrase.relation is Relation.IN and phrase.anchor.thing.split()[-1] in _WORN
            each = [look.holds(row) if worn else related(look, phrase.relation, row) for row in anchors]
            fits, known = np.any([np.zeros(len(log_odds), bool), *each], axis=0), bool(anchors)
        fits = fits[look.leaders(log_odds)]
        return Match(np.where(fits, log_odds, NEVER), np.where(~fits & known, log_odds, NEVER))
