"""The note that a batch leaves in place of a report, so that a film it couldn't scan stays in the library."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

# No walk takes a log for a film, and no `*.json` takes it for a report.
SUFFIX = ".failed.log"
_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Failure:
    """A film's absolute path, and why it has no report."""

    film: str
    error: str

    def to_json(self) -> str:
        return json.dumps({"explicitscan": "failed", **asdict(self)}, indent=2) + "\n"

    @property
    def film_was_removed(self) -> bool:
        """A folder that is empty or missing may only be unmounted, so that doesn't count."""
        folder, name = os.path.split(self.film)
        with suppress(OSError):
            others = os.listdir(folder)
            return bool(others) and name not in others and not os.path.lexists(self.film)
        return False


def read_failure(path: Path) -> Failure | None:
    """None if there is no such file, or it is some other program's."""
    with suppress(FileNotFoundError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size <= _MAX_BYTES:
            match json.loads(path.read_bytes()):
                case {"explicitscan": "failed", "film": str(film), "error": str(error)}:
                    return Failure(film, error)
    return None
