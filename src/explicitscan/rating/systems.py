"""The boards' age ratings, from a report's segments."""

from collections.abc import Sequence
from dataclasses import dataclass

from explicitscan.categories import DEFAULT_CATEGORIES, VIOLENT, is_physical, is_violent
from explicitscan.errors import unknown
from explicitscan.report import SEVERITIES, Rating, Segment
from explicitscan.times import timestamp

_TIMES_QUOTED = 3


@dataclass(frozen=True)
class System:
    """A board's labels with their minimum ages, lowest first, and the label that each tier of swearing earns.

    Mild, moderate and strong violence earn the second, third and fourth label.
    """

    ages: dict[str, int]
    language: tuple[str, str, str]


SYSTEMS = {
    "mpa": System({"G": 0, "PG": 8, "PG-13": 13, "R": 17}, ("PG", "PG", "PG-13")),
    "tv": System({"TV-G": 0, "TV-PG": 8, "TV-14": 14, "TV-MA": 17}, ("TV-PG", "TV-14", "TV-MA")),
    "bbfc": System({"U": 0, "PG": 8, "12": 12, "15": 15}, ("PG", "12", "15")),
}


def system_named(name: str) -> str:
    """The key in `SYSTEMS` for a name such as `MPA` or `US TV`."""
    key = "".join(filter(str.isalpha, name.lower())).removeprefix("us")
    if key not in SYSTEMS:
        raise unknown("rating system", name, SYSTEMS)
    return key


def rate(
    segments: Sequence[Segment],
    system: str = "mpa",
    *,
    complete: bool = True,
    checked: Sequence[str] = DEFAULT_CATEGORIES,
) -> Rating:
    """Rate a list of segments. The highest category decides."""
    system = system_named(system)
    board = SYSTEMS[system]
    labels = list(board.ages)

    violent = [i for i, segment in enumerate(segments) if any(map(is_violent, segment.categories))]
    review = violent if len(violent) == 1 and segments[violent[0]].borderline else []
    expletives = sum(_is_expletive(segment) for segment in segments)

    # (level, category, severity) -> the segments that earn it
    earned: dict[tuple[int, str, str], list[int]] = {}
    for index, segment in enumerate(segments):
        for category, finding in segment.categories.items():
            tier = SEVERITIES.index(finding.severity)
            if category == "profanity":
                repeated = system == "mpa" and finding.severity == "strong" and expletives > 1
                level = labels.index("R" if repeated else board.language[tier])
            elif is_violent(category) and index not in review:
                level = tier + 1
            else:
                continue
            earned.setdefault((level, category, finding.severity), []).append(index)

    top = max((level for level, _, _ in earned), default=0)
    causes = {key[1:]: indexes for key, indexes in earned.items() if key[0] == top}
    reasons = [
        _reason(f"{severity} {name}", [segments[i] for i in found]) for (name, severity), found in causes.items()
    ]
    reasons += [_reason(f"Not counted, needs review: borderline {segments[i].category}", [segments[i]]) for i in review]
    if not complete:
        reasons.append("Part of the file was not examined, so the real rating may be higher.")
    elif not reasons:
        reasons.append("Nothing was found that raises the rating.")

    rated = top > 0 or (complete and any(is_violent(name) or name == "profanity" for name in checked))
    letters = {"L" if name == "profanity" else "V" for name, _ in causes}
    return Rating(
        system=system,
        label=labels[top] if rated else "not rated",
        min_age=board.ages[labels[top]] if rated else None,
        reasons=reasons,
        segments=sorted({index for found in causes.values() for index in found}),
        review=review,
        descriptors=sorted(letters) if system == "tv" else [],
        lower_bound=not complete,
        scope=_scope(checked),
    )


def _is_expletive(segment: Segment) -> bool:
    return "profanity" in segment.categories and segment.categories["profanity"].severity == "strong"


def _reason(what: str, segments: Sequence[Segment]) -> str:
    times = ", ".join(timestamp(segment.start)[:8] for segment in segments[:_TIMES_QUOTED])
    more = f" and {len(segments) - _TIMES_QUOTED} more" if len(segments) > _TIMES_QUOTED else ""
    return f"{what[0].upper()}{what[1:].replace('_', ' ')} at {times}{more}."


def _scope(checked: Sequence[str]) -> str:
    skipped = [c for c in DEFAULT_CATEGORIES if c not in checked and not (VIOLENT in checked and is_physical(c))]
    scope = "Covers violence and language only: nudity, drugs and themes are not rated."
    return f"{scope} Not checked: {', '.join(skipped)}." if skipped else scope
