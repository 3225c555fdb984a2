"""How long each stage of a scan works, over all its threads, for the log."""

import threading
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


class Timings:
    """Seconds by stage. Stages run side by side, so they can add up to more than the scan took."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._lock = threading.Lock()
        self._started = time.perf_counter()

    def add(self, stage: str, seconds: float) -> None:
        with self._lock:
            self._seconds[stage] += seconds

    def so_far(self) -> dict[str, float]:
        with self._lock:
            return {"total": time.perf_counter() - self._started, **self._seconds}


current: ContextVar[Timings | None] = ContextVar("timings", default=None)


@contextmanager
def timing(stage: str) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        if timings := current.get():
            timings.add(stage, time.perf_counter() - start)


def timed_items(stage: str, items: Generator[T, None, None]) -> Generator[T, None, None]:
    """The same items. The time that each takes to make counts towards a stage."""
    with closing(items):
        while True:
            with timing(stage):
                found = [item for _, item in zip([0], items, strict=False)]
            if not found:
                return
            yield found.pop()
