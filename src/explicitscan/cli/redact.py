"""`explicitscan redact`."""

import argparse
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explicitscan.cli import options as shared
from explicitscan.cli.folders import for_each, load_report
from explicitscan.cli.printing import say, status_of
from explicitscan.errors import ExplicitScanError

if TYPE_CHECKING:
    from explicitscan.files import StrPath
    from explicitscan.library import Entry
    from explicitscan.pipeline import Pipeline
    from explicitscan.report import Report


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("redact", help="write a copy without the flagged parts")
    parser.add_argument("report", metavar="REPORT_OR_FOLDER")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        required=True,
        help="its extension chooses the container; for a folder of reports, a folder",
    )
    parser.add_argument("--cut", action="store_true", help="remove the segments instead of blurring and muting")
    parser.add_argument("--target", metavar="RATING", help="change only what is needed to reach this, such as PG-13")
    parser.add_argument(
        "--no-check", dest="check", action="store_false", help="with --target, don't scan the copy to check it"
    )
    parser.add_argument("--source", metavar="FILE", help="the scanned file, if it has moved")
    shared.add_rating_option(parser)
    shared.add_model_options(parser)
    parser.set_defaults(run=redact, usage_error=parser.error)


def redact(options: argparse.Namespace) -> int:
    from explicitscan.export import redact
    from explicitscan.export.target import Target, system_with
    from explicitscan.library import read_library

    pipeline = cache(lambda: shared.load_pipeline(options))

    def write(report: "Report", output: "StrPath") -> int:
        check = None
        if options.target is not None and options.check:
            # A target that this report can't aim for is refused before any model loads.
            Target(report, options.target)
            check = _as_scanned(pipeline(), report)
        passed = {name: getattr(options, name) for name in ("cut", "target", "source")}
        done = redact(report, output, check=check, progress=None, **passed)
        changes = {"blurred": done.blurred, "muted": done.muted, "cut": done.cut}
        parts = [f"{sum(end - start for start, end in spans):.1f} s {what}" for what, spans in changes.items() if spans]
        say(f"Wrote {done.path}: {', '.join(parts) or 'no picture or sound needed changing'}.")
        if done.rescanned:
            say(f"A scan of the copy rates it {done.rescanned}{', given your verdicts' * bool(report.verdicts)}.")
        if any(gap.modality != "language" for gap in report.gaps):
            say("The scan was incomplete. What it did not examine is redacted or left out too.")
        for cause in dict.fromkeys(gap.cause for gap in report.gaps if gap.modality == "language"):
            say(f"The copy may still have swearing: {cause}.")
        return status_of(report, None)

    if not os.path.isdir(options.report):
        return write(load_report(options.report, options), options.output)
    if options.source or os.path.isfile(options.output):
        options.usage_error("a folder of reports needs a folder for --output, and takes no --source")
    if options.target is not None:
        system_with(options.target)
    taken: set[str] = set()

    def write_one(entry: "Entry") -> int:
        report = load_report(entry.path, options)
        output = Path(options.output, Path(entry.name).parent, _copy_name(report))
        if str(output).casefold() in taken:
            raise ExplicitScanError(f"{output} is another film's copy. Redact this one by itself.")
        taken.add(str(output).casefold())
        return write(report, output)

    return for_each(read_library(options.report), write_one)


def _as_scanned(pipe: "Pipeline", report: "Report") -> "Pipeline":
    """The pipeline with the report's word list and, if its heads are the ones that made the report, its thresholds."""
    from explicitscan.rating import Profanity

    same_heads = all(head.digest in report.models.get("heads", "") for head in pipe.heads[-1:])
    thresholds = {name: value for name, value in report.thresholds.items() if same_heads and name in pipe.thresholds}
    return pipe.replace(profanity=Profanity(report.words), thresholds=thresholds)


def _copy_name(report: "Report") -> str:
    """The film's own name, in a container that takes anything if a copy can't be written in the film's."""
    from explicitscan.media.opening import open_file
    from explicitscan.rewriting.containers import kind_for

    if not report.source.path:
        raise ExplicitScanError("Its source was not a path, so there is nothing to copy.")
    film = Path(report.source.path)
    with open_file(film) as media:
        try:
            kind_for(media, film)
        except ExplicitScanError:
            return film.stem + (".png" if media.still else ".mkv" if media.has_picture else ".mka")
    return film.name
