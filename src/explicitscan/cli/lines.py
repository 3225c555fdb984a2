"""`explicitscan scan --format jsonl`: a line of JSON for each thing as it is found."""

import argparse
import json
import sys
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from explicitscan.cli.printing import INCOMPLETE, OK
from explicitscan.errors import IncompleteScanError

if TYPE_CHECKING:
    from explicitscan.media.scanned import ScanSource
    from explicitscan.pipeline import Pipeline

FORMAT = "jsonl"


def write_lines(pipe: "Pipeline", source: "ScanSource", options: argparse.Namespace) -> int:
    """The last line says whether everything was examined, so that output which breaks off can't read as clean."""

    def write(kind: str, fields: dict[str, Any]) -> None:
        print(json.dumps({"type": kind, **fields}), file=output, flush=True)

    with ExitStack() as stack:
        output = stack.enter_context(open(options.output, "w", encoding="utf-8")) if options.output else sys.stdout
        segments = pipe.stream(
            source,
            summarize=options.summarize,
            timeout=options.time_limit,
            on_gap=lambda gap: write("gap", asdict(gap)),
        )
        try:
            for segment in stack.enter_context(closing(segments)):
                write("ongoing" if segment.ongoing else "segment", segment.to_dict())
        except IncompleteScanError:
            write("end", {"complete": False})
            return INCOMPLETE
        write("end", {"complete": True})
        return OK
