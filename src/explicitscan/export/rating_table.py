"""The rating rules as a table, so that the review page can follow them without having them written in its script.

It rests on one fact about the rules: what a finding earns depends on at most one other segment, such as a second
expletive. So each kind of finding is rated alone and beside each other kind, and the page takes the highest.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

from explicitscan.categories import SEVERITIES, CategoryRecord, Severity
from explicitscan.rating import SYSTEMS, judge_severity, rate
from explicitscan.results import Evidence, Finding, Rating, ReportData, Segment

# No rule tells apart two lengths that are beyond this many seconds, or within one whole second.
_LONGEST = 120
_FLAGS = (0, 1)


def rating_table(report: ReportData, records: dict[str, CategoryRecord]) -> dict[str, Any]:
    """For `records`, and for a new category with each age that it might be given."""
    ages = sorted({*SYSTEMS[report.rating.system].ages.values()} - {0})
    fresh = {str(age or ""): CategoryRecord(f"\0{age}", min_age=age) for age in (None, *ages)}
    rater = _Rater(report, [*records.values(), *fresh.values()])
    return {
        "steps": rater.steps,
        "known": {name: rater.rows_for(record) for name, record in records.items()},
        "fresh": {age: rater.rows_for(record) for age, record in fresh.items()},
        "kinds": rater.kinds(),
        "ratings": rater.wordings(),
    }


class _Rater:
    """Rates made-up segments as the report's own would be.

    Attributes:
        steps: The lengths at which a severity or a rating changes.
    """

    def __init__(self, report: ReportData, records: Iterable[CategoryRecord]) -> None:
        self._report, self._records = report, {record.name: record for record in records}
        self._kinds: dict[object, tuple[int, Segment]] = {}
        self._seen: dict[int, Rating] = {}
        self._rate()
        traits = [self._traits(seconds) for seconds in range(_LONGEST + 1)]
        self.steps = [seconds for seconds, found in enumerate(traits) if not seconds or found != traits[seconds - 1]]

    def rows_for(self, record: CategoryRecord) -> dict[str, Any]:
        """A category's usual severity by `step weapon blood`, and its kind by `step severity blood borderline`."""
        return {
            "severity": {
                f"{step} {weapon} {blood}": judge_severity(record, step, weapon=bool(weapon), blood=bool(blood))
                for step, weapon, blood in product(self.steps, _FLAGS, _FLAGS)
            },
            "kind": {
                f"{step} {severity} {blood} {borderline}": self._kind(record, step, severity, blood, borderline)
                for step, severity, blood, borderline in product(self.steps, SEVERITIES, _FLAGS, _FLAGS)
            },
        }

    def kinds(self) -> list[dict[str, Any]]:
        """The age that each kind earns alone, and beside each kind. It is 0 where the other earns more."""
        samples = [segment for _, segment in self._kinds.values()]
        kinds = []
        for sample in samples:
            alone, pairs = self._rate(sample), [self._rate(sample, other) for other in samples]
            kinds.append(
                {
                    "alone": _earned(alone),
                    "beside": list(map(_earned, pairs)),
                    "doubtful": 0 in alone.review,
                    "doubtfulBeside": [int(0 in pair.review) for pair in pairs],
                    "letters": self._rate(sample, sample).descriptors,
                    "unrated": bool(alone.unrated),
                }
            )
        return kinds

    def wordings(self) -> dict[int, dict[str, Any]]:
        """By age, the rating's label, and its text for each choice of descriptors."""
        letters = sorted({x for _, sample in self._kinds.values() for x in self._rate(sample, sample).descriptors})
        choices = [
            [x for x, on in zip(letters, ons, strict=True) if on] for ons in product(_FLAGS, repeat=len(letters))
        ]
        return {
            age: {
                "label": rating.label,
                "min_age": rating.min_age,
                "texts": {"".join(chosen): str(replace(rating, descriptors=chosen, unrated=[])) for chosen in choices},
            }
            for age, rating in self._seen.items()
        }

    def _traits(self, seconds: int) -> list[object]:
        physical = [record for record in self._records.values() if record.physical]
        severities = [
            judge_severity(record, seconds, weapon=bool(weapon), blood=bool(blood))
            for record, weapon, blood in product(physical, _FLAGS, _FLAGS)
        ]
        return [
            *severities,
            *(_earned(self._rate(_sample(record, seconds, "strong", 1, 0))) for record in physical[:1]),
        ]

    def _kind(self, record: CategoryRecord, seconds: int, severity: Severity, blood: int, borderline: int) -> int:
        sample = _sample(record, seconds, severity, blood, borderline)
        ages = _earned(self._rate(sample)), _earned(self._rate(sample, sample))
        # Findings that the rules treat alike share a kind, which keeps the table small.
        key = record.counts_as, record.min_age, ages, record.counts_as and (severity, borderline)
        return self._kinds.setdefault(key, (len(self._kinds), sample))[0]

    def _rate(self, *segments: Segment) -> Rating:
        report = self._report
        rating = rate(
            segments, report.rating.system, complete=report.complete, checked=report.checked, records=self._records
        )
        self._seen[rating.min_age or 0] = rating
        return rating


def _earned(rating: Rating) -> int:
    """The age that the first of the rated segments earns, if that is the highest."""
    return (rating.min_age or 0) if 0 in rating.segments else 0


def _sample(record: CategoryRecord, seconds: int, severity: Severity, blood: int, borderline: int) -> Segment:
    findings = {record.name: Finding(1.0, severity)}
    evidence = Evidence(blood=bool(blood))
    return Segment(0.0, seconds, record.name, 1.0, severity, findings, evidence, borderline=bool(borderline))
