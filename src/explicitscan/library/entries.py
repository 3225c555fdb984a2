"""The reports in a folder, each boiled down to what an overview shows."""

import gc
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.export import format_for
from explicitscan.export.wording import review_state
from explicitscan.files import StrPath
from explicitscan.library.failures import SUFFIX, read_failure
from explicitscan.library.outlines import read_report
from explicitscan.library.selection import is_housekeeping
from explicitscan.policy import Decision, Policy
from explicitscan.results import Gap, Rating, Source


@dataclass(frozen=True)
class Entry:
    """One film of a library. If it has no usable report, `error` says why, and it has no `source` or `rating`.

    Attributes:
        path: Where its report is, or the note that its scan failed.
        name: The report's path within the folder, without `.json`. For a batch, that is the film's within the library.
        review: How far its review has come, in words.
        unreviewed: How many of its segments have no verdict.
        reviewed: Whether it holds any of a reviewer's work.
        failed_film: The film's path, if its scan failed and left no report.
    """

    path: Path
    name: str
    source: Source | None = None
    rating: Rating | None = None
    gaps: list[Gap] = field(default_factory=list)
    decision: Decision | None = None
    review: str = ""
    unreviewed: int = 0
    reviewed: bool = False
    error: str | None = None
    failed_film: str | None = None


def read_library(folder: StrPath, *, rating: str | None = None, policy: Policy | None = None) -> list[Entry]:
    """An entry for each report or failed scan under a folder, in order of name. Other programs' JSON is passed over.

    Args:
        rating: Rate each by this system, whichever it was scanned with.
        policy: Gives each a `decision`.
    """
    with _collector_paused():
        entries = _one_for_each_film(_without_mended(list(read_entries(Path(folder), rating, policy))))
    if not entries:
        raise ExplicitScanError(f"{folder} holds no reports. Make them with: explicitscan scan FILMS --output {folder}")
    return sorted(entries, key=lambda entry: entry.name.casefold())


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reports make thousands of short-lived objects and no cycles, and looking for cycles takes a third of the time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def read_entries(root: Path, rating: str | None = None, policy: Policy | None = None) -> Iterator[Entry]:
    failures: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=failures.append):
        folders[:] = sorted(name for name in folders if not is_housekeeping(name))
        present = set(names)
        for name in sorted(name for name in names if not name.startswith("._")):
            path = Path(folder, name)
            if name.lower().endswith(".json") and not (path.exists() and not path.is_file()):
                if entry := read_entry(path, path.relative_to(root).as_posix()[:-5], rating, policy):
                    yield entry
            elif name.endswith(SUFFIX):
                if entry := _read_note(path, path.relative_to(root).as_posix().removesuffix(SUFFIX)):
                    yield entry
            elif name.endswith(".json.stale") and format_for(path.stem) == "json":
                if path.stem in present or name.removesuffix(".json.stale") + SUFFIX in present:
                    continue
                error = f"{path}: the film has changed, and its new scan did not finish."
                yield Entry(path, path.with_suffix("").relative_to(root).as_posix()[:-5], error=error)
    for failure in failures:
        path = Path(failure.filename)
        yield Entry(path, os.path.relpath(path, root), error=f"Can't read {path}: {failure.strerror}.")


def read_entry(path: Path, name: str, rating: str | None = None, policy: Policy | None = None) -> Entry | None:
    try:
        # Only a rule on scores looks at the timeline.
        report = read_report(path, outline=not (policy and any(rule.min_score for rule in policy.rules)))
    except ExplicitScanError as error:
        return Entry(path, name, error=str(error))
    if report is None:
        return None
    report = report.rated(rating) if rating else report
    decision = policy.decide(report) if policy else None
    unreviewed = sum(not segment.verdict for segment in report.segments)
    state = review_state(report)
    return Entry(path, name, report.source, report.rating, report.gaps, decision, state, unreviewed, report.reviewed)


def _read_note(path: Path, name: str) -> Entry | None:
    try:
        failure = read_failure(path)
    except OSError as error:
        return Entry(path, name, error=f"Can't read {path}: {error.strerror}.")
    if failure is None or failure.film_was_removed:
        return None
    return Entry(path, name, error=f"The scan failed: {failure.error}", failed_film=failure.film)


def _without_mended(entries: list[Entry]) -> list[Entry]:
    """A batch removes a film's note, but a scan of that one file into the same place doesn't."""
    scanned = {(entry.name, entry.source.path) for entry in entries if entry.source and entry.source.path}
    return [entry for entry in entries if (entry.name, entry.failed_film) not in scanned]


def _one_for_each_film(entries: list[Entry]) -> list[Entry]:
    """A report that a page saved may lie beside the one that it came from. The latest review counts."""
    films: dict[object, list[Entry]] = {}
    for entry in entries:
        source = entry.source
        films.setdefault((source.path, source.sha256) if source and source.path else entry.path, []).append(entry)
    for rivals in (rivals for rivals in films.values() if len(rivals) > 1):
        rivals.sort(key=lambda entry: (entry.reviewed, entry.path.stat().st_mtime), reverse=True)
        passed_over = ", ".join(str(entry.path) for entry in rivals[1:])
        warnings.warn(f"{rivals[0].path} is used in place of {passed_over}, of the same film.", stacklevel=3)
    return [rivals[0] for rivals in films.values()]
