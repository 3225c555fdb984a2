"""Threads that take tasks."""

import atexit
import sys
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar, copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from explicitscan import stopping
from explicitscan.threads.waiting import resting

T = TypeVar("T")
_Task = tuple[Callable[[], None], bool]

#: The block that a task which computes runs in.
workplace: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar("workplace", default=nullcontext)
_computing: set[threading.Thread] = set()
_EXIT_SECONDS = 10.0


class Crew:
    """Some threads that take tasks in order, and end when it is dropped. Each task keeps its caller's context.

    The standard library's pool refuses work once the main thread has ended, and waits at exit for a blocked read.
    """

    def __init__(self, size: int = 1) -> None:
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=_serve, args=[self._tasks], name="explicitscan", daemon=True) for _ in range(size)
        ]
        self._endings = [weakref.finalize(self, self._tasks.put, None) for _ in self._threads]
        for thread in self._threads:
            thread.start()

    def close(self, seconds: float) -> None:
        """End its threads once their tasks are done, and wait at most so long for that."""
        deadline = time.monotonic() + seconds
        for end in self._endings:
            end()
        with resting():
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))

    def submit(self, function: Callable[..., T], *arguments: Any, computes: bool = True) -> Future[T]:
        """`computes` is False for a task that mostly waits, which then doesn't count towards a limit."""
        future: Future[T] = Future()
        task = partial(_run, future, partial(function, *arguments), _gradient_mode(), computes)
        self._tasks.put((partial(copy_context().run, task), computes))
        return future


def _serve(tasks: "SimpleQueue[_Task | None]") -> None:
    while task := tasks.get():
        if task[1]:
            _computing.add(threading.current_thread())
        task[0]()
        del task
        _computing.discard(threading.current_thread())


def _gradient_mode() -> Callable[[], AbstractContextManager[Any]]:
    """torch keeps this for each thread."""
    if not (torch := sys.modules.get("torch")) or not hasattr(torch, "inference_mode"):
        return nullcontext
    if torch.is_inference_mode_enabled():
        return torch.inference_mode
    return torch.enable_grad if torch.is_grad_enabled() else torch.no_grad


def _run(future: Future[T], function: Callable[[], T], mode: Callable[[], Any], computes: bool) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        if error := computes and stopping.EXIT.error:
            raise error
        with workplace.get()() if computes else nullcontext(), mode():
            result = function()
    except BaseException as failure:
        future.set_exception(failure)
    else:
        future.set_result(result)
    finally:
        # An error's traceback holds this frame, which must not hold the error.
        del future


@atexit.register
def _finish_computing() -> None:
    """A thread that is inside torch when the interpreter ends, if only to free a tensor, aborts the process."""
    stopping.EXIT.set()
    deadline = time.monotonic() + _EXIT_SECONDS
    while any(thread.is_alive() for thread in _computing.copy()) and time.monotonic() < deadline:
        time.sleep(stopping.POLL / 10)
