"""`explicitscan export`, `decide` and `overview`. None loads a model."""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explicitscan.cli import options as shared
from explicitscan.cli.folders import for_each, load_report
from explicitscan.cli.printing import decision_lines, say, status_of, worst, write_document
from explicitscan.errors import ExplicitScanError
from explicitscan.files import same_file

if TYPE_CHECKING:
    from explicitscan.library import Entry
    from explicitscan.policy import Policy


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("export", help="write a report, or a folder of them, in another format")
    parser.add_argument("report", metavar="REPORT_OR_FOLDER")
    parser.add_argument("-f", "--format", type=shared.format_name, metavar="NAME", help=shared.FORMAT_NAMES)
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="default: standard output; for a folder, edl and nfo go beside each film and the rest beside its report",
    )
    shared.add_skip_target_option(parser)
    shared.add_rating_option(parser)
    shared.add_policy_option(parser)
    parser.set_defaults(run=export, usage_error=parser.error)

    parser = commands.add_parser("decide", help="apply a policy to saved reports")
    parser.add_argument("reports", nargs="+", metavar="REPORT_OR_FOLDER")
    shared.add_rating_option(parser)
    shared.add_policy_option(parser, required=True)
    parser.set_defaults(run=decide)

    parser = commands.add_parser("overview", help="list a folder's films with their ratings, as a page and a CSV")
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument(
        "-o", "--output", metavar="PATH", help="one .html or .csv file, or a folder for both (default: FOLDER)"
    )
    shared.add_rating_option(parser)
    shared.add_policy_option(parser)
    parser.set_defaults(run=overview)


def export(options: argparse.Namespace) -> int:
    from explicitscan.export import format_for, nfo, render

    policy = shared.load_policy(options)
    if os.path.isdir(options.report):
        return _export_folder(options, policy)
    report, format = load_report(options.report, options), options.format or format_for(options.output)
    if not options.output:
        write_document(render(report, format, target=options.target))
    elif same_file(options.output, options.report):
        raise ExplicitScanError(f"Won't overwrite the report itself, {options.report}.")
    elif format == "nfo" and (rating := nfo.rating_in(Path(options.output))):
        say(f"{options.output}: already rated {rating}")
    else:
        report.export(format, options.output, target=options.target)
    return status_of(report, policy.decide(report) if policy else None)


def _export_folder(options: argparse.Namespace, policy: "Policy | None") -> int:
    from explicitscan.export import FORMATS
    from explicitscan.export.formats import check_format
    from explicitscan.library import place, read_library

    output = options.output and Path(options.output)
    if output and (output.is_file() or (output.suffix in FORMATS.values() and not output.is_dir())):
        options.usage_error("a folder of reports needs a folder for --output. For one page or CSV, use `overview`")
    if not options.format:
        options.usage_error("a folder of reports needs --format")
    check_format(options.format, options.target)

    def write(entry: "Entry") -> int:
        folder = output and output / Path(entry.name).parent
        placed = place(load_report(entry.path, options), options.format, entry.path, folder, target=options.target)
        say(f"{placed.path}: {placed.note or entry.rating}")
        return status_of(entry, entry.decision)

    entries = read_library(options.report, rating=options.rating, policy=policy)
    status = for_each(entries, write)
    if options.format == "html":
        _write_overviews(entries, output or Path(options.report), pages=output)
    return status


def decide(options: argparse.Namespace) -> int:
    from explicitscan.library import read_library
    from explicitscan.policy import Policy
    from explicitscan.report import Report

    def show(entry: "Entry") -> int:
        assert entry.decision
        say(str(entry.path), *decision_lines(entry.decision))
        return status_of(entry, entry.decision)

    policy, statuses = Policy.load(options.policy), set()
    for path in options.reports:
        if os.path.isdir(path):
            entries = read_library(path, rating=options.rating, policy=policy)
            statuses.add(for_each(entries, show))
            counts = Counter(entry.decision.action for entry in entries if entry.decision)
            tally = ", ".join(f"{counts[action]} {action}" for action in ("allow", "review", "block"))
            failed = len(entries) - counts.total()
            say(f"{path}: {tally}, {failed} failed" if failed else f"{path}: {tally}")
        else:
            report = Report.load(path)
            decision = policy.decide(report.rated(options.rating) if options.rating else report)
            say(path, *decision_lines(decision))
            statuses.add(status_of(report, decision))
    return worst(statuses)


def overview(options: argparse.Namespace) -> int:
    from explicitscan.library import read_library, write_overview

    if not os.path.isdir(options.folder):
        raise ExplicitScanError(f"{options.folder} is not a folder of reports.")
    entries = read_library(options.folder, rating=options.rating, policy=shared.load_policy(options))
    output = Path(options.output or options.folder)
    if output.suffix and not output.is_dir():
        write_overview(entries, output)
        say(f"Wrote {output}.")
    else:
        _write_overviews(entries, output)
    return for_each(entries, lambda entry: status_of(entry, entry.decision))


def _write_overviews(entries: "list[Entry]", folder: Path, pages: Path | None = None) -> None:
    from explicitscan.library import write_overview

    page, table = folder / "overview.html", folder / "overview.csv"
    for path in (page, table):
        write_overview(entries, path, pages=pages)
    say(f"Wrote {page} and {table}.")
