"""A row for each category of each segment, and for each unexamined range."""

import csv
import io

from explicitscan.export.wording import one_line, unexamined
from explicitscan.results import ReportData

_COLUMNS = ("path", "start", "end", "kind", "category", "score", "severity", "summary", "evidence", "rating")


def to_csv(report: ReportData) -> str:
    rows = [
        (s.start, s.end, "segment", name, found.score, found.severity, s.summary or "", str(s.evidence))
        for s in report.segments
        for name, found in s.categories.items()
    ]
    gaps = [(gap.start, gap.end, "unexamined", "", "", "", unexamined(gap), "") for gap in report.gaps]
    # Excel reads UTF-8 only after a byte order mark.
    text = io.StringIO("\ufeff")
    text.seek(1)
    # With every text quoted, a spreadsheet that splits on semicolons can't start a cell inside one.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    text.write(",".join(_COLUMNS) + "\r\n")
    for row in sorted([*rows, *gaps], key=lambda row: row[:2]):
        writer.writerow(map(_inert, (report.source.path or "", *row, str(report.rating))))
    return text.getvalue()


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from reading text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else one_line(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
