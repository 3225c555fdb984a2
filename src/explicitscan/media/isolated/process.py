"""Starting decoder processes, watching them, and keeping a few for the next source."""

import atexit
import math
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.spawn import get_executable
from pathlib import Path
from typing import Any

from explicitscan import stopping
from explicitscan.errors import MediaError
from explicitscan.media.isolated.items import unpack
from explicitscan.media.isolated.wire import Message, Wire, new_shared_memory
from explicitscan.threads import Crew, resting, wait_for

#: Seconds of silence after which a decoder counts as hung.
HANG_SECONDS = 120.0
# A request that ends this soon after a stop leaves its process fit for another source.
_GRACE_SECONDS = 0.25
_CLOSING_SECONDS = 2.0
_CLOSE = {"call": "close", "arguments": []}
_MOST_IDLE = 8
Reply = dict[str, Any]

_idle: list["DecoderProcess"] = []
_all: "weakref.WeakSet[DecoderProcess]" = weakref.WeakSet()
_inherited: list["DecoderProcess"] = []


class DecoderProcess:
    """Answers one request at a time, from any thread.

    Attributes:
        inflow: Where the bytes of a pipe are written.
        failure: What ended it, if anything has.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._greeted = False
        self._deadline = self._allowed = math.inf
        self.failure: str | None = None
        # The working folder may hold anyone's files, so only what the host imports from is on the path.
        paths = [str(Path(__file__).parents[3]), *filter(os.path.isabs, map(str, sys.path))]
        (reader, writer), shared = os.pipe(), new_shared_memory()
        self.inflow = open(writer, "wb", buffering=0)  # noqa: SIM115
        try:
            self._process: Any = subprocess.Popen(
                [os.fsdecode(get_executable() or "python3"), "-P", "-m", f"{__package__}.decoder", *map(str, shared)],
                pass_fds=shared,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=reader,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
            )
            self._wire = Wire(self._process.stdout, self._process.stdin, shared)
        except OSError as error:
            self.inflow.close()
            raise MediaError(f"The decoder {_unstarted(str(error))}.") from error
        finally:
            for descriptor in (reader, *shared):
                os.close(descriptor)
        _all.add(self)

    def call(self, request: dict[str, Any], seconds: float, lend: Callable[[int, int], Message] | None) -> Reply:
        """The reply, with its `items` unpacked.

        `lend` gives the bytes that it asks for meanwhile. After `seconds` of silence it counts as hung.

        Raises:
            EOFError: If the process has ended. `failure` says how.
        """
        stopping.check()
        if not self._lock.acquire(blocking=False):
            wait_for(lambda seconds: self._lock.acquire(timeout=seconds))
        try:
            if not self._greeted:
                self._receive(HANG_SECONDS)
                self._greeted = True
            self._wire.send(request)
            while "wanted" in (reply := self._receive(seconds))[0] and lend:
                self._wire.send(*lend(*reply[0]["wanted"]))
            return reply[0] | {"items": list(unpack(reply))}
        except (EOFError, OSError, ValueError) as error:
            self._process.kill()
            status = f"status {self._process.wait()}"
            self.failure = self.failure or (f"crashed ({status})" if self._greeted else _unstarted(status))
            stopping.check()
            raise EOFError from error
        except BaseException:
            # Its reply would be taken for the next request's.
            self.kill("was interrupted")
            raise
        finally:
            self._lock.release()

    def _receive(self, seconds: float) -> Message:
        self._deadline, self._allowed = time.monotonic() + seconds, seconds
        try:
            return self._wire.receive()
        finally:
            self._deadline = math.inf

    def watch(self, done: threading.Event) -> None:
        """End the process if it hangs, or if a request goes on after the scan that opened it has been stopped."""
        stopped_at, stop = math.inf, stopping.current.get()
        while not done.wait(stopping.POLL):
            now = time.monotonic()
            stopped_at = min(stopped_at, now) if stop.error and self._lock.locked() else math.inf
            if now > self._deadline:
                self.kill(f"gave no answer for {self._allowed:.0f} s")
            elif now > stopped_at + _GRACE_SECONDS:
                self.kill("was stopped")

    def kill(self, failure: str) -> None:
        self.failure = self.failure or failure
        self._process.kill()

    @property
    def is_fit(self) -> bool:
        return not self.failure and not self._lock.locked() and self._process.poll() is None

    def end(self) -> None:
        self.kill("was ended")
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout, self.inflow):
            with suppress(OSError):
                pipe.close()
        self._wire.close()


def _unstarted(cause: str) -> str:
    return f"process could not start ({cause}). Name Python with multiprocessing.set_executable, or pass isolate=False"


@contextmanager
def decoder_process() -> Iterator[DecoderProcess]:
    """A process for one source. It is kept afterwards, unless something has gone wrong with it."""
    process, done, watcher = _take(), threading.Event(), Crew()
    watcher.submit(process.watch, done, computes=False)
    try:
        yield process
    finally:
        with suppress(EOFError), stopping.within(stopping.Stop()):
            if process.is_fit:
                process.call(_CLOSE, _CLOSING_SECONDS, None)
        done.set()
        watcher.close(stopping.POLL)
        if process.is_fit and len(_idle) < _MOST_IDLE:
            _idle.append(process)
        else:
            with resting():
                process.end()


def _take() -> DecoderProcess:
    with suppress(IndexError):
        while not (process := _idle.pop()).is_fit:
            process.end()
        return process
    return DecoderProcess()


def start_one() -> None:
    """Have a process ready, and raise if none can start."""
    with decoder_process() as process:
        try:
            process.call(_CLOSE, HANG_SECONDS, None)
        except EOFError as error:
            raise MediaError(f"The decoder {process.failure}.") from error


@atexit.register
def end_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().end()


def _disown() -> None:
    """A forked copy of the host must neither use its processes, nor keep them from seeing a pipe's end."""
    _inherited.extend(_all)
    _idle.clear()
    for process in _inherited:
        process.inflow.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
