"""Verdicts become a report's segments and rating, which everything else reads."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from explicitscan.categories import CategoryRecord
from explicitscan.errors import ExplicitScanError
from explicitscan.rating import rate
from explicitscan.results import Evidence, Finding, ReportData, Segment, Verdict

AnyReport = TypeVar("AnyReport", bound=ReportData)


def apply(
    report: AnyReport,
    verdicts: Iterable[Verdict],
    records: Mapping[str, CategoryRecord] | None = None,
    watched: bool | None = None,
) -> AnyReport:
    """The report with these verdicts in place of its own. `records` describes categories that its scan lacks."""
    verdicts = sorted(verdicts, key=lambda verdict: (verdict.start, verdict.end, verdict.index or 0))
    used = {name for verdict in verdicts for name in verdict.categories}
    own = {name: record for name, record in report.records.items() if name in report.checked}
    others = {name: record for name, record in {**report.records, **(records or {})}.items() if name in used}
    reviewed = replace(
        report,
        segments=[segment for segment, _ in standing(report.detected, verdicts)],
        verdicts=verdicts,
        records=own | {name: record for name, record in others.items() if name not in report.checked},
        watched=report.watched if watched is None else watched,
    )
    if problem := contradiction(reviewed):
        raise ExplicitScanError(f"These verdicts can't be used: {problem}.")
    return rerate(reviewed, report.rating.system)


def rerate(report: AnyReport, system: str) -> AnyReport:
    rating = rate(report.segments, system, complete=report.complete, checked=report.checked, records=report.records)
    return replace(report, rating=rating)


def standing(detected: list[Segment], verdicts: list[Verdict]) -> list[tuple[Segment, Verdict]]:
    """Each segment that counts, in time order, with the verdict that makes it or would confirm it."""
    judged = {verdict.index: verdict for verdict in verdicts}
    pairs = [
        (_corrected(judged[index]), judged[index]) if index in judged else (segment, confirming(segment, index))
        for index, segment in enumerate(detected)
        if index not in judged or judged[index].categories
    ]
    pairs += [(_corrected(verdict), verdict) for verdict in verdicts if verdict.index is None and verdict.categories]
    # By start alone, so that the scan's own segments keep their order, which verdicts' indexes rely on.
    return sorted(pairs, key=lambda pair: pair[0].start)


def confirming(segment: Segment, index: int | None) -> Verdict:
    severities = {name: finding.severity for name, finding in segment.categories.items()}
    return Verdict(segment.start, segment.end, severities, segment, index)


def contradiction(report: ReportData) -> str | None:
    """What is wrong with a report's verdicts, if anything."""
    if not report.verdicts:
        return None
    indexes = [verdict.index for verdict in report.verdicts if verdict.index is not None]
    if len(set(indexes)) < len(indexes) or max(indexes, default=-1) >= len(report.detected):
        return "they don't each point at a segment of their own"
    for verdict in report.verdicts:
        if verdict.end < verdict.start:
            return "a verdict ends before it starts"
        if not verdict.found and (verdict.index is not None or not verdict.categories):
            return "a verdict is neither on a segment nor an added one"
        if not all(name.strip() and name.isprintable() for name in verdict.categories):
            return "a category's name must be one line of text"
    return None


def _corrected(verdict: Verdict) -> Segment:
    found, action = verdict.found, verdict.action
    assert action != "reject"
    said = found.categories if found else {}
    findings = {
        name: Finding(said[name].score if name in said else 1.0, severity)
        for name, severity in verdict.categories.items()
    }
    main = found.category if found and found.category in findings else next(iter(findings))
    evidence, summary = (found.evidence, found.summary) if found else (Evidence(), None)
    if verdict.cleared:
        # The model's summary names what it took this for. The captioner's own words were never steered by that.
        evidence = replace(evidence, word=None)
        summary = evidence.scene and f"On screen: {evidence.scene}."
    first = findings[main]
    return Segment(
        verdict.start, verdict.end, main, first.score, first.severity, findings, evidence, summary, verdict=action
    )
