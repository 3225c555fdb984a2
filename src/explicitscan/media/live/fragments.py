"""A fragmented MP4 as a series of short ones, since FFmpeg keeps an index entry for every packet that it has read."""

import struct
from collections.abc import Callable, Iterator

#: The packets after which a part ends. That is about 20 minutes, and 4 MiB of index.
PART_PACKETS = 100_000
_BLOCK = 1 << 17
_LARGEST_KEPT = 64 << 20
_HAS_BASE_OFFSET = 1


class Parts:
    """Passes bytes on, but ends between fragments now and then. Each later part begins with the header again.

    Anything whose boxes can't be followed passes unchanged.

    Attributes:
        header: All that came before the first fragment.
        shift: How much later a fragment lies in the whole than in the current part.
    """

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._pieces = self._follow()
        self._held = memoryview(b"")
        self._between = False
        self._position = 0
        self.header = bytearray()
        self.shift = 0

    def read(self, size: int) -> bytes:
        if not (self._held or self._between):
            piece = next(self._pieces, b"")
            self._held, self._between = memoryview(piece or b""), piece is None
        data, self._held = self._held[:size], self._held[size:]
        return bytes(data)

    def begin_next(self) -> bool:
        """Go on to the next part, if one has ended and the whole hasn't."""
        between, self._between = self._between, False
        return between

    def _follow(self) -> Iterator[bytes | None]:
        """The bytes as they come, with None between parts."""
        packets, in_header = 0, True
        while head := self._take(8):
            start, size, kind = self._position - len(head), int.from_bytes(head[:4]), head[4:]
            if size == 1:
                head += self._take(8)
                size = int.from_bytes(head[8:])
            in_header = in_header and kind != b"moof"
            kept = start + size if in_header else size * (kind == b"moof")
            if size < len(head) or kept > _LARGEST_KEPT or not (start or kind == b"ftyp"):
                yield head
                break
            if kind == b"moof":
                # A fragment can claim any number of packets, so no part is mostly header.
                if packets >= PART_PACKETS and start - self.shift >= 2 * len(self.header):
                    packets, self.shift = 0, start - len(self.header)
                    yield from (None, bytes(self.header))
                body = bytearray(self._take(size - len(head)))
                packets += _move_fragment(body, self.shift)
                yield head + body
                continue
            while head:
                self.header += head if in_header else b""
                yield head
                head = self._take_some(min(start + size - self._position, _BLOCK))
        yield from iter(lambda: self._read(_BLOCK), b"")

    def _take_some(self, size: int) -> bytes:
        data = self._read(size) if size else b""
        self._position += len(data)
        return data

    def _take(self, size: int) -> bytes:
        data = bytearray()
        while more := self._take_some(size - len(data)):
            data += more
        return bytes(data)


def _move_fragment(body: bytearray, shift: int) -> int:
    """Make the positions in a `moof` box true of its part, and count its packets."""
    packets = 0
    for track in (content for kind, content in _boxes(memoryview(body)) if kind == b"traf"):
        for kind, content in _boxes(track):
            if kind == b"trun":
                packets += int.from_bytes(content[4:8])
            elif kind == b"tfhd" and len(content) >= 16 and content[3] & _HAS_BASE_OFFSET:
                content[8:16] = max(int.from_bytes(content[8:16]) - shift, 0).to_bytes(8)
    return packets


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        size, kind = struct.unpack_from(">I4s", data)
        yield kind, data[8:size]
        data = data[max(size, 8) :]
