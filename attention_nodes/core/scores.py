"""Between scores, from 0 to 1, and their log odds."""

import math

SURE = 4.0  # log odds: about what an object with enough pictures gets in a new view
_REPEAT_DOUBT = 0.25  # of the shortfall; chosen for F1 on the search sets (docs/benchmarks.md)


def log_odds_of(score: float) -> float:
    return math.log((score + 1e-9) / (1 - score + 1e-9))


def score_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def doubted(log_odds: float, best: float, doubt: float = _REPEAT_DOUBT) -> float:
    """The best find of a kind shows how well it is seen here. One far behind that is likely another thing."""
    return log_odds - doubt * max(min(best, SURE) - log_odds, 0.0)
