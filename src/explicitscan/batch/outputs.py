"""Where a batch keeps each report. Batches may share a folder, and none loses another's report."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.export import FORMATS
from explicitscan.files import create_text, sha256_of
from explicitscan.report import Report

_OPENING = b'{"format_version"'


def load(output: Path) -> Report | None:
    with suppress(ExplicitScanError):
        return Report.load(output)
    return None


def distinct(output: Path, source: Path) -> Path:
    """The name for a source's report when the plain one belongs to something else."""
    digest = hashlib.sha256(os.fsencode(os.path.abspath(source))).hexdigest()[:8]
    return output if output.stem.endswith(f".{digest}") else output.with_name(f"{output.stem}.{digest}.json")


def settle(output: Path, source: Path) -> Path:
    """`output`, unless it is taken or this source already has its report elsewhere."""
    other = distinct(output, source)
    return other if os.path.exists(other) or _is_taken(output, source) else output


def _is_taken(output: Path, source: Path) -> bool:
    report = load(output)
    try:
        if report is None:
            if not output.is_file():
                return False
            with output.open("rb") as file:
                return not _OPENING.startswith(file.read(len(_OPENING)))
        owner = report.source.path
        if owner == os.path.abspath(source):
            return False
        # A film that can't be found from here may be on another machine. Only the same bytes show that it has moved.
        return not owner or os.path.exists(owner) or not source.is_file() or sha256_of(source) != report.source.sha256
    except OSError:
        return True


def _subject(report: Report) -> tuple[str | None, str | None]:
    return report.source.path, report.source.content_hash


def beside(output: Path, format: str) -> Path:
    return output.with_name(output.stem + FORMATS[format])


def set_aside(output: Path) -> None:
    """Rename a report and its other formats to `.stale`, so that they can't vouch for new content."""
    stale = output.with_name(f"{output.name}.stale")
    report, older = load(output), load(stale)
    # Another batch may be doing the same.
    with suppress(FileNotFoundError):
        # One path can hold different films in turn, as a removable disk does.
        if older and (digest := older.source.sha256) and not (report and report.source.sha256 == digest):
            stale.replace(output.with_name(f"{output.name}.{hashlib.sha256(digest.encode()).hexdigest()[:8]}.stale"))
    for path in (beside(output, format) for format in reversed(FORMATS)):
        with suppress(FileNotFoundError):
            if path.is_file() or path.is_symlink():
                path.replace(path.with_name(f"{path.name}.stale"))


def save(report: Report, output: Path, source: Path) -> Path:
    """Write a report, replacing only an earlier try at the same file, and return where it went.

    Another batch may have taken the name while the source was being scanned.
    """
    text = report.to_json()
    while not create_text(output, text):
        earlier = load(output)
        if earlier and _subject(earlier) == _subject(report):
            report.save(output)
            break
        settled = settle(output, source)
        if settled == output:
            set_aside(output)
        output = settled
    return output
