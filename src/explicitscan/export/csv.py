"""A row for each category of each segment, and for each unexamined range."""

import csv
import io
from collections.abc import Iterable, Sequence

from explicitscan.export.wording import one_line, unexamined
from explicitscan.results import ReportData

_COLUMNS = ("path", "start", "end", "kind", "category", "score", "severity", "summary", "evidence", "rating", "verdict")


def to_csv(report: ReportData) -> str:
    rating = str(report.rating)
    rows = [
        (
            s.start,
            s.end,
            "segment",
            name,
            f.score,
            f.severity,
            s.summary or "",
            str(s.evidence),
            rating,
            s.verdict or "",
        )
        for s in report.segments
        for name, f in s.categories.items()
    ]
    gaps = [(gap.start, gap.end, "unexamined", "", "", "", unexamined(gap), "", rating, "") for gap in report.gaps]
    return table(_COLUMNS, ((report.source.path or "", *row) for row in sorted([*rows, *gaps], key=lambda x: x[:2])))


def table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A CSV that a spreadsheet opens with every text as text."""
    # Excel reads UTF-8 only after a byte order mark.
    text = io.StringIO("\ufeff")
    text.seek(1)
    text.write(",".join(columns) + "\r\n")
    # With every text quoted, a spreadsheet that splits on semicolons can't start a cell inside one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from reading text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else one_line(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
