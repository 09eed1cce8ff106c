"""Between scores, from 0 to 1, and their log odds."""

import math

SURE = 4.0  # log odds: about what an object with enough pictures gets in a new view


def log_odds_of(score: float) -> float:
    return math.log((score + 1e-9) / (1 - score + 1e-9))


def score_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
