"""What a window's neighbours say about its score."""

import math
from collections.abc import Sequence

_PULL = 0.75
_MOST_LOG_ODDS = 1.6


def in_context(score: float, neighbours: Sequence[float]) -> float:
    """Lower a lone peak part of the way to its higher neighbour. Nothing is raised, and a long event is untouched."""
    if not neighbours or score <= max(neighbours):
        return score
    odds = _log_odds(score)
    return 1 / (1 + math.exp(min(_PULL * (odds - _log_odds(max(neighbours))), _MOST_LOG_ODDS) - odds))


def _log_odds(score: float) -> float:
    return math.log((score + 1e-7) / (1 - score + 1e-7))
