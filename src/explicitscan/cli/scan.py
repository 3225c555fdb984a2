"""`explicitscan scan` and `explicitscan download`."""

import argparse
import os
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explicitscan.cli import lines
from explicitscan.cli import options as shared
from explicitscan.cli.printing import (
    ERROR,
    OK,
    complain,
    print_report,
    review_lines,
    say,
    status_of,
    worst,
    write_document,
)
from explicitscan.files import same_file
from explicitscan.progress import reporting

if TYPE_CHECKING:
    from explicitscan.pipeline import Pipeline
    from explicitscan.policy import Policy

_PASSED_ON = ("output", "target", "exclude", "all_files", "summarize", "stop_at_first", "workers", "timeout", "ray")
_STDIN = "-"


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("scan", help="scan files or folders")
    parser.add_argument("sources", nargs="+", metavar="FILE", help="media files, folders to walk, or - for stdin")
    parser.add_argument("-o", "--output", metavar="PATH", help="a file for one source, or a folder for several")
    parser.add_argument(
        "-f", "--format", type=_format_name, metavar="NAME", help=f"{lines.FORMAT}, {shared.FORMAT_NAMES}"
    )
    shared.add_policy_option(parser)
    shared.add_skip_target_option(parser)
    shared.add_rating_option(parser, "mpa")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="files or folders to leave out, such as Extras or '*-trailer.*'; may be repeated",
    )
    parser.add_argument("--all-files", action="store_true", help="scan posters, thumbnails and NAS index folders too")
    parser.add_argument("--categories", type=shared.names, metavar="A,B", help="check only these")
    shared.add_sensitivity_options(parser)
    parser.add_argument("--words", metavar="TOML", help="your own profanity list")
    parser.add_argument("--no-summary", "--no-summarize", dest="summarize", action="store_false", help="much faster")
    parser.add_argument(
        "--stop-at-first",
        action="store_true",
        help="stop at the first violent segment; with --policy, once its answer can't get stricter",
    )
    parser.add_argument("--workers", type=int, metavar="N", help="how many files to scan at once")
    parser.add_argument("--timeout", type=float, default=120, metavar="S", help="when a batch's decoder counts as hung")
    parser.add_argument(
        "--time-limit", type=float, metavar="S", help="stop one source's scan, leaving the rest as a gap"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="how many cores to keep busy (default: all)")
    parser.add_argument("--ray", metavar="ADDRESS", help="scan on a running Ray cluster: its address, or auto")
    shared.add_model_options(parser)
    parser.set_defaults(run=scan, usage_error=parser.error)

    parser = commands.add_parser("download", help="fetch every model now, to work offline later")
    shared.add_model_options(parser)
    parser.set_defaults(run=download)


def _format_name(text: str) -> str:
    return lines.FORMAT if text.lower() == lines.FORMAT else shared.format_name(text)


def scan(options: argparse.Namespace) -> int:
    output = options.output
    into_folder = output and (os.path.isdir(output) or output.endswith(("/", os.sep)))
    batch = len(options.sources) > 1 or os.path.isdir(options.sources[0]) or into_folder or options.ray
    if batch and not output and options.format not in (None, "json"):
        options.usage_error(f"several files in the format {options.format} need --output FOLDER")
    if batch and output and os.path.isfile(output):
        options.usage_error(f"several files need a folder for --output, and {output} is a file")
    if not batch and not options.format and output and output.lower().endswith(f".{lines.FORMAT}"):
        options.format = lines.FORMAT
    _check_usage(options, bool(batch))
    policy = shared.load_policy(options)
    if options.stop_at_first and policy:
        options.stop_at_first = policy
    return _scan_batch(options, policy) if batch else _scan_one(options, policy)


def _check_usage(options: argparse.Namespace, batch: bool) -> None:
    if batch and (_STDIN in options.sources or options.format == lines.FORMAT or options.time_limit is not None):
        options.usage_error(f"{_STDIN}, --format {lines.FORMAT} and --time-limit take one source, and no output folder")
    if options.format == lines.FORMAT and (options.policy or options.stop_at_first or options.target):
        options.usage_error(f"--policy, --stop-at-first and --target need a report, which {lines.FORMAT} doesn't make")
    if _STDIN in options.sources and sys.stdin.isatty():
        options.usage_error(f"{_STDIN} reads standard input, and nothing is piped to it")


