"""Whole jobs side by side, with their results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent import futures
from concurrent.futures import Future
from typing import TypeVar

from explicitscan import stopping
from explicitscan.threads.crew import Crew
from explicitscan.threads.waiting import resting, wait

T = TypeVar("T")
U = TypeVar("U")

# Jobs are queued this far ahead for each thread, so that one slow job doesn't leave the other threads idle.
_AHEAD = 4


def in_order(function: Callable[[T], U], items: Iterable[T], at_once: int) -> Generator[U, None, None]:
    """`map`, on several threads. An error is raised in its item's turn, and only then are later items stopped."""
    stop, crew = stopping.child(), Crew(at_once)
    queued: deque[Future[U]] = deque()
    try:
        for item in items:
            with stopping.within(stop):
                queued.append(crew.submit(function, item))
            if len(queued) > _AHEAD * at_once:
                yield wait(queued[0])
                queued.popleft()
        while queued:
            yield wait(queued[0])
            queued.popleft()
    finally:
        started = [task for task in queued if not task.cancel()]
        stop.set()
        with resting():
            futures.wait(started)
        crew.close(stopping.POLL)
