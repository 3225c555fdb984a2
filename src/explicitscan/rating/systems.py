"""The boards' age ratings, from a report's segments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from explicitscan.categories import DEFAULT_CATEGORIES, SEVERITIES, CategoryRecord, record_of, unchecked
from explicitscan.errors import unknown
from explicitscan.results import Rating, Segment
from explicitscan.times import timestamp

_TIMES_QUOTED = 3
# The BBFC gives no number for "dwells on injury", so this one is ours.
_DWELLING_SECONDS = 10.0
_DESCRIPTORS: dict[str | None, str] = {"violence": "V", "language": "L"}


@dataclass(frozen=True)
class System:
    """A board's labels with their minimum ages, lowest first, and the label that each kind of finding earns."""

    ages: dict[str, int]
    #: What mild, moderate and strong violence earn.
    violence: tuple[str, str, str]
    #: What strong violence with blood in view earns: briefly, and when it lasts.
    bloody: tuple[str, str]
    #: What mild, moderate and strong language earn.
    language: tuple[str, str, str]
    #: What two or more strong expletives earn.
    repeated: str

    def age_for(self, record: CategoryRecord, segment: Segment, expletives: int) -> int | None:
        """The minimum age that one of a segment's categories asks for, or None if it isn't rated."""
        severity = segment.categories[record.name].severity
        tier, age = SEVERITIES.index(severity), None
        if _graphic(record, segment):
            age = self.ages[self.bloody[segment.end - segment.start >= _DWELLING_SECONDS]]
        elif record.counts_as == "violence":
            age = self.ages[self.violence[tier]]
        elif record.counts_as == "language":
            age = self.ages[self.repeated if severity == "strong" and expletives > 1 else self.language[tier]]
        return age if record.min_age is None else max(age or 0, record.min_age)

    def label_for(self, age: int) -> str:
        """The lowest label that keeps out everyone younger, or else the highest."""
        return next((label for label, least in self.ages.items() if least >= age), list(self.ages)[-1])


SYSTEMS = {
    "mpa": System(
        ages={"G": 0, "PG": 8, "PG-13": 13, "R": 17, "NC-17": 18},
        violence=("PG", "PG-13", "R"),
        bloody=("R", "R"),
        language=("PG", "PG", "PG-13"),
        repeated="R",
    ),
    "tv": System(
        ages={"TV-G": 0, "TV-PG": 8, "TV-14": 14, "TV-MA": 17},
        violence=("TV-PG", "TV-PG", "TV-14"),
        bloody=("TV-MA", "TV-MA"),
        language=("TV-PG", "TV-14", "TV-MA"),
        repeated="TV-MA",
    ),
    "bbfc": System(
        ages={"U": 0, "PG": 8, "12": 12, "15": 15, "18": 18},
        violence=("PG", "12", "15"),
        bloody=("15", "18"),
        language=("PG", "12", "12"),
        repeated="15",
    ),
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
    records: Mapping[str, CategoryRecord] | None = None,
) -> Rating:
    """Rate a list of segments. The highest category decides. `records` holds any that aren't the built-in ones."""
    system = system_named(system)
    board = SYSTEMS[system]

    def record(name: str) -> CategoryRecord:
        return (records or {}).get(name) or record_of(name)

    findings = [(i, record(name), f.severity) for i, s in enumerate(segments) for name, f in s.categories.items()]
    violent = sorted({index for index, category, _ in findings if category.violent})
    review = violent if len(violent) == 1 and segments[violent[0]].borderline else []
    expletives = sum(category.counts_as == "language" and severity == "strong" for _, category, severity in findings)

    # (age, what was found) -> the segments that earn it
    earned: dict[tuple[int, str], list[int]] = {}
    unrated: dict[str, list[int]] = {}
    letters: dict[int, set[str]] = {}
    for index, category, severity in findings:
        age = board.age_for(category, segments[index], expletives)
        if age is None:
            unrated.setdefault(category.name, []).append(index)
        elif age and (index not in review or category.min_age is not None):
            age = max(age, board.ages[board.label_for(age)])
            what = f"{severity} {category.name}" if category.counts_as else category.name
            what += " with blood" * _graphic(category, segments[index])
            earned.setdefault((age, what), []).append(index)
            letters.setdefault(age, set()).update(_DESCRIPTORS.get(category.counts_as, ""))

    top = max((age for age, _ in earned), default=0)
    causes = {what: indexes for (age, what), indexes in earned.items() if age == top}
    explained = [
        *causes.items(),
        *((f"Not counted, needs review: borderline {segments[i].category}", [i]) for i in review),
        *((f"Found but not rated: {name}", indexes) for name, indexes in unrated.items()),
    ]
    reasons = [_reason(what, [segments[i] for i in indexes]) for what, indexes in explained]
    if not complete:
        reasons.append("Part of the file was not examined, so the real rating may be higher.")
    elif not reasons:
        reasons.append("Nothing was found that raises the rating.")

    rated = top > 0 or (complete and any(record(name).counts_as for name in checked))
    return Rating(
        system=system,
        label=board.label_for(top) if rated else "not rated",
        min_age=top if rated else None,
        reasons=reasons,
        segments=sorted({index for found in causes.values() for index in found}),
        review=review,
        descriptors=sorted(letters.get(top, ())) if system == "tv" else [],
        lower_bound=not complete,
        scope=_scope([record(name) for name in checked]),
        unrated=list(unrated),
    )


def _graphic(record: CategoryRecord, segment: Segment) -> bool:
    return record.physical and segment.evidence.blood and segment.categories[record.name].severity == "strong"


def _reason(what: str, segments: Sequence[Segment]) -> str:
    times = ", ".join(timestamp(segment.start)[:8] for segment in segments[:_TIMES_QUOTED])
    more = f" and {len(segments) - _TIMES_QUOTED} more" if len(segments) > _TIMES_QUOTED else ""
    return f"{what[0].upper()}{what[1:].replace('_', ' ')} at {times}{more}."


def _scope(checked: Sequence[CategoryRecord]) -> str:
    scope = "Covers violence and language only: nudity, drugs and themes are not rated."
    if own := [record.name for record in checked if record.min_age is not None]:
        scope = f"Covers only violence, language and your own {', '.join(own)}."
    skipped = unchecked(record.name for record in checked)
    return f"{scope} Not checked: {', '.join(skipped)}." if skipped else scope
