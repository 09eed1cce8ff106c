"""How well each region of a survey fits a phrase: its thing, its colours, its relation, and its corrections."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Question, Term
from attention_nodes.core.phrases import Phrase, Relation, parsed
from attention_nodes.core.survey import Survey
from attention_nodes.questions.colours import colour_fit
from attention_nodes.questions.relations import on_side, related

NEVER = -30.0  # log odds
_COLOUR_FITS, _COLOUR_LOG_ODDS = (0.35, 0.8), (-8.0, 0.5)  # the right colour is some evidence too
_ANCHOR_LOG_ODDS, _MOST_ANCHORS = -0.7, 8  # a thing that fits vouches for its anchor
_CORRECTED = 0.9  # correlation of a region with a refused one
_WORN = {"shirt", "t-shirt", "jacket", "coat", "dress", "suit", "sweater", "hoodie", "vest", "uniform", "hat", "helmet"}


class Fit(NamedTuple):
    log_odds: Array
    ruled_out: Array  # the log odds of the regions that a correction, or an anchor that is in sight, has ruled out


def fit_of(survey: Survey, question: Question) -> Fit:
    terms = {term.text: term for term in question.terms}
    log_odds, refuted = zip(*(_fit(survey, parsed(text), terms) for text in question.words), strict=True)
    # A box beside the refused one would only take its place.
    same = (survey.embeddings @ question.refused.T).max(axis=1, initial=0) > _CORRECTED
    corrected = same | survey.covers(np.flatnonzero(same))
    best, ruled_out = np.max(log_odds, axis=0), np.min(refuted, axis=0)
    return Fit(np.where(corrected, NEVER, best), np.where(corrected, np.maximum(best, ruled_out), ruled_out))


def term_log_odds(survey: Survey, term: Term) -> Array:
    by_pictures = survey.embeddings @ term.weights + term.bias if term.weights.size else 0.0
    return np.asarray(term.share * survey.log_odds(term.query) + by_pictures)


def _fit(survey: Survey, phrase: Phrase, terms: dict[str, Term]) -> Fit:
    log_odds = term_log_odds(survey, term := terms[phrase.thing])
    if phrase.colours and not term.weights.size:
        # A thing's colour is that of its best box, or a poor box with more background would stand in for it.
        fit = colour_fit(survey.colours, phrase.colours)
        log_odds = log_odds + np.interp(fit[survey.leaders(log_odds)], _COLOUR_FITS, _COLOUR_LOG_ODDS)
    if phrase.relation is None:
        return Fit(log_odds, np.full(len(log_odds), NEVER))
    fits, known = on_side(survey, phrase.relation), True
    if phrase.anchor:
        anchors = survey.best(_fit(survey, phrase.anchor, terms).log_odds, _ANCHOR_LOG_ODDS, _MOST_ANCHORS)
        worn = phrase.relation is Relation.IN and phrase.anchor.thing.split()[-1] in _WORN
        each = [survey.holds(row) if worn else related(survey, phrase.relation, row) for row in anchors]
        fits, known = np.any([np.zeros(len(log_odds), bool), *each], axis=0), bool(anchors)
    fits = fits[survey.leaders(log_odds)]
    return Fit(np.where(fits, log_odds, NEVER), np.where(~fits & known, log_odds, NEVER))
