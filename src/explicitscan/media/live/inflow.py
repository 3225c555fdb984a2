"""Reading a pipe or a socket in a way that can be stopped."""

import io
import math
import select
import socket
import time
from typing import IO, Any

from explicitscan import stopping
from explicitscan.media.base import Media
from explicitscan.threads import Crew, wait

_BLOCK = 1 << 18
# A file that can only fill a whole request is asked for little, so that a slow feed isn't held up.
_SMALL_BLOCK = 1 << 12


class Inflow:
    """The bytes of a file that can't seek. Reading that fails just ends.

    Attributes:
        failure: Why it ended early, if it did.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file: Any = file
        self._held = b""
        self._ended = False
        # The read itself can't be interrupted, so it gets a thread that can be left behind.
        self._crew = Crew()
        self.failure: str | None = None

    def peek(self, size: int) -> bytes:
        """The next bytes, which stay to be read. They are fewer than `size` only at the end."""
        while len(self._held) < size and (data := self._receive()):
            self._held += data
        return self._held[:size]

    def read(self, size: int = _BLOCK) -> bytes:
        """Whatever has come, as soon as there is anything."""
        held = self._held or self._receive()
        data, self._held = held[:size], held[size:]
        return data

    def record_failure(self, media: Media) -> None:
        if self.failure:
            media.lose(media.reached, math.inf, f"the rest can't be read ({self.failure})")

    def _receive(self) -> bytes:
        if self._ended:
            return b""
        try:
            data = wait(self._crew.submit(_read_some, self._file, computes=False))
        except (OSError, ValueError) as error:
            data, self.failure = b"", str(getattr(error, "strerror", None) or error)
        self._ended = not data
        return data


def _read_some(file: Any) -> bytes:
    raw = getattr(file, "raw", file)
    # A thread that is blocked in a buffered file holds its lock, and the owner could then not close it.
    if type(raw) in (io.FileIO, socket.SocketIO) and hasattr(select, "poll"):
        poller = select.poll()
        poller.register(raw, select.POLLIN)
        while not poller.poll(stopping.POLL * 1000):
            stopping.check()
    stopping.check()
    prompt = isinstance(file, io.BufferedReader | io.BufferedRWPair) or "read1" in vars(type(file))
    size = _BLOCK if prompt or isinstance(file, io.RawIOBase) else _SMALL_BLOCK
    while (data := file.read1(size) if prompt else file.read(size)) is None:
        stopping.check()
        time.sleep(stopping.POLL)
    return bytes(data)
