"""The bytes of a pipe as they pass, for the checks that look at a file's framing."""

import io

from explicitscan.media.live.inflow import Inflow
from explicitscan.media.shared_file import SharedFile
from explicitscan.stopping import StoppedError

_HEAD_BYTES, _TAIL_BYTES = 1 << 16, 8 << 20


class PassingBytes(SharedFile):
    """A file that grows as it is read. Only its start and its latest bytes are kept, and the rest reads as zeros."""

    def __init__(self, inflow: Inflow) -> None:
        super().__init__(io.BytesIO())
        self._inflow = inflow
        self._head, self._tail = b"", bytearray()
        self.ended = False

    def read(self, size: int) -> bytes:
        """The next bytes, for FFmpeg. An exception can't pass through that, so a stop reads as the end."""
        try:
            data = self._inflow.read(size)
        except StoppedError:
            return b""
        self._digest.update(data)
        self._head += data[: _HEAD_BYTES - len(self._head)]
        self._tail += data
        del self._tail[:-_TAIL_BYTES]
        self.size, self.ended = self.size + len(data), not data
        return data

    def read_rest(self) -> bool:
        """Read what the demuxer left, and say whether that could all be kept."""
        limit = self.size + _TAIL_BYTES // 2
        while self.size < limit and self.read(1 << 18):
            pass
        return self.ended

    def read_at(self, position: int, size: int) -> bytes:
        end, kept_from = min(position + size, self.size), self.size - len(self._tail)
        start = self._head[position:end].ljust(min(end, kept_from) - position, b"\0")
        position += len(start)
        return start + self._tail[position - kept_from : end - kept_from] if position < end else start

    def sha256(self) -> str:
        return self._digest.hexdigest()
