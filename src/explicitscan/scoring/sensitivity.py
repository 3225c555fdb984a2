"""How readily a pipeline flags."""

import math

from explicitscan.errors import unknown

#: What each level adds to every threshold's log odds.
SENSITIVITIES = {"low": 1.5, "normal": 0.0, "high": -1.0}


def check_sensitivity(sensitivity: str) -> str:
    level = str(sensitivity).strip().lower()
    if level not in SENSITIVITIES:
        raise unknown("sensitivity", sensitivity, SENSITIVITIES)
    return level


def threshold_at(sensitivity: str, normal: float) -> float:
    """A category's threshold at a sensitivity, from its normal one."""
    return shifted(normal, shift) if (shift := SENSITIVITIES[sensitivity]) else normal


def shifted(threshold: float, shift: float) -> float:
    """A threshold with `shift` added to its log odds."""
    return round(1 / (1 + (1 / threshold - 1) * math.exp(-shift)), 4)
