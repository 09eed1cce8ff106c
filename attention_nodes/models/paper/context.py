"""The contextual model of Carbonetto and de Freitas (2003, section 2): a Markov random field over patches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.patches import Patches, softmax, touching

_MOST_ROUNDS = 12  # of belief propagation
_SETTLED = 1e-3  # the largest change of a belief in a round
_LEAST_POTENTIAL = 1e-4  # keeps words that never met from excluding each other


class Neighbourhoods:
    """The patches of many pictures as one graph, so that all of them pass their messages at once."""

    def __init__(self, pictures: Sequence[Patches]) -> None:
        self.counts = np.array([len(picture.features) for picture in pictures])
        self._starts = np.cumsum(self.counts) - self.counts
        pairs = np.vstack([touching(one.layout) + start for one, start in zip(pictures, self._starts, strict=True)])
        directed = np.vstack([pairs, pairs[:, ::-1]])
        order = np.argsort(directed[:, 1], kind="stable")
        self._senders, self._receivers = directed[order].T
        self._opposite = np.argsort(order)[(order + len(pairs)) % max(len(directed), 1)]
        self._reached, self._first_message = np.unique(self._receivers, return_index=True)

    def beliefs(self, log_evidence: Array, potentials: Array) -> Array:
        """Loopy belief propagation, from (patches, words) of log phi, and psi."""
        messages = np.zeros((len(self._senders), len(potentials)))
        total, beliefs = log_evidence, softmax(log_evidence)
        for _ in range(_MOST_ROUNDS if len(messages) else 0):
            messages = np.log(softmax(total[self._senders] - messages[self._opposite]) @ potentials)
            total = log_evidence.copy()
            total[self._reached] += np.add.reduceat(messages, self._first_message)
            before, beliefs = beliefs, softmax(total)
            if np.abs(beliefs - before).max() < _SETTLED:
                break
        return beliefs

    def potentials(self, beliefs: Array) -> Array:
        """How often two words are on adjacent patches, over how often each is on any patch of that picture."""
        shares = beliefs / (np.add.reduceat(beliefs, self._starts).repeat(self.counts, axis=0) + 1e-12)
        return np.asarray(shares[self._senders].T @ shares[self._receivers] / len(self.counts) + _LEAST_POTENTIAL)
