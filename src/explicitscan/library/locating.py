"""Finding a report's film after the two have moved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from explicitscan.files import StrPath, sha256_of
from explicitscan.report import Report


def load_with_film(path: StrPath) -> Report:
    """`Report.load`, with the film's new path if it has moved together with the report."""
    report = Report.load(path)
    source = report.source
    if source.path and not os.path.exists(source.path):
        for candidate in _candidates(source.path, Path(os.path.abspath(path))):
            with suppress(OSError):
                if candidate.is_file() and sha256_of(candidate) == source.sha256:
                    return replace(report, source=replace(source, path=str(candidate)))
    return report


def _candidates(film: str, report: Path) -> Iterator[Path]:
    """Each end of the film's old path, in each folder that holds the report. The nearest come first."""
    # This reads either kind of slash, so the report may come from another system.
    parts = PureWindowsPath(film).parts[1:]
    for folder in report.parents:
        for first in reversed(range(len(parts))):
            yield folder.joinpath(*parts[first:])
