"""What the page sends when a reviewer decides something, and what that does to a report."""

from dataclasses import dataclass, field

from explicitscan.categories import CategoryRecord
from explicitscan.report import Report, Verdict
from explicitscan.verdicts import apply
from explicitscan.verdicts.matching import match, subject_of


@dataclass(frozen=True)
class Change:
    """One decision. It says nothing of the other verdicts, so that changes from two tabs add up."""

    drop: list[Verdict] = field(default_factory=list)
    put: list[Verdict] = field(default_factory=list)
    records: dict[str, CategoryRecord] = field(default_factory=dict)
    watched: bool | None = None

    def applied_to(self, report: Report) -> Report:
        drop, put = _located(self.drop, report), _located(self.put, report)
        gone = set(map(subject_of, [*drop, *put]))
        kept = [verdict for verdict in report.verdicts if subject_of(verdict) not in gone]
        return apply(report, [*kept, *put], self.records, self.watched)


@dataclass(frozen=True)
class Changes:
    """`sha256` is of the film that the page shows."""

    sha256: str | None
    changes: list[Change]


def _located(verdicts: list[Verdict], report: Report) -> list[Verdict]:
    """The report may have been scanned again since the page was opened."""
    detected = report.detected
    current = [v for v in verdicts if v.index is None or detected[v.index : v.index + 1] == [v.found]]
    return current + match((verdict for verdict in verdicts if verdict not in current), detected)
