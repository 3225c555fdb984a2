"""The commands that work on a saved report. None loads a model."""

import argparse
from typing import Any

from explicitscan.cli import options as shared
from explicitscan.cli.printing import decision_lines, say, status_of, worst, write_document
from explicitscan.errors import ExplicitScanError
from explicitscan.files import same_file


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("export", help="write a report in another format")
    parser.add_argument("report", metavar="REPORT")
    parser.add_argument("-f", "--format", type=shared.format_name, metavar="NAME", help=shared.FORMAT_NAMES)
    parser.add_argument("-o", "--output", metavar="PATH", help="by default, standard output")
    shared.add_policy_option(parser)
    parser.set_defaults(run=export)

    parser = commands.add_parser("decide", help="apply a policy to saved reports")
    parser.add_argument("reports", nargs="+", metavar="REPORT")
    shared.add_policy_option(parser, required=True)
    parser.set_defaults(run=decide)

    parser = commands.add_parser("redact", help="write a copy without the flagged parts")
    parser.add_argument("report", metavar="REPORT")
    parser.add_argument("-o", "--output", metavar="PATH", required=True, help="its extension chooses the container")
    parser.add_argument("--cut", action="store_true", help="remove the segments instead of blurring and muting")
    parser.add_argument("--target", metavar="RATING", help="change only what is needed to reach this, such as PG-13")
    parser.add_argument("--source", metavar="FILE", help="the scanned file, if it has moved")
    parser.set_defaults(run=redact)


def export(options: argparse.Namespace) -> int:
    from explicitscan.export import format_for, render
    from explicitscan.report import Report

    policy, report = shared.load_policy(options), Report.load(options.report)
    format = options.format or format_for(options.output)
    if not options.output:
        write_document(render(report, format))
    elif same_file(options.output, options.report):
        raise ExplicitScanError(f"Won't overwrite the report itself, {options.report}.")
    else:
        report.export(format, options.output)
    return status_of(report, policy.decide(report) if policy else None)


def decide(options: argparse.Namespace) -> int:
    from explicitscan.policy import Policy
    from explicitscan.report import Report

    policy, statuses = Policy.load(options.policy), set()
    for path in options.reports:
        report = Report.load(path)
        decision = policy.decide(report)
        say(path, *decision_lines(decision))
        statuses.add(status_of(report, decision))
    return worst(statuses)


def redact(options: argparse.Namespace) -> int:
    from explicitscan.export import redact
    from explicitscan.report import Report

    report = Report.load(options.report)
    done = redact(report, options.output, cut=options.cut, target=options.target, source=options.source, progress=None)
    changes = {"blurred": done.blurred, "muted": done.muted, "cut": done.cut}
    parts = [f"{sum(end - start for start, end in ranges):.1f} s {what}" for what, ranges in changes.items() if ranges]
    say(f"Wrote {done.path}: {', '.join(parts) or 'no picture or sound needed changing'}.")
    if not report.complete:
        say("The scan was incomplete. What it did not examine is redacted or left out too.")
    return status_of(report, None)
