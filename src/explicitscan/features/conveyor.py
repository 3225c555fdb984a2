"""Tasks that are made on one thread, run on others, and collected in order."""

import threading
from collections.abc import Callable, Generator
from concurrent import futures
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from explicitscan import stopping
from explicitscan.threads import Crew, Workers, resting, take, wait, wait_for

T = TypeVar("T")

# Whatever takes longer than this to notice a stop is left behind.
_UNWINDING_SECONDS = 0.6


def convey(
    tasks: Generator[Callable[[], T], None, None],
    crew: Crew | Workers,
    at_once: int,
    ahead: int,
) -> Generator[T, None, None]:
    """Each task's result. Closing this stops the tasks, and closes their generator.

    Args:
        crew: What runs them. A `Crew` is closed afterwards.
        at_once: How many may be unfinished, since each holds frames.
        ahead: How many may be uncollected.
    """
    stop = stopping.child()
    queued: SimpleQueue[Future[T] | None] = SimpleQueue()
    unfinished, uncollected = threading.Semaphore(at_once), threading.Semaphore(max(ahead, at_once))
    running: set[Future[Any]] = set()

    def run(task: Callable[[], T]) -> T:
        stopping.check()
        try:
            return task()
        except BaseException as error:
            # A later task may be waiting for this one's turn.
            stop.set(error)
            raise
        finally:
            unfinished.release()

    def start(task: Callable[[], T]) -> None:
        for places in (uncollected, unfinished):
            wait_for(partial(places.acquire, True))
            stopping.check()
        running.add(future := crew.submit(partial(run, task)))
        future.add_done_callback(running.discard)
        queued.put(future)

    def read() -> None:
        with closing(tasks):
            for task in tasks:
                start(task)
                del task

    reader = Crew()
    with stopping.within(stop):
        reading = reader.submit(read)
    reading.add_done_callback(lambda _: queued.put(None))
    try:
        while future := take(queued):
            yield wait(future)
            uncollected.release()
        wait(reading)
    finally:
        stop.set()
        # This wakes the reader at once.
        uncollected.release()
        unfinished.release()
        started = [task for task in running.copy() if not task.cancel()]
        with resting():
            futures.wait([reading, *started], _UNWINDING_SECONDS)
        reader.close(stopping.POLL)
        if isinstance(crew, Crew):
            crew.close(stopping.POLL)
