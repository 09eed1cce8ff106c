"""How well each region of a survey fits a description: its words, its check, its colours and its corrections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.labels import phrase_of
from attention_nodes.core.messages import Term
from attention_nodes.core.survey import Survey
from attention_nodes.questions.colours import described_fit

NEVER = -30.0  # log odds
_COLOUR_FITS, _COLOUR_LOG_ODDS = (0.35, 0.8), (-8.0, 0.0)
# Chosen on some of COCO's scenes, and on the drinks (docs/benchmarks.md).
_CHECK_SHARE, _EVEN_CHECK, _CHECK_RANGE = 0.5, -3.1, (-6.0, 4.0)  # the last two are its log odds
_WORTH_A_CHECK, _COUNTED_COLOUR = -0.9, 0.15  # log odds; and the share of its colour's that count until the check
_WORTH_IN_A_STILL = -2.0  # lower, since no later frame waits, and its weak boxes are fixated too
_PASSED_OVER = 0.8  # log odds, at most, of a thing that was left unchecked while others were checked
_CORRECTED = 0.9  # correlation of a region with a refused one


class Fit(NamedTuple):
    log_odds: Array
    ruled_out: Array  # the log odds of the regions that a correction has ruled out
    terms: Array  # the one that fits each region best


def fit_of(survey: Survey, terms: Sequence[Term]) -> Fit:
    """Any of the terms will do."""
    best = (each := np.array([_log_odds(survey, term) for term in terms])).max(axis=0)
    same = (survey.embeddings @ np.vstack([term.refused for term in terms]).T).max(axis=1, initial=0) > _CORRECTED
    corrected = survey.covers(np.flatnonzero(same))  # a box beside the refused one would only take its place
    return Fit(np.where(corrected, NEVER, best), np.where(corrected, best, NEVER), each.argmax(axis=0))


def worth_checking(survey: Survey, term: Term) -> dict[int, float]:
    """The rows that a check could make finds of, or that would be finds without it, with their promise."""
    own = survey.log_odds(term.query)
    promise = own + _COUNTED_COLOUR * colour_log_odds(survey, term)
    least = _WORTH_IN_A_STILL if survey.frame.still else _WORTH_A_CHECK
    return {row: float(promise[row]) for row in survey.best(own, least, len(own)) if promise[row] > least}


def _log_odds(survey: Survey, term: Term) -> Array:
    leaders = survey.leaders(own := survey.log_odds(term.query))
    by_check = _CHECK_SHARE * (np.clip(survey.check_odds(term.query, term.check), *_CHECK_RANGE) - _EVEN_CHECK)
    # There is no time to check a whole crowd. The rest gain a little, or lose as much as the checked ones.
    checks = by_check[(leaders == np.arange(len(own))) & (own > _WORTH_A_CHECK) & ~np.isnan(by_check)]
    by_check = np.nan_to_num(by_check, nan=min(float(np.median(checks)), _PASSED_OVER) if len(checks) else 0.0)
    # A thing is judged by its best box, or a poor box with more background would stand in for it.
    return np.asarray(own + (by_check + colour_log_odds(survey, term))[leaders])


def colour_log_odds(survey: Survey, term: Term) -> Array:
    if not (description := phrase_of(term.text).descriptions[0]).has_colour:
        return np.zeros(len(survey.boxes))
    return np.asarray(np.interp(described_fit(survey.colours, description), _COLOUR_FITS, _COLOUR_LOG_ODDS))
