"""Waits that end when the work must stop, and that let another thread work meanwhile."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from explicitscan import stopping

T = TypeVar("T")

#: A thread's `slots` is the semaphore of which it holds one, if any.
held = threading.local()


@contextmanager
def resting() -> Iterator[None]:
    """While this thread waits, another may have its place within a limit."""
    slots, held.slots = getattr(held, "slots", None), None
    if slots:
        slots.release()
    try:
        yield
    finally:
        if slots:
            slots.acquire()
        held.slots = slots


def wait_for(attempt: Callable[[float], bool]) -> None:
    """Repeat something that waits at most so many seconds, until it succeeds or the work must stop."""
    with resting():
        while not attempt(stopping.POLL):
            stopping.check()


def take(queue: "SimpleQueue[T]") -> T:
    """`queue.get`, unless the work must stop."""
    with resting():
        while True:
            stopping.check()
            with suppress(Empty):
                return queue.get(timeout=stopping.POLL)


def is_ready(future: Future[Any], seconds: float) -> bool:
    """Wait at most so long for a task, or until the work must stop."""
    deadline = time.monotonic() + seconds
    with nullcontext() if future.done() else resting():
        while not future.done() and (left := deadline - time.monotonic()) > 0:
            stopping.check()
            futures.wait([future], min(left, stopping.POLL))
    return future.done()


def wait(future: Future[T]) -> T:
    """A task's result. It raises as soon as the work must stop, whatever the task is doing."""
    is_ready(future, float("inf"))
    try:
        return future.result()
    finally:
        del future
