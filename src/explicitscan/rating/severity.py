"""How bad an event is. A high score makes it no worse: that only says how sure we are."""

from explicitscan.categories import SEVERITIES, CategoryRecord, Severity

SUSTAINED_SECONDS = 10.0
PERSISTENT_SECONDS = 60.0


def judge_severity(
    record: CategoryRecord, seconds: float, *, weapon: bool = False, blood: bool = False, fireball: bool = False
) -> Severity:
    """Start at the category's own severity, and go up a step for each thing that makes a violent act worse."""
    # Gunfire that is only heard, with nobody seen armed or hurt, gets no worse by lasting.
    if not record.physical or (record.implies_weapon and not (weapon or blood)):
        return record.severity
    seen = (blood, weapon and not record.implies_weapon, fireball and record.burns)
    worse = (seconds >= SUSTAINED_SECONDS, seconds >= PERSISTENT_SECONDS, *seen)
    return SEVERITIES[min(SEVERITIES.index(record.severity) + sum(worse), len(SEVERITIES) - 1)]
