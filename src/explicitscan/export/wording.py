"""Phrases that several formats share."""

import unicodedata

from explicitscan.results import Gap, ReportData, Segment
from explicitscan.times import timestamp


def one_line(text: str) -> str:
    """Text with no line breaks or control characters."""
    return " ".join("".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split())


def title(segment: Segment) -> str:
    findings = (f"{name} ({found.severity}, {found.score:.2f})" for name, found in segment.categories.items())
    return one_line(", ".join(findings))


def caption(segment: Segment) -> str:
    return one_line(f"{title(segment)}: {segment.summary}" if segment.summary else title(segment))


def unexamined(gap: Gap) -> str:
    return one_line(f"Not examined{'' if gap.modality == 'all' else f' ({gap.modality})'}: {gap.cause}")


def timed_gap(gap: Gap) -> str:
    return f"{timestamp(gap.start)} to {timestamp(gap.end)}. {unexamined(gap)}"


def heading(report: ReportData) -> str:
    return one_line(f"Rating: {report.rating}. {report.rating.scope}")


def milliseconds(start: float, end: float) -> tuple[int, int]:
    """A range in whole milliseconds. It is never empty, since readers drop those."""
    return round(start * 1000), max(round(end * 1000), round(start * 1000) + 1)
