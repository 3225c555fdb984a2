"""Reading a report without its timeline and transcript, which are nearly all of a film's."""

import json
import os
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from explicitscan.errors import ExplicitScanError
from explicitscan.report import Report
from explicitscan.results import BULKY_FIELDS

# A string can't hold this, since its quotation marks would be escaped.
_BULK = f', "{BULKY_FIELDS[0]}": {{"starts": ['.encode()
_CHUNK = 1 << 16


def read_report(path: Path, *, outline: bool) -> Report | None:
    """A report, or None for some other program's JSON. An outline's timeline and transcript may be empty."""
    try:
        with path.open("rb") as file:
            document = _head(file) if outline else None
        document = document or json.loads(path.read_bytes())
    except OSError as error:
        raise ExplicitScanError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise ExplicitScanError(f"{path} is not a JSON report: {error}.") from error
    if isinstance(document, dict) and "format_version" in document and document.keys() & {"source", "segments"}:
        return Report.from_dict(document, str(path))
    return None


def _parse(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:
        # Python's parser is slower, but takes the escapes of a file name that isn't UTF-8.
        return json.loads(data)


def _head(file: IO[bytes]) -> dict[str, Any] | None:
    """The fields before the bulk, if the file is whole and laid out as `Report.save` does it."""
    data, stop = bytearray(), -1
    while stop < 0 and (chunk := file.read(_CHUNK)):
        data += chunk
        stop = data.find(_BULK, max(len(data) - len(chunk) - len(_BULK), 0))
    if stop < 0 or not data.startswith(b'{"format_version"'):
        return None
    file.seek(-3, os.SEEK_END)
    document = _parse(bytes(data[:stop]) + b"}")
    # Earlier releases wrote the timeline before the gaps and the rest.
    if file.read() != b"]}\n" or "watched" not in document:
        return None
    scores: dict[str, list[float]] = {name: [] for name in document.get("checked", ())}
    return document | {"timeline": {"starts": [], "ends": [], "scores": scores}, "transcript": []}
