"""What the commands print, and the status that they exit with."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from explicitscan.progress import printable
from explicitscan.times import timestamp

if TYPE_CHECKING:
    from explicitscan.library import Entry
    from explicitscan.policy import Decision
    from explicitscan.report import Report

OK, ERROR, INCOMPLETE, REVIEW, BLOCK = 0, 1, 3, 4, 5
_REASONS = 10


def complain(message: str) -> None:
    print(f"explicitscan: {printable(message)}", file=sys.stderr)


def say(*lines: str) -> None:
    print("\n".join(map(printable, lines)), flush=True)


def write_document(text: str) -> None:
    """Exports are UTF-8, whatever the terminal is."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()


def status_of(report: "Report | Entry", decision: "Decision | None") -> int:
    if decision:
        return {"allow": OK, "review": REVIEW, "block": BLOCK}[decision.action]
    return INCOMPLETE if report.gaps else OK


def worst(statuses: Iterable[int]) -> int:
    return max(statuses, key=(OK, INCOMPLETE, REVIEW, BLOCK, ERROR).index, default=OK)


def decision_lines(decision: "Decision") -> list[str]:
    more = len(decision.reasons) - _REASONS
    reasons = [*decision.reasons[:_REASONS], *([f"and {more} more"] if more > 0 else [])]
    return [f"Decision: {decision.action}", *(f"  {reason}" for reason in reasons)]


def review_lines(report: "Report") -> list[str]:
    from explicitscan.export.wording import review_state

    unmatched = [f"  No longer matches a segment: {verdict}" for verdict in report.unmatched]
    return [f"Review: {review_state(report)}", *unmatched] if report.reviewed else []


def print_report(name: str, report: "Report", decision: "Decision | None") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    say(f"{name} ({timestamp(report.source.duration)[:-2]})")
    if report.segments:
        table = Table(box=None, pad_edge=False)
        for column in ("start", "end", "category", "score", "severity"):
            table.add_column(column, no_wrap=True)
        table.add_column("what happens", overflow="fold")
        for segment in report.segments:
            findings = segment.categories.values()
            details = [segment.summary, f"[{segment.evidence.shares}]"] if segment.summary else [str(segment.evidence)]
            cells = (
                [timestamp(segment.start)[:-2]],
                [timestamp(segment.end)[:-2]],
                list(segment.categories),
                ["reviewed" if segment.verdict else f"{found.score:.2f}" for found in findings],
                [found.severity for found in findings],
                details,
            )
            table.add_row(*(Text("\n".join(map(printable, lines))) for lines in cells))
        Console(width=None if sys.stdout.isatty() else 120).print(table)
    elif report.verdicts:
        say("A reviewer rejected everything that was flagged.")
    else:
        say("Nothing was flagged." if report.complete else "Nothing was flagged in the part that was examined.")
    gaps = [f"NOT EXAMINED {timestamp(g.start)} to {timestamp(g.end)} ({g.modality}): {g.cause}" for g in report.gaps]
    say(
        *gaps,
        *report.notes,
        *review_lines(report),
        f"Rating ({report.rating.system.upper()}): {report.rating}",
        *(f"  {line}" for line in (*report.rating.reasons, report.rating.scope)),
        *(decision_lines(decision) if decision else ()),
    )
