"""What the commands share that take a report or a folder of them."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from explicitscan.cli.printing import ERROR, complain, worst
from explicitscan.errors import ExplicitScanError, ModelError

if TYPE_CHECKING:
    from explicitscan.files import StrPath
    from explicitscan.library import Entry
    from explicitscan.report import Report


def load_report(path: "StrPath", options: argparse.Namespace) -> "Report":
    """With its film found if the two have moved, and rated as `--rating` asks."""
    from explicitscan.library import load_with_film

    report = load_with_film(path)
    return report.rated(options.rating) if options.rating else report


def for_each(entries: "list[Entry]", work: "Callable[[Entry], int]") -> int:
    """The worst status. One bad report or film never stops the rest."""
    statuses = []
    for entry in entries:
        try:
            if entry.error:
                raise ExplicitScanError(entry.error)
            statuses.append(work(entry))
        except ModelError:
            raise
        except (ExplicitScanError, OSError) as error:
            complain(f"error: {entry.name}: {error}")
            statuses.append(ERROR)
    if failed := statuses.count(ERROR):
        complain(f"{failed} of {len(entries)} failed")
    return worst(statuses)
