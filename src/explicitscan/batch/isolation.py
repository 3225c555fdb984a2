"""A `Media` whose decoding happens in another process."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import explicitscan
from explicitscan.batch.wire import Message, receive, send
from explicitscan.errors import MediaError
from explicitscan.media import Clip, Frame, Media, MediaSource, Sound, open_media
from explicitscan.media.base import RGB_SIDE
from explicitscan.media.opening import name_of, open_bytes
from explicitscan.media.shared_file import SharedFile
from explicitscan.results import Source, Utterance

# Some requests read the whole file, which is allowed to be as slow as this.
_SLOWEST_BYTES_A_SECOND = 5e6


class DecoderProcess:
    """Serves one thread, one file at a time. It starts when needed, and again after a crash.

    Args:
        timeout: Seconds of silence after which the decoder counts as hung.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._deadline = float("inf")
        self._hung = False
        self._stopped = threading.Event()
        self._starting = threading.Lock()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()
        self.released: deque[int] = deque()

    @contextmanager
    def open(self, source: MediaSource) -> Iterator[Media]:
        with ExitStack() as stack:
            if isinstance(source, Clip):
                yield stack.enter_context(open_media(source))
                return
            name, original = name_of(source), None
            if isinstance(source, str | os.PathLike):
                path = os.fspath(source)
            else:
                path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "source")
                original = stack.enter_context(open_bytes(source, name, copy=Path(path)))
            self._start()
            stack.callback(self._close_file)
            yield _RemoteMedia(self, path, name, original)

    def call(self, name: str, call: str, *arguments: object, extra_seconds: float = 0) -> Message:
        released = [self.released.popleft() for _ in range(len(self.released))]
        process: Any = self._process
        self._deadline = time.monotonic() + self._timeout + extra_seconds
        try:
            send(process.stdin, {"call": call, "arguments": arguments, "released": released})
            header, arrays = receive(process.stdout)
        except (EOFError, OSError, ValueError) as error:
            process.kill()
            cause = f"gave no answer for {self._timeout:g} s" if self._hung else f"crashed (status {process.wait()})"
            process.wait()
            raise MediaError(f"{name}: the decoder {cause}.") from error
        finally:
            self._deadline = float("inf")
        if "error" in header:
            raise MediaError(header["error"])
        return header, arrays

    def interrupt(self) -> None:
        """End the process from any thread. A scan that is using it fails at once."""
        with self._starting:
            self._stopped.set()
            if self._process:
                self._process.kill()

    def close(self) -> None:
        self.interrupt()
        self._watchdog.join()
        self._reap()

    def _start(self) -> None:
        with self._starting:
            if self._stopped.is_set():
                raise MediaError("The batch was stopped.")
            if self._process is None or self._process.poll() is not None:
                self._reap()
                self._hung = False
                self.released.clear()
                # -P keeps the working folder, which may hold anyone's files, off the import path.
                paths = [str(Path(explicitscan.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "explicitscan.batch.decoder"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,
                    pipesize=1 << 20,
                )

    def _reap(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process.wait()

    def _close_file(self) -> None:
        with suppress(MediaError):
            self.call("", "close")

    def _watch(self) -> None:
        while not self._stopped.wait(0.25):
            if time.monotonic() > self._deadline and self._process:
                self._hung = True
                self._process.kill()


class _RemoteFrame(Frame):
    def __init__(self, media: "_RemoteMedia", key: int, time: float, gray: np.ndarray) -> None:
        self._media, self._key, self.time = media, key, time
        self.__dict__["gray"] = gray

    def rgb(self, side: int = RGB_SIDE) -> np.ndarray:
        return self._media.call("rgb", self._key, side)[1][0]

    def __del__(self) -> None:
        self._media.process.released.append(self._key)


class _RemoteMedia(Media):
    """`original` is the caller's bytes or binary file, if `path` is only a copy of it."""

    def __init__(self, process: DecoderProcess, path: str, name: str, original: SharedFile | None) -> None:
        super().__init__(name)
        self.process, self._original = process, original
        anonymous = original is not None
        self.call("open", path if anonymous or "://" in path else os.path.abspath(path), name, anonymous)
        self._whole_file_seconds = os.path.getsize(path) / _SLOWEST_BYTES_A_SECOND

    def call(self, call: str, *arguments: object) -> Message:
        slow = call in ("subtitles", "describe", "frame_at")
        header, arrays = self.process.call(
            self.name, call, *arguments, extra_seconds=self._whole_file_seconds if slow else 0
        )
        self.add_findings(header["findings"])
        return header, arrays

    def _frames(self, call: str, argument: float) -> list[Frame]:
        header, grays = self.call(call, argument)
        return [_RemoteFrame(self, key, time, gray) for (key, time), gray in zip(header["frames"], grays, strict=True)]

    def frames(self, rate: float) -> Generator[Frame, None, None]:
        while frames := self._frames("frames", rate):
            yield from frames

    def frame_at(self, time: float) -> Frame | None:
        return next(iter(self._frames("frame_at", float(time))), None)

    def sound(self, track: int) -> Generator[Sound, None, None]:
        while (reply := self.call("sound", track))[1]:
            for start, rows in zip(reply[0]["times"], reply[1], strict=True):
                yield Sound(start, rows[0], rows[1:] if len(rows) > 1 else None)

    def subtitles(self) -> list[Utterance]:
        return [Utterance(start, end, text, "subtitle") for start, end, text in self.call("subtitles")[0]["cues"]]

    def recheck(self) -> None:
        self.call("recheck")
        if self._original:
            self._recheck_file(self._original)

    def describe(self) -> Source:
        return replace(Source(**self.call("describe")[0]["source"]), duration=self.duration)

    def content_hash(self) -> str:
        return str(self.describe().content_hash)
