"""`explicitscan review`."""

import argparse
import threading
import webbrowser
from contextlib import suppress
from typing import Any

from explicitscan.cli import options as shared
from explicitscan.cli.printing import OK, say


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("review", help="confirm, reject and add segments in a browser, saving as you go")
    parser.add_argument("report", metavar="REPORT_OR_FOLDER")
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: any free one)")
    parser.add_argument("--no-browser", dest="browser", action="store_false", help="only print the address")
    parser.add_argument("--policy", metavar="TOML", help="show its decisions in a folder's overview")
    shared.add_rating_option(parser)
    parser.set_defaults(run=review)


def review(options: argparse.Namespace) -> int:
    from explicitscan.reviewing import ReviewServer

    policy = shared.load_policy(options)
    server = ReviewServer(options.report, port=options.port, rating=options.rating, policy=policy)
    # Ctrl-C is how a review ends.
    with suppress(KeyboardInterrupt), server:
        say(
            f"Reviewing {options.report} at {server.url}", "Each verdict is saved as you give it. Press Ctrl-C to stop."
        )
        if options.browser:
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=(server.launch_url,), daemon=True).start()
        server.wait()
    return OK
