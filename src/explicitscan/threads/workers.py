"""The threads that run models, each on one core."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import Context, ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from explicitscan import stopping
from explicitscan.errors import ExplicitScanError
from explicitscan.threads.crew import Crew, workplace
from explicitscan.threads.waiting import held, wait

T = TypeVar("T")
U = TypeVar("U")

_workers: ContextVar["Workers | None"] = ContextVar("workers", default=None)


@cache
def usable_cores() -> int:
    """How many cores this process may use, given its affinity and any container's quota."""
    import joblib

    return joblib.cpu_count()


def decoder_threads() -> int:
    """A frame that is skipped leaves its thread idle, so there are more threads than cores."""
    return min(2 * usable_cores() + 2, 16)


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
    def sources(self) -> int:
        """How many sources to work on at once. A short one can't fill the cores, but each holds frames in memory."""
        return min(self.count + 1, 8)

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
            stack.callback(workplace.reset, workplace.set(self.working))
            if not getattr(held, "working", False):
                stack.enter_context(_one_core())
                if slots:
                    stack.enter_context(slots)
                held.working, held.slots = True, slots
                stack.callback(vars(held).clear)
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

    return getattr(held, "host_threads", None) or torch.get_num_threads()


@contextmanager
def _one_core() -> Iterator[None]:
    # torch sets a thread's OpenMP count on first use, so that must come before the limit.
    held.host_threads = _torch_threads()
    # Unlike torch's own switch, OpenMP's affects no other thread.
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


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
