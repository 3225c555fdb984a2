"""Parsing, dispatch and exit status."""

import argparse
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from explicitscan.cli import redact, reports, review, scan, training
from explicitscan.cli.printing import ERROR, complain
from explicitscan.errors import ExplicitScanError
from explicitscan.hub.meter import showing_downloads
from explicitscan.version import __version__

_INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="explicitscan",
        description="Find the violent parts of a video, describe them, and suggest an age rating.",
        epilog="Exit status: 0 complete, flagged or not; 1 error; 2 usage; 3 incomplete; "
        "with a policy, 4 review and 5 block.",
    )
    parser.add_argument("--version", action="version", version=f"explicitscan {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (scan, review, reports, redact, training):
        module.add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Unwinding on SIGTERM removes half-written files and stops decoders.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings(), showing_downloads(None):
            warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
            return options.run(options)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ERROR
    except (ExplicitScanError, OSError) as error:
        complain(f"error: {error}")
        return ERROR
    except KeyboardInterrupt:
        complain("interrupted")
        return _INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
