"""Time limits and cancellation. Long work calls `check` often, on whichever thread it runs."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real

from explicitscan.errors import ExplicitScanError

#: The longest that any wait goes without looking whether it should stop, in seconds.
POLL = 0.05


class StoppedError(Exception):
    """Unwinds work that is no longer wanted. Its text is the cause, as a gap gives it."""


class Stop:
    """Says when some work must end: after `timeout` seconds, once `cancel` is set, or when its `parent` must."""

    def __init__(
        self, timeout: float | None = None, cancel: threading.Event | None = None, parent: "Stop | None" = None
    ) -> None:
        if timeout is not None and not (isinstance(timeout, Real) and timeout >= 0):
            raise ExplicitScanError(f"timeout must be a number of seconds, not {timeout!r}.")
        if cancel is not None and not hasattr(cancel, "is_set"):
            raise ExplicitScanError(f"cancel must be a threading.Event, not {cancel!r}.")
        self._timeout, self._cancel, self._parent = timeout, cancel, parent
        self._started = time.monotonic()
        self._error: BaseException | None = None

    def set(self, error: BaseException | None = None) -> None:
        """End the work. If one part of it failed, the others raise that error too."""
        self._error = self._error or error or StoppedError("the scan was cancelled")

    @property
    def error(self) -> BaseException | None:
        """What the work should raise, if it must end."""
        if self._cancel is not None and self._cancel.is_set():
            self.set()
        if self._timeout is not None and time.monotonic() - self._started >= self._timeout:
            self.set(StoppedError(f"the scan reached its time limit of {self._timeout:g} s"))
        error = self._error or (self._parent.error if self._parent else None)
        # A shared one would gather every thread's traceback, and keep their frames alive.
        return StoppedError(*error.args) if isinstance(error, StoppedError) else error


#: The parent of every other. It is set when the interpreter exits.
EXIT = Stop()
#: That of the work in hand.
current: ContextVar[Stop] = ContextVar("stop", default=EXIT)


@contextmanager
def within(stop: Stop) -> Iterator[Stop]:
    """Make it the stop of the work in this block, and of any task that the block starts."""
    token = current.set(stop)
    try:
        yield stop
    finally:
        current.reset(token)


@contextmanager
def limited(timeout: float | None, cancel: threading.Event | None) -> Iterator[Stop]:
    """The stop for one scan. Whatever is still running for it afterwards is no longer wanted."""
    stop = Stop(timeout, cancel, current.get())
    try:
        yield stop
    finally:
        stop.set()


def child() -> Stop:
    """One that can be set without ending the rest of the work in hand."""
    return Stop(parent=current.get())


def check() -> None:
    if error := current.get().error:
        raise error
