"""One file of a batch: where its report goes, whether it is already done, and scanning it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from explicitscan import stopping
from explicitscan.batch import outputs
from explicitscan.batch.scanner import Scanner
from explicitscan.errors import ExplicitScanError, MediaError, ModelError
from explicitscan.files import StrPath
from explicitscan.library import place
from explicitscan.library.selection import Selection
from explicitscan.media import MediaSource
from explicitscan.media.opening import name_of
from explicitscan.media.scanned import open_scanned
from explicitscan.media.subtitles.sidecars import file_content_hash
from explicitscan.media.walking import walk_media
from explicitscan.policy import Policy
from explicitscan.rating import SYSTEMS
from explicitscan.report import Report

# Leaves room for an extension within the usual 255 bytes.
_LONGEST_NAME = 220


@dataclass(frozen=True)
class Result:
    """What became of one source. Exactly one of `report` and `error` is set.

    Attributes:
        output: Where its JSON report is, if the batch has an output folder.
        skipped: Whether the report is from an earlier run.
    """

    source: MediaSource
    report: Report | None = None
    error: ExplicitScanError | None = None
    output: Path | None = None
    skipped: bool = False


@dataclass(frozen=True)
class Options:
    """What applies to every file of a batch.

    Attributes:
        reviews: The output folder's reviewed reports by their films' SHA-256, for films that have been renamed.
    """

    summarize: bool
    stop_at_first: bool | Policy
    format: str
    timeout: float
    target: str | None = None
    reviews: dict[str, Path] = field(default_factory=dict)


Job = tuple[MediaSource, Path | None]


def plan(sources: Iterable[MediaSource], output: StrPath | None, selection: Selection) -> Iterator[Job | Result]:
    """Each file with the path for its report. Folders are walked, and one that can't be gives an error."""
    claimed: dict[str, str] = {}
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            refusal = MediaError(f"{name_of(source)} has no name to save its report under. Pass a path, or no output.")
            yield Result(source, error=refusal) if output else (source, None)
        elif not os.path.isdir(source):
            yield source, _report_path(Path(source), Path(Path(source).name), output, claimed)
        else:
            failures: list[OSError] = []
            found = 0
            root = Path(source)
            for path in walk_media(root, failures.append):
                if selection.admits(root, path):
                    found += 1
                    yield path, _report_path(path, path.relative_to(root), output, claimed)
            failures = [failure for failure in failures if selection.admits(root, Path(failure.filename))]
            yield from (Result(e.filename, error=MediaError(f"{e.filename}: {e.strerror}.")) for e in failures)
            if not found and not failures:
                yield Result(source, error=MediaError(f"{source}: the folder holds no media."))


def _report_path(path: Path, relative: Path, output: StrPath | None, claimed: dict[str, str]) -> Path | None:
    """The output folder mirrors the input's. A name that belongs to another file gets a digest of the path added."""
    if output is None:
        return None
    source = os.path.abspath(path)
    name = os.fsencode(relative.name)[:_LONGEST_NAME].decode("utf-8", "ignore")
    plain = Path(output, relative.parent, f"{name}.json")
    settled = outputs.settle(plain, path)
    # Some file systems ignore case.
    return settled if claimed.setdefault(str(settled).casefold(), source) == source else outputs.distinct(plain, path)


def run(pipe: Scanner, job: Job, options: Options) -> Result:
    """Scan one source, unless its report is up to date. Only a model's failure, which would hit every file, raises."""
    source, output = job
    try:
        report = None
        if output:
            path = Path(source)  # type: ignore[arg-type]
            # Another batch may have taken the name since this one was planned.
            output = outputs.settle(output, path)
            report = _up_to_date(pipe, path, output, options)
        skipped = report is not None
        if report is None:
            with open_scanned(source, isolate=pipe.isolate, hang_seconds=options.timeout) as media:
                report = pipe.scan(media, summarize=options.summarize, stop_at_first=options.stop_at_first)
            # A batch that is stopped leaves no half reports.
            stopping.check()
        if output:
            # The JSON comes first, since it is what claims the name. A rerun writes a format that is missing.
            if not skipped:
                report = outputs.with_earlier_verdicts(report, output, options.reviews)
                output = outputs.save(report, output, path)
            if options.format != "json" and not (skipped and outputs.has_current(output, path, options.format)):
                place(report, options.format, output, output.parent, target=options.target)
        return Result(source, report, output=output, skipped=skipped)
    except (ModelError, stopping.StoppedError):
        raise
    except ExplicitScanError as error:
        failure = error.with_traceback(None)
    except Exception as error:  # One file must never end the batch.
        failure = MediaError(f"{name_of(source)}: {type(error).__name__}: {error}")
    if output:
        outputs.note_failure(failure, output, path)
    return Result(source, error=failure)


def _up_to_date(pipe: Scanner, path: Path, output: Path, options: Options) -> Report | None:
    """The earlier report, if nothing has changed. Otherwise it is set aside, so that it can't vouch for new content."""
    report = outputs.load(output)
    if report is None:
        return None

    def settings(scanner: Scanner) -> str:
        return scanner.fingerprint(summarize=options.summarize, stop_at_first=options.stop_at_first)

    scanned_with, wanted = report.models.get("settings"), settings(pipe)
    with suppress(MediaError):
        if (
            # The rating system plays no part in what is found.
            (scanned_with == wanted or any(scanned_with == settings(pipe.replace(rating=name)) for name in SYSTEMS))
            and report.source.path == os.path.abspath(path)
            and report.source.content_hash == file_content_hash(path)
        ):
            # Damage may have been a passing fault of the disk or network, so such a file is tried again.
            if not all(gap.lasting for gap in report.gaps):
                return None
            # Hashing a film takes a while, in which a reviewer may have saved.
            report = outputs.load(output) or report
            if report.rating.system != pipe.rating:
                report = replace(report.rated(pipe.rating), models=report.models | {"settings": wanted})
                report.save(output)
            return report
    outputs.set_aside(output)
    return None
