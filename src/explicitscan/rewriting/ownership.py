"""Telling the files that we wrote, which may be replaced, from everyone else's."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from explicitscan.errors import ExplicitScanError

_MARK = "explicitscan redacted copy"
_SAMPLE_BYTES = 1 << 20


def sample_of(path: Path) -> str:
    """The beginning and end of a file, as text. Empty if there is nothing there to lose."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            head = file.read(_SAMPLE_BYTES)
            file.seek(max(len(head), file.seek(0, os.SEEK_END) - _SAMPLE_BYTES))
            return (head + file.read()).decode("utf-8", "replace")
    except OSError as error:
        raise ExplicitScanError(f"Won't write over {path}, which can't be read: {error.strerror}.") from error


def mark_for(sidecars: Iterable[bytes]) -> str:
    """What a copy carries to say that it is ours. It vouches for its sidecars, since SubRip has no room for a mark."""
    digests = sorted(hashlib.sha256(sidecar).digest() for sidecar in sidecars)
    return f"{_MARK} {hashlib.sha256(b''.join(digests)).hexdigest()[:16]}"


def mark_in(text: str) -> str | None:
    match = re.search(f"{_MARK} [0-9a-f]{{16}}", text)
    return match[0] if match else None


def earlier_mark(path: Path) -> str | None:
    """The mark of the copy that is about to be replaced, or None if there is no file. Any other file is refused."""
    held = sample_of(path)
    if held and not mark_in(held):
        raise ExplicitScanError(
            f"Won't write over {path}, which is not a redacted copy. Choose another name, or delete it first."
        )
    return mark_in(held)
