"""Where a batch keeps each report. Batches may share a folder, and none loses another's report."""

import glob
import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from explicitscan.errors import ExplicitScanError
from explicitscan.export import FORMATS, edl
from explicitscan.export.formats import PLAYER_FORMATS, SKIP_FORMATS
from explicitscan.files import create_text, sha256_of, write_text
from explicitscan.library.entries import read_entries
from explicitscan.library.failures import SUFFIX, Failure, read_failure
from explicitscan.library.placing import name_for
from explicitscan.report import Report
from explicitscan.rewriting.ownership import sample_of

_OPENING = b'{"format_version"'


def load(output: Path) -> Report | None:
    with suppress(ExplicitScanError):
        return Report.load(output)
    return None


def _digest(source: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.abspath(source))).hexdigest()[:8]


def distinct(output: Path, source: Path) -> Path:
    """The name for a source's report when the plain one belongs to something else."""
    digest = _digest(source)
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


def has_current(output: Path, source: Path, format: str) -> bool:
    """Whether a report's export needs no writing. A review changes the report, and a target changes a skip file."""
    further = output.with_name(name_for(output, source, format))
    if format in (*PLAYER_FORMATS, *SKIP_FORMATS) or not further.exists():
        return False
    return further.stat().st_mtime_ns >= output.stat().st_mtime_ns


def reviews_in(folder: Path) -> dict[str, Path]:
    """A folder's reviewed reports, by their films' SHA-256. Of several, the latest."""
    reviewed = sorted((entry for entry in read_entries(folder) if entry.reviewed), key=lambda e: e.path.stat().st_mtime)
    return {entry.source.sha256: entry.path.absolute() for entry in reviewed if entry.source and entry.source.sha256}


def with_earlier_verdicts(report: Report, output: Path, reviews: Mapping[str, Path]) -> Report:
    """A new report with the verdicts of the latest one of the same content, wherever that has been put aside."""
    digest = report.source.sha256 or ""
    kept = sorted(output.parent.glob(f"{glob.escape(output.name)}.*.stale"), key=os.path.getmtime, reverse=True)
    places = [output, _stale(output), *kept]
    if elsewhere := reviews.get(digest):
        places += [elsewhere, _stale(elsewhere)]
    same = (earlier for earlier in map(load, places) if earlier and earlier.source.sha256 == digest)
    earlier = next(same, None)
    # A page saves its report under a name of its own, beside one that has no verdicts.
    if elsewhere and elsewhere != output.absolute() and not (earlier and earlier.reviewed):
        earlier = next((other for other in same if other.reviewed), earlier)
    return report.with_verdicts_of(earlier) if earlier and earlier.reviewed else report


def _stale(output: Path, sha256: str | None = None) -> Path:
    """Where a report is put aside: the latest, or else the last one of some content."""
    content = f".{hashlib.sha256(sha256.encode()).hexdigest()[:8]}" if sha256 else ""
    return output.with_name(f"{output.name}{content}.stale")


def set_aside(output: Path) -> None:
    """Rename a report and its other formats to `.stale`, so that they can't vouch for new content."""
    stale = _stale(output)
    report, older = load(output), load(stale)
    # Another batch may be doing the same.
    with suppress(FileNotFoundError):
        # One path can hold different films in turn, as a removable disk does.
        if older and (digest := older.source.sha256) and not (report and report.source.sha256 == digest):
            stale.replace(_stale(output, digest))
    paths = [output.with_name(output.stem + FORMATS[format]) for format in reversed(FORMATS) if format != "nfo"]
    if report and report.source.path:
        # A file of the film's own name may well be someone else's.
        skips = output.with_name(name_for(output, Path(report.source.path), "edl"))
        held = sample_of(skips)
        ours = edl.film_of(held) == edl.stamped_name(report.source.path) and not edl.was_edited(held)
        paths = [skips] * ours + [path for path in paths if path != skips]
    for path in paths:
        with suppress(FileNotFoundError):
            if path.is_file() or path.is_symlink():
                path.replace(_stale(path))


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
    _clear_failures(output, source)
    return output


def note_failure(error: ExplicitScanError, output: Path, source: Path) -> None:
    """Leave a note of why a film has no report. If it has one, only an export or a second try at its gaps failed."""
    failure, report = Failure(os.path.abspath(source), str(error)), load(output)
    if report and report.source.path == failure.film:
        return
    # The error may be that nothing can be written here.
    with suppress(ExplicitScanError, OSError):
        _clear_failures(output, source)
        plain, own = _notes(output, source)
        if not create_text(plain, failure.to_json()):
            write_text(own, failure.to_json())


def _notes(output: Path, source: Path) -> tuple[Path, Path]:
    """The usual name for a film's note, and the one for when another film has that."""
    stem = output.stem.removesuffix(f".{_digest(source)}")
    return output.with_name(stem + SUFFIX), output.with_name(f"{stem}.{_digest(source)}{SUFFIX}")


def _clear_failures(output: Path, source: Path) -> None:
    for note in _notes(output, source):
        with suppress(OSError):
            failure = read_failure(note)
            # A film of this name that is no longer where it failed is taken to have moved here.
            if failure and (failure.film == os.path.abspath(source) or not os.path.lexists(failure.film)):
                note.unlink()
