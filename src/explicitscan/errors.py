"""The errors that the library raises on purpose."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

_LISTED = 120


class ExplicitScanError(Exception):
    """Something went wrong that the caller can fix. The message says what."""


class MediaError(ExplicitScanError):
    """A source can't be examined at all. The message names the source and the cause."""


class IncompleteScanError(MediaError):
    """A stream has ended, and part of its source could not be examined. `gaps` says which."""

    def __init__(self, name: str, gaps: Sequence[Any]) -> None:
        causes = "; ".join(dict.fromkeys(gap.cause for gap in gaps))
        super().__init__(f"{name}: part of it could not be examined: {causes}.")
        self.gaps = list(gaps)


class ModelError(ExplicitScanError):
    """A model can't be fetched or loaded, or doesn't fit the rest of the pipeline."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> ExplicitScanError:
    """The error for a misspelt name, with the nearest valid one."""
    choices = list(choices)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= _LISTED else ""
    return ExplicitScanError(f"Unknown {kind} {name!r}.{hint}{listed}")
