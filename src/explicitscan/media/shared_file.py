"""The bytes of one source, which several readers share."""

import hashlib
import io
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal, NamedTuple

from explicitscan.stopping import check

Change = Literal["grown", "rewritten"]
_BLOCK = 1 << 20


class _State(NamedTuple):
    size: int
    written: int | None = None
    inode: int | None = None


class SharedFile:
    """One seekable file that several readers use at once, each at its own position.

    It ends where the file ended when it was opened, so that every reader and the hash see the same bytes.
    """

    def __init__(self, file: IO[bytes], path: Path | None = None) -> None:
        self._file, self.path = file, path
        self._lock = threading.Lock()
        self._digest, self._hashed = hashlib.sha256(), 0
        self._opened = self._state()
        self.size = self._opened.size
        self._named = self._state_by_name()

    def read_at(self, position: int, size: int) -> bytes:
        if position >= self.size:
            return b""
        with self._lock:
            self._file.seek(position)
            data = self._file.read(min(size, self.size - position))
            # Bytes are hashed as they are first read, so the hash is of what was examined, whatever is written later.
            if position <= self._hashed < position + len(data):
                self._digest.update(memoryview(data)[self._hashed - position :])
                self._hashed = position + len(data)
            return data

    def blocks(self, start: int = 0, overlap: int = 0) -> Iterator[tuple[int, bytes]]:
        """Positions and bytes up to the end. Whatever is at most `overlap` long lies whole in some block."""
        while block := self.read_at(start, _BLOCK + overlap):
            check()
            yield start, block
            start += len(block) - overlap if len(block) > overlap else len(block)

    def sha256(self) -> str:
        for _ in self.blocks(self._hashed):
            pass
        return self._digest.hexdigest()

    def change(self) -> Change | None:
        """How the file, or the one that has taken its name, differs from when it was opened."""
        for before, look in ((self._opened, self._state), (self._named, self._state_by_name)):
            # A file that was closed, moved or deleted after it was read hides nothing.
            with suppress(OSError, ValueError):
                now = look()
                if before and now and now != before:
                    return "grown" if now.size > before.size and now.inode == before.inode else "rewritten"
        return None

    def _state(self) -> _State:
        with self._lock:
            self._file.seek(0, io.SEEK_END)
            size = self._file.tell()
        # Asking a nameless `SpooledTemporaryFile` for its descriptor would write it to disk.
        if getattr(self._file, "name", None) is not None:
            with suppress(AttributeError, OSError):
                return _State(size, os.fstat(self._file.fileno()).st_mtime_ns)
        return _State(size)

    def _state_by_name(self) -> _State | None:
        if self.path:
            with suppress(OSError):
                status = self.path.stat()
                return _State(status.st_size, status.st_mtime_ns, status.st_ino)
        return None


class Cursor:
    """A reader's own position in the bytes from `start` on. It has no name, so FFmpeg judges them by content alone."""

    def __init__(self, file: SharedFile, start: int = 0) -> None:
        self._file, self._start = file, start
        self._position = 0

    def read(self, size: int) -> bytes:
        data = self._file.read_at(self._start + self._position, size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size - self._start)[whence]
        if position < 0:
            return -1
        self._position = position
        return position

    def tell(self) -> int:
        return self._position
