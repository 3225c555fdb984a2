"""How bad an event is. The score plays no part: it only says how sure we are."""

from explicitscan.categories import is_physical
from explicitscan.report import SEVERITIES, Severity

SUSTAINED_SECONDS = 10.0
PERSISTENT_SECONDS = 60.0
_GRAVE = ("shooting", "abuse")


def judge_severity(category: str, seconds: float, *, weapon: bool = False, blood: bool = False) -> Severity:
    """Start at mild, and go up a step for each thing that makes a violent act worse."""
    if not is_physical(category):
        return "mild"
    sustained = seconds >= SUSTAINED_SECONDS
    steps = (
        (category in _GRAVE)
        + sustained
        + (seconds >= PERSISTENT_SECONDS)
        + blood
        # A gun is implied by shooting, so it isn't counted twice.
        + (weapon and category != "shooting")
    )
    # Gunfire that is only heard, with nobody seen armed or hurt, stops at moderate.
    if category == "shooting" and not (weapon or blood):
        steps = min(steps, 1)
    return SEVERITIES[min(steps, 2)]
