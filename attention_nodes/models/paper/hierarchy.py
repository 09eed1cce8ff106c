"""Views, instances, objects and classes as Gaussians (section 5.1), and recognition by descending them (section 6)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attention_nodes.core.images import Array


@dataclass(frozen=True, eq=False)
class Node:
    mean: Array
    variance: Array
    children: tuple[Node, ...] = ()
    name: str = ""  # the object that this node is, or belongs to; empty for a class

    @cached_property
    def _normaliser(self) -> float:
        return float(np.log(2 * np.pi * self.variance).sum())

    def surprise(self, features: Array) -> float:
        """The sum of squared standard scores."""
        offsets = features - self.mean
        return float(offsets @ (offsets / self.variance))

    def log_likelihood(self, features: Array) -> float:
        return -0.5 * (self.surprise(features) + self._normaliser)


def merged(children: Sequence[Node], name: str = "") -> Node:
    """Equations 3 to 9: the first two moments of an equal mixture of the children."""
    means = np.array([child.mean for child in children], float)
    mean = means.mean(axis=0)
    variance = np.mean([child.variance for child in children], axis=0) + ((means - mean) ** 2).mean(axis=0)
    return Node(mean, variance, tuple(children), name)


def good_matches(likelihoods: dict[Node, float]) -> dict[Node, float]:
    """The best node if it is twice as likely as the runner-up; otherwise all that reach the mean likelihood.

    Values are logarithms, since a product of 42 densities underflows.
    """
    best, *others = sorted(likelihoods, key=likelihoods.__getitem__, reverse=True)
    top = likelihoods[best]
    if not others or top - likelihoods[others[0]] >= math.log(2):
        return {best: top}
    mean = top + math.log(sum(math.exp(value - top) for value in likelihoods.values()) / len(likelihoods))
    return {node: value for node, value in likelihoods.items() if value >= mean}


def best_match(root: Node, features: Array) -> tuple[Node, float]:
    """The most specific node that matches, and its log likelihood. Only good matches are expanded (6.1 and 6.2)."""
    matches, settled = {root: -math.inf}, set()
    while any(node.children and node not in settled for node in matches):
        next_level = {}
        for node, likelihood in matches.items():
            children = {} if node in settled else {child: child.log_likelihood(features) for child in node.children}
            if children and max(children.values()) >= likelihood:
                next_level.update(children)
            else:  # a parent that matches better than its children prunes them
                next_level[node] = likelihood
                settled.add(node)
        matches = good_matches(next_level)
    return max(matches.items(), key=lambda match: match[1])
