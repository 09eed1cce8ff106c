"""Learning an object's gains: one weight for each feature map.

Navalpakkam and Itti (2005, section 6) weight a map by the target's response alone. These profiles learn the weights
that separate the target from its background, which finds it in far fewer fixations.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.learned.cells import LabelledCells

# Tuned together for found@k on the search sets (docs/benchmarks.md).
_PENALTY = 0.06  # on the squared weights of standardised features
_BOX_PENALTY = 2.0  # the same, for the box's code
HARD_CELLS = 600  # of the background that looks most like the target, for each round
_NEWTON_STEPS = 3  # in each round


def fit_gains(samples: Sequence[LabelledCells], clutter: Array, *, rounds: int = 3) -> Array:
    """A (channels + 1, 5) matrix from a cell, and a constant, to log odds of the target and its box code."""
    background = np.vstack([*(sample.background for sample in samples), clutter]).astype(np.float32)
    mean, spread = background.mean(axis=0), background.std(axis=0)
    spread += 0.1 * spread.mean()
    target = (np.vstack([sample.target for sample in samples]) - mean) / spread
    background = (background - mean) / spread
    weights = np.concatenate([sample.weights for sample in samples]).astype(np.float32)
    weights /= weights.sum()

    odds = np.zeros(len(mean) + 1, np.float32)
    chosen = np.arange(len(background)) % (len(background) // HARD_CELLS + 1) == 0
    for _ in range(rounds):
        odds = _logistic(target, weights, background[chosen], odds)
        # Each round adds the background that looks most like the target. The rest stays, or it would be forgotten.
        chosen[np.argsort(-(background @ odds[:-1]), kind="stable")[:HARD_CELLS]] = True

    both = np.column_stack([odds, _ridge(target, weights, np.vstack([sample.boxes for sample in samples]))])
    slopes = both[:-1] / spread[:, None]
    return np.vstack([slopes, both[-1] - mean @ slopes]).astype(np.float32)


def _logistic(target: Array, weights: Array, background: Array, start: Array) -> Array:
    """Newton's method, with the two classes weighted equally."""
    rows = np.pad(np.vstack([target, background]), [(0, 0), (0, 1)], constant_values=1)
    truth = np.arange(len(rows)) < len(target)
    shares = np.concatenate([weights, np.full(len(background), 1 / len(background), np.float32)]) / 2
    penalty = np.append(np.full(len(start) - 1, _PENALTY), 1e-4)

    def loss(odds: Array) -> float:
        return float(shares @ np.logaddexp(0, np.where(truth, -1, 1) * (rows @ odds)) + penalty @ odds**2 / 2)

    odds = start
    for _ in range(_NEWTON_STEPS):
        belief = 0.5 + 0.5 * np.tanh(rows @ odds / 2)
        slope = rows.T @ (shares * (belief - truth)) + penalty * odds
        weighted = rows * np.sqrt(shares * belief * (1 - belief) + 1e-12)[:, None]
        curvature = weighted.T @ weighted + np.diag(penalty)
        step = cv2.solve(curvature, slope[:, None], flags=cv2.DECOMP_CHOLESKY)[1].ravel().astype(np.float32)
        # A full step overshoots when the background has just been swapped for a harder one.
        odds = min((odds - step / 2**halvings for halvings in range(5)), key=loss)
    return odds


def _ridge(rows: Array, weights: Array, values: Array) -> Array:
    mean, typical = weights @ rows, weights @ values
    weighted = (rows - mean).T * weights
    slopes = np.linalg.solve(weighted @ (rows - mean) + _BOX_PENALTY * np.eye(len(mean)), weighted @ (values - typical))
    return np.vstack([slopes, typical - mean @ slopes])
