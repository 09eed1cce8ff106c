"""Which things answer a phrase, given what each is and where. A picture, a stream and the map all ask here."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.phrases import Choice, Condition, Description, Order, Phrase, Relation
from attention_nodes.questions.layout import Layout
from attention_nodes.questions.relations import between, in_half, related

IsA = Callable[[Description], Array]  # for each thing, whether it fits
_MOST_ANCHORS = 16
_REVERSED = {Order.RIGHTMOST, Order.LOWEST, Order.BIGGEST, Order.TALLEST, Order.FURTHEST}


def meeting(phrase: Phrase, layout: Layout, is_a: IsA) -> Array:
    """For each thing, whether it fits a description and meets every condition. The choice is made apart."""
    fits = np.any([is_a(one) for one in phrase.descriptions], axis=0)
    for condition in phrase.conditions:
        fits = fits & (_holds(condition, layout, is_a) != condition.negated) if fits.any() else fits
    return np.asarray(fits)


def chosen(choice: Choice | None, fits: Array, layout: Layout, is_a: IsA) -> list[int]:
    """The rows of those that fit, and that the choice falls on."""
    rows = np.flatnonzero(fits)
    if choice is None or not len(rows):
        return list(rows.tolist())
    keys = _keys(choice, rows, layout, is_a) * (-1 if choice.order in _REVERSED else 1)
    ranked = rows[np.argsort(keys, kind="stable")][: int(np.isfinite(keys).sum())]
    if choice.order is Order.MIDDLE:  # an even number of things has none
        ranked = ranked[len(ranked) // 2 :][: len(ranked) % 2]
    return list(ranked[choice.skipped :][: choice.count].tolist())


def _selected(phrase: Phrase, layout: Layout, is_a: IsA) -> list[int]:
    return chosen(phrase.choice, meeting(phrase, layout, is_a), layout, is_a)[:_MOST_ANCHORS]


def _holds(condition: Condition, layout: Layout, is_a: IsA) -> Array:
    if not condition.anchors:
        return in_half(layout, condition.relation)
    anchors = [_selected(one, layout, is_a) for one in condition.anchors]
    if condition.relation is Relation.BETWEEN:
        each = [between(layout, *pair) for pair in itertools.product(anchors[0], anchors[-1]) if pair[0] != pair[1]]
    else:
        each = [related(layout, condition.relation, row) for row in anchors[0]]
    return np.asarray(np.any([np.zeros(len(layout.boxes), bool), *each], axis=0))


def _keys(choice: Choice, rows: Array, layout: Layout, is_a: IsA) -> Array:
    """To sort by: in 3-D if all of them have depth, or else in the picture."""
    order, points, centres = choice.order, layout.points[rows], layout.centres[rows]
    if choice.anchor:
        anchors = _selected(choice.anchor, layout, is_a)
        places = layout.centres if np.isnan(layout.points[[*rows, *anchors]]).any() else layout.points
        distances = np.linalg.norm(places[rows, None] - places[anchors], axis=2)
        return np.asarray(np.where(rows[:, None] == anchors, np.inf, distances).min(axis=1, initial=np.inf))
    if order in (Order.LEFTMOST, Order.RIGHTMOST, Order.MIDDLE):
        in_3d, in_picture = np.arctan2(points[:, 0], points[:, 2]), centres[:, 0]
    elif order in (Order.HIGHEST, Order.LOWEST):
        in_3d, in_picture = -layout.heights[rows], centres[:, 1]
    elif order in (Order.NEAREST, Order.FURTHEST):
        in_3d, in_picture = np.linalg.norm(points, axis=1), -layout.feet[rows]
    else:
        sides = slice(1, 2) if order in (Order.TALLEST, Order.SHORTEST) else slice(2)
        in_3d, in_picture = layout.sizes[rows, sides].prod(axis=1), layout.boxes[rows, 2:][:, sides].prod(axis=1)
    return np.asarray(in_picture if np.isnan(in_3d).any() else in_3d)
