"""The arguments of `Report.review` become verdicts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from explicitscan.categories import (
    DEFAULT_CATEGORIES,
    NORMAL,
    SEVERITIES,
    Category,
    CategoryRecord,
    Severity,
    record_of,
)
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.rating import judge_severity
from explicitscan.results import Evidence, ReportData, Verdict
from explicitscan.verdicts.applying import standing


def known_records(report: ReportData) -> dict[str, CategoryRecord]:
    """The categories that a reviewer may choose from without making a new one."""
    flagged = (name for segment in report.segments for name in segment.categories)
    return {name: report.record(name) for name in (*report.checked, *DEFAULT_CATEGORIES, *report.records, *flagged)}


class Draft:
    """A report's verdicts while they are being changed. Indexes keep referring to the report as it was."""

    def __init__(self, report: ReportData, new_categories: Iterable[str | Category]) -> None:
        self.records = known_records(report)
        for item in [new_categories] if isinstance(new_categories, str | Category) else new_categories:
            name, min_age = (item, None) if isinstance(item, str) else (item.name, item.min_age)
            if name == NORMAL:
                raise ExplicitScanError(f"{NORMAL!r} is not a category. Reject the segment instead.")
            if name not in self.records or min_age is not None:
                self.records[name] = replace(record_of(name), min_age=min_age)
        self._report = report
        self._subjects = [verdict for _, verdict in standing(report.detected, report.verdicts)]
        self._decided: dict[int, Verdict] = {}
        self._undone: list[Verdict] = []
        self._added: list[Verdict] = []

    @property
    def verdicts(self) -> list[Verdict]:
        gone = {id(verdict) for verdict in (*self._undone, *(self._subjects[index] for index in self._decided))}
        kept = [verdict for verdict in self._report.verdicts if id(verdict) not in gone]
        # Rejecting an added segment deletes it.
        kept += [verdict for verdict in self._decided.values() if verdict.found or verdict.categories]
        return kept + [new for i, new in enumerate(self._added) if new not in (*kept, *self._added[:i])]

    def undo(self, index: int) -> None:
        self._undone.append(_pick(self._report.verdicts, index, "verdict"))

    def confirm(self, index: int) -> None:
        self._decide(index, _pick(self._subjects, index, "segment"))

    def relabel(self, index: int, labels: str | Sequence[str] | None) -> None:
        """None rejects the segment."""
        subject = _pick(self._subjects, index, "segment")
        self._decide(index, replace(subject, categories={} if labels is None else self._labelled(subject, labels)))

    def set_severity(self, index: int, severity: Severity) -> None:
        subject = _pick(self._subjects, index, "segment")
        verdict = self._decided.get(index, subject)
        if not verdict.categories:
            raise ExplicitScanError(f"Segment {index} is rejected, so it can't have a severity.")
        self._decided[index] = _with_severity(verdict, severity)

    def add(self, entry: Sequence[Any]) -> None:
        if not isinstance(entry, tuple | list) or len(entry) not in (3, 4):
            raise ExplicitScanError(f"Add a list of (start, end, category), and {entry!r} is not one of those.")
        start, end, labels, *severity = entry
        duration = self._report.source.duration
        if not (isinstance(start, Real) and isinstance(end, Real) and 0 <= float(start) < min(float(end), duration)):
            raise ExplicitScanError(
                f"Can't add a segment from {start!r} to {end!r}: times are seconds, from 0 to the file's {duration:g}, "
                "and the end must come after the start."
            )
        verdict = Verdict(float(start), min(float(end), duration), {})
        verdict = replace(verdict, categories=self._labelled(verdict, labels))
        self._added.append(_with_severity(verdict, *severity) if severity else verdict)

    def _decide(self, index: int, verdict: Verdict) -> None:
        if self._decided.setdefault(index, verdict) != verdict:
            raise ExplicitScanError(f"Segment {index} is given two verdicts. Confirm, reject or relabel it.")

    def _labelled(self, subject: Verdict, labels: str | Sequence[str]) -> dict[str, Severity]:
        """Each label with the severity that it has here already, or else the one that a scan would give it."""
        names = list(labels) if isinstance(labels, list | tuple) else [labels]
        if not names or NORMAL in names:
            raise ExplicitScanError("A segment needs a category. To call one normal, reject it.")
        seen = subject.found.evidence if subject.found else Evidence()
        labelled = {}
        for name in names:
            if not isinstance(name, str) or name not in self.records:
                raise ExplicitScanError(f"{unknown('category', name, self.records)} List a new one in new_categories.")
            judged = judge_severity(
                self.records[name], subject.end - subject.start, weapon=seen.weapon, blood=seen.blood
            )
            labelled[name] = subject.categories.get(name, judged)
        return labelled


def _pick(verdicts: Sequence[Verdict], index: object, kind: str) -> Verdict:
    if isinstance(index, bool) or not isinstance(index, Integral) or not 0 <= int(index) < len(verdicts):
        raise ExplicitScanError(f"There is no {kind} {index!r}. The report has {len(verdicts)}, counted from 0.")
    return verdicts[int(index)]


def _with_severity(verdict: Verdict, severity: Severity) -> Verdict:
    if severity not in SEVERITIES:
        raise unknown("severity", severity, SEVERITIES)
    return replace(verdict, categories=dict.fromkeys(verdict.categories, severity))