def _pipeline(options: argparse.Namespace) -> "Pipeline":
    from explicitscan.rating import Profanity

    words = Profanity.load(options.words) if options.words else None
    chosen = {name: getattr(options, name) for name in ("rating", "categories", "threads")}
    return shared.load_pipeline(options, profanity=words, **chosen)


def _scan_one(options: argparse.Namespace, policy: "Policy | None") -> int:
    from explicitscan.batch import outputs
    from explicitscan.export import format_for, render
    from explicitscan.export.formats import check_destination, check_format
    from explicitscan.media.opening import name_of, open_media

    source = sys.stdin.buffer if options.sources[0] == _STDIN else options.sources[0]
    format = options.format or format_for(options.output)
    # A missing source or a bad destination is reported before torch is imported.
    if isinstance(source, str) and not os.path.exists(source):
        with open_media(source):
            pass
    if options.output and format != "nfo":
        check_destination(options.output, source if isinstance(source, str) else "/dev/stdin")
    if format == lines.FORMAT:
        return lines.write_lines(_pipeline(options), source, options)
    check_format(format, options.target)
    report = _pipeline(options).scan(
        source,
        summarize=options.summarize,
        stop_at_first=options.stop_at_first,
        progress=None,
        timeout=options.time_limit,
    )
    if options.output and format == "json":
        report = outputs.with_earlier_verdicts(report, Path(options.output), {})
    decision = policy.decide(report) if policy else None
    if options.output:
        report.export(format, options.output, target=options.target)
    if options.format and not options.output:
        write_document(render(report, format, target=options.target))
    else:
        print_report(name_of(source), report, decision)
    return status_of(report, decision)


def _scan_batch(options: argparse.Namespace, policy: "Policy | None") -> int:
    from explicitscan.batch.jobs import plan
    from explicitscan.export.formats import PLAYER_FORMATS, check_format
    from explicitscan.library.selection import Selection

    check_format(options.format or "json", options.target)
    selection = Selection(options.exclude, options.all_files)
    total = sum(1 for _ in plan(options.sources, None, selection))
    passed = {name: getattr(options, name) for name in _PASSED_ON}
    results = _pipeline(options).scan_many(options.sources, format=options.format or "json", **passed)
    counts: Counter[str] = Counter()
    statuses = set()
    with closing(results), reporting(None, "Scanning") as advance:
        advance(0, total)
        for done, result in enumerate(results, 1):
            report = result.report
            if report is None:
                complain(f"error: {result.error}")
                counts["failed"] += 1
                statuses.add(ERROR)
            else:
                decision = policy.decide(report) if policy else None
                statuses.add(status_of(report, decision))
                facts = {"flagged": report.segments, "incomplete": not report.complete}
                counts.update(["unchanged" if result.skipped else "scanned", *filter(facts.get, facts)])
                counts.update([decision.action] if decision else [])
                if options.output:
                    found = ", ".join(dict.fromkeys(name for s in report.segments for name in s.categories))
                    say(f"{result.source!s}:  {report.rating}  {found}  {decision.action if decision else ''}".rstrip())
                    for line in review_lines(report):
                        say(f"  {line}")
                elif options.format:
                    write_document(report.to_json())
                else:
                    print_report(str(result.source), report, decision)
                    say()
            advance(done, total)
    kinds = (
        "scanned",
        "unchanged",
        "failed",
        "flagged",
        "incomplete",
        *(("allow", "review", "block") if policy else ()),
    )
    summary = f"{total} file{'s' * (total != 1)}: {', '.join(f'{counts[kind]} {kind}' for kind in kinds)}"
    if selection.left_out:
        summary += f". Left out: {selection.left_out} excluded, artwork or index file{'s' * (selection.left_out != 1)}"
    if options.format in PLAYER_FORMATS and not any(same_file(options.output, path) for path in options.sources):
        say(f"Players look beside each film. To write there: explicitscan export {options.output} -f {options.format}")
    (complain if options.format and not options.output else say)(summary)
    return worst(statuses)


def download(options: argparse.Namespace) -> int:
    for role, stage in shared.load_pipeline(options).stages.items():
        say(f"{role.replace('_', ' ')}: {stage.model}")
        stage.download()
    return OK
