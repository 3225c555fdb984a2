"""One page, or one CSV, that lists every film of a library."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.export import FORMATS
from explicitscan.export.csv import table
from explicitscan.export.formats import check_destination
from explicitscan.export.templating import fill_page, relative_address
from explicitscan.export.wording import timed_gap
from explicitscan.files import StrPath, write_text
from explicitscan.library.entries import Entry
from explicitscan.rating import SYSTEMS

_COLUMNS = ("film", "rating", "min_age", "decision", "reasons", "gaps", "review", "path", "report", "page")


def write_overview(entries: Sequence[Entry], path: StrPath, *, pages: StrPath | None = None) -> None:
    """Write a page or a CSV, by the path's extension.

    Args:
        pages: The folder that the films' review pages were exported to, if they aren't beside their reports.
    """
    path = Path(path)
    if path.suffix.lower() not in (".html", ".csv"):
        raise ExplicitScanError(f"An overview is a page or a CSV, so {path} must end in .html or .csv.")
    check_destination(path, None)
    rows = [(entry, _page_of(entry, pages)) for entry in entries]
    if path.suffix.lower() == ".csv":
        write_text(path, table(_COLUMNS, (_row(*row) for row in rows)))
    else:
        write_text(path, to_page([(entry, relative_address(page, path) if page else None) for entry, page in rows]))


def to_page(rows: Sequence[tuple[Entry, str | None]]) -> str:
    """The page for some entries, each with the address of its review if it has one."""
    entries = [entry for entry, _ in rows]
    ratings = sorted(filter(None, (entry.rating for entry in entries)), key=lambda rating: rating.min_age or 0)
    tally = Counter(f"at least {r.label}" if r.lower_bound and r.min_age else r.label for r in ratings)
    tally["failed to scan"] = sum(bool(entry.failed_film) for entry in entries)
    tally["without a usable report"] = len(entries) - len(ratings) - tally["failed to scan"]
    boards = [board for name, board in SYSTEMS.items() if any(rating.system == name for rating in ratings)]
    ages = {age: label for board in boards for label, age in board.ages.items()}
    return fill_page(
        "overview.html",
        ("dom.js", "overview.js"),
        rows=rows,
        tally=+tally,
        ages=dict(sorted(ages.items())),
        scopes=list(dict.fromkeys(rating.scope for rating in ratings)),
        decided=any(entry.decision for entry in entries),
    )


def _page_of(entry: Entry, pages: StrPath | None) -> Path | None:
    page = Path(pages, entry.name + FORMATS["html"]) if pages else entry.path.with_suffix(FORMATS["html"])
    return page if entry.rating and page.is_file() else None


def _row(entry: Entry, page: Path | None) -> tuple[object, ...]:
    rating, decision = entry.rating, entry.decision
    reasons = [*(rating.reasons if rating else [entry.error or ""]), *(decision.reasons[:3] if decision else ())]
    return (
        entry.name,
        str(rating or "not rated"),
        "" if rating is None or rating.min_age is None else rating.min_age,
        decision.action if decision else "",
        " ".join(reasons),
        " ".join(f"{timed_gap(gap)}." for gap in entry.gaps),
        entry.review,
        (entry.source and entry.source.path) or entry.failed_film or "",
        str(entry.path),
        str(page or ""),
    )
