"""Showing how far a download has come. Models load deep inside a scan, on any thread, so the switch is shared."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from explicitscan.progress import Callback, Progress, reporting

_wishes: list[bool | None] = []


@contextmanager
def showing_downloads(progress: Progress) -> Iterator[None]:
    """Give each download in this block a bar, if `progress` asks for bars. A callback counts other things."""
    if progress is False or callable(progress):
        yield
        return
    _wishes.append(progress)
    try:
        yield
    finally:
        _wishes.remove(progress)


def downloading(what: str) -> AbstractContextManager[Callback]:
    """The callback for one download, which takes bytes."""
    return reporting(next(reversed(_wishes), False), f"Downloading {what}")


def relay_to(advance: Callback) -> Any:
    """A `tqdm_class` for the Hub's client that draws nothing, and passes on its count of bytes."""
    from huggingface_hub.utils.tqdm import tqdm

    furthest = 0.0

    class Relay(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})
            self._counts_bytes = options.get("unit") == "B"

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            if self._counts_bytes:
                self.n += n or 0
                # The client counts bytes received and bytes written apart.
                furthest = max(furthest, self.n)
                advance(furthest, self.total or None)

    return Relay
