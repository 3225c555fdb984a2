"""Phrases that several formats share."""

import unicodedata

from explicitscan.results import Gap, ReportData, Segment
from explicitscan.times import timestamp


def one_line(text: str) -> str:
    """Text with no line breaks or control characters."""
    return " ".join("".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split())


def title(segment: Segment) -> str:
    findings = (
        f"{name} ({found.severity}, {'reviewed' if segment.verdict else f'{found.score:.2f}'})"
        for name, found in segment.categories.items()
    )
    return one_line(", ".join(findings))


def caption(segment: Segment) -> str:
    return one_line(f"{title(segment)}: {segment.summary}" if segment.summary else title(segment))


def unexamined(gap: Gap) -> str:
    return one_line(f"Not examined{'' if gap.modality == 'all' else f' ({gap.modality})'}: {gap.cause}")


def timed_gap(gap: Gap) -> str:
    return f"{timestamp(gap.start)} to {timestamp(gap.end)}. {unexamined(gap)}"


def heading(report: ReportData) -> str:
    return one_line(f"Rating: {report.rating}. {report.rating.scope}")


def review_state(report: ReportData) -> str:
    """Such as `2 of 3 reviewed, 1 added`."""
    judged = sum(verdict.index is not None for verdict in report.verdicts)
    total = len(report.detected)
    added, unmatched = sum(not verdict.found for verdict in report.verdicts), len(report.unmatched)
    parts = {
        f"{judged} of {total} reviewed": total,
        f"{added} added": added,
        f"{unmatched} no longer matched": unmatched,
        "the rest watched": report.watched,
    }
    return ", ".join(text for text, applies in parts.items() if applies) or "nothing flagged"


def milliseconds(start: float, end: float) -> tuple[int, int]:
    """A range in whole milliseconds. It is never empty, since readers drop those."""
    return round(start * 1000), max(round(end * 1000), round(start * 1000) + 1)
