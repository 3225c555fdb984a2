"""Independent work side by side, with one core each.

Splitting every operator over all cores makes OpenMP's threads spin while they wait for each other, which is ruinous on
a busy machine. Nothing here spins, and nothing changes a setting of the host application's threads.
"""

import atexit
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import Context, ContextVar, copy_context
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from explicitscan import stopping
from explicitscan.errors import ExplicitScanError

T = TypeVar("T")
U = TypeVar("U")

_workers: ContextVar["Workers | None"] = ContextVar("workers", default=None)
# A thread's `slots` is the semaphore of which it holds one, if any.
_held = threading.local()
_running: set[Future[Any]] = set()
_EXIT_SECONDS = 10.0


@cache
def usable_cores() -> int:
    """How many cores this process may use, given its affinity and any container's quota."""
    import joblib

    return joblib.cpu_count()


def decoder_threads() -> int:
    """A frame that is skipped leaves its thread idle, so there are more threads than cores."""
    return min(2 * usable_cores() + 2, 16)


class Crew:
    """Some threads that take tasks in order, and end when it is dropped. Each task keeps its caller's context.

    The standard library's pool refuses work once the main thread has ended, and waits at exit for a blocked read.
    """

    def __init__(self, size: int = 1) -> None:
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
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
        self._tasks.put(partial(copy_context().run, task))
        return future


def _serve(tasks: "SimpleQueue[Callable[[], None] | None]") -> None:
    while task := tasks.get():
        task()
        del task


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
    workers = _workers.get()
    if computes:
        _running.add(future)
    try:
        with workers.working() if workers and computes else nullcontext(), mode():
            result = function()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)
    finally:
        _running.discard(future)
        # An error's traceback holds this frame, which must not hold the error.
        del future


class Workers:
    """The threads that run a pipeline's models.

    Args:
        limit: How many cores may be busy at once, with decoding counted. By default the system shares them out.
    """

    def __init__(self, limit: int | None = None) -> None:
        if limit is not None and (type(limit) is not int or limit < 1):
            raise ExplicitScanError(f"threads must be a whole number from 1 up, not {limit!r}.")
        self.limit = limit
        self._lock = threading.Lock()
        self._started: tuple[int, Crew, threading.Semaphore | None] | None = None

    def __reduce__(self) -> tuple[Callable[..., "Workers"], tuple[int | None]]:
        return workers_for, (self.limit,)

    @property
    def count(self) -> int:
        """A host that has limited torch, or OpenMP, has limited this too."""
        return min(self.limit or _torch_threads(), usable_cores())

    @property
    def decoders(self) -> int:
        """How many threads a video's decoder gets."""
        return max(self.count // 3, 1) if self._is_limited else decoder_threads()

    @property
    def _is_limited(self) -> bool:
        return self.limit is not None and self.limit < usable_cores()

    def _start(self) -> tuple[Crew, threading.Semaphore | None]:
        with self._lock:
            # Threads don't survive a fork, as when a server loads its application and then starts its workers.
            if self._started is None or self._started[0] != os.getpid():
                slots = threading.Semaphore(self.count - self.decoders + 1) if self._is_limited else None
                self._started = os.getpid(), Crew(self.count), slots
            return self._started[1:]

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._start()[0].submit(function, *arguments)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Inside this block the calling thread uses one core, and `spread` uses the others."""
        with ExitStack() as stack:
            slots = self._start()[1]
            stack.callback(_workers.reset, _workers.set(self))
            if not getattr(_held, "working", False):
                stack.enter_context(_one_core())
                if slots:
                    stack.enter_context(slots)
                _held.working, _held.slots = True, slots
                stack.callback(vars(_held).clear)
            yield

    def steps(self, items: Generator[T, None, None], stop: stopping.Stop | None = None) -> Generator[T, None, None]:
        """Run a generator inside `working` and under `stop`, but not the caller's code between its items."""
        context = copy_context()
        context.run(stopping.current.set, stop or stopping.current.get())

        def step(action: Callable[[], U]) -> U:
            with self.working():
                return action()

        try:
            while found := context.run(step, lambda: [x for _, x in zip([0], items, strict=False)]):
                yield found.pop()
        finally:
            context.run(step, items.close)


_SHARED = Workers()


def workers_for(limit: int | None = None) -> Workers:
    """Pipelines without a limit share one set of threads, so that together they don't crowd the machine."""
    return _SHARED if limit is None else Workers(limit)


def working() -> AbstractContextManager[None]:
    """For a stage that may be called on its own: work with the scan's threads if there is one, or the shared ones."""
    return (_workers.get() or _SHARED).working()


def _torch_threads() -> int:
    import torch

    return getattr(_held, "host_threads", None) or torch.get_num_threads()


@contextmanager
def _one_core() -> Iterator[None]:
    # torch sets a thread's OpenMP count on first use, so that must come before the limit.
    _held.host_threads = _torch_threads()
    # Unlike torch's own switch, OpenMP's affects no other thread.
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def resting() -> Iterator[None]:
    """While this thread waits, another may have its place within a limit."""
    slots, _held.slots = getattr(_held, "slots", None), None
    if slots:
        slots.release()
    try:
        yield
    finally:
        if slots:
            slots.acquire()
        _held.slots = slots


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


def spread(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """`map`, with the help of any worker that is free. The caller does what they don't take, so it never waits idly."""
    items, workers = list(items), _workers.get()
    if workers is None or len(items) < 2 or workers.count < 2:
        return list(map(function, items))
    # Workers start from the far end.
    offered = [workers.submit(function, item) for item in reversed(items)][::-1]
    try:
        own = [[function(item)] if task.cancel() else [] for item, task in zip(items, offered, strict=True)]
        return [done[0] if done else wait(task) for done, task in zip(own, offered, strict=True)]
    finally:
        for task in offered:
            task.cancel()


def unstoppable(function: Callable[[], T]) -> T:
    """Do something that can't be interrupted, such as loading a model. If the caller must stop, it goes on alone."""
    if stopping.current.get() is stopping.EXIT:
        return function()

    def alone() -> T:
        with _one_core():
            return function()

    return wait(Context().run(Crew().submit, alone))


@atexit.register
def _finish_running() -> None:
    """A thread that is inside torch when the interpreter ends would abort the process."""
    stopping.EXIT.set()
    futures.wait(list(_running), _EXIT_SECONDS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_running.clear)
