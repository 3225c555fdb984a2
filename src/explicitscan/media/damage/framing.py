"""Where a stream's own framing shows that bytes are lost. Demuxers step over such places without a word."""

import re
import struct
import zlib
from bisect import bisect_right, insort
from typing import NamedTuple

import numpy as np

from explicitscan.media.damage.structure import gif_end
from explicitscan.media.shared_file import SharedFile

_BLOCK = 1 << 20
_TS_PACKET = 188
# Blu-ray puts 4 bytes before each packet, and some tuners put 16 after.
_TS_STRIDES = (188, 192, 204)
_TS_SYNC = re.compile(b"G(?:%s)" % b"|".join(b"(.{%d}G){3}" % (stride - 1) for stride in _TS_STRIDES), re.DOTALL)
_TS_NULL = 0x1FFF
# Less than this before the first packet or after the last is a recorder's header, or part of a packet.
_TS_MARGIN = 2048
# The start of a packet of sound, picture or subtitles.
_PES_START = re.compile(rb"\x00\x00\x01[\xbd\xc0-\xef\xfd]")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MIRRORED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Framing:
    """A format whose framing tells nothing. Ranges are bytes, from one packet of a stream to a later one."""

    def __init__(self, file: SharedFile) -> None:
        self.file = file

    def suspect(self, start: int, end: int) -> bool:
        """Whether the framing is broken here, which makes a jump in time a loss rather than a pause or a join."""
        return False

    def torn(self, stream_id: int, start: int, end: int) -> bool:
        """Whether this stream has lost bytes here, even if its time runs on."""
        return False

    def clean_join(self, start: int, end: int) -> bool:
        """Whether one whole stream ends and another begins about here, with nothing lost."""
        return False

    def ruined_ends(self) -> tuple[bool, bool]:
        """Whether the file's start, and whether its end, is missing or not of its format."""
        return False, False

    def stream_ids(self) -> set[int]:
        """The streams that the whole file holds, where a demuxer knows only those near its start."""
        return set()


class _Break(NamedTuple):
    end: int
    start: int
    torn_id: int | None = None


class _TransportStream(Framing):
    """Follows the sync bytes and each stream's continuity counter, only as far as it is asked about."""

    def __init__(self, file: SharedFile) -> None:
        super().__init__(file)
        self._position = self._junk_end = 0
        self._stride: int | None = None
        self._first_packet: int | None = None
        self._packets_end = 0
        self._counters: dict[int, tuple[int, int]] = {}
        self._breaks: list[_Break] = []
        self._joins: list[int] = []
        self._stream_ids: set[int] = set()

    def suspect(self, start: int, end: int) -> bool:
        # A counter shows its break only at its next packet, which may lie beyond the range.
        self._scan_to(end + _BLOCK)
        return bool(self._between(start, end))

    def torn(self, stream_id: int, start: int, end: int) -> bool:
        self._scan_to(end + _TS_PACKET)
        return bool(self._breaks) and any(found.torn_id == stream_id for found in self._between(start, end))

    def clean_join(self, start: int, end: int) -> bool:
        end += _BLOCK
        if self.suspect(start, end):
            return False
        return bisect_right(self._joins, start) < bisect_right(self._joins, end)

    def ruined_ends(self) -> tuple[bool, bool]:
        self._scan_to(self.file.size)
        if self._first_packet is None:
            return False, False
        return self._first_packet > _TS_MARGIN, self.file.size - self._packets_end > _TS_MARGIN

    def stream_ids(self) -> set[int]:
        self._scan_to(self.file.size)
        return self._stream_ids

    def _between(self, start: int, end: int) -> list[_Break]:
        # FFmpeg counts Blu-ray's 4 bytes as part of the packet.
        first = bisect_right(self._breaks, start + 4, key=lambda found: found.end)
        return [found for found in self._breaks[first : first + 256] if found.start < end]

    def _scan_to(self, end: int) -> None:
        while self._position < min(end, self.file.size):
            data = self.file.read_at(self._position, _BLOCK)
            # The rest of a packet may be yet to arrive.
            if len(data) < _TS_PACKET:
                return
            if self._stride is None:
                self._find_sync(data)
            else:
                self._read_packets(data, self._stride)

    def _find_sync(self, data: bytes) -> None:
        found = _TS_SYNC.search(data)
        if found is None:
            self._position += max(len(data) - 4 * max(_TS_STRIDES), _TS_PACKET)
            return
        self._position += found.start()
        self._stride = len(found[0]) // 3
        if self._first_packet is None:
            self._first_packet = self._position
        else:
            self._junk_end = self._position
            insort(self._breaks, _Break(self._position, self._packets_end), key=lambda found: found.end)

    def _read_packets(self, data: bytes, stride: int) -> None:
        heads = np.ndarray(((len(data) - _TS_PACKET) // stride + 1, 6), np.uint8, data, strides=(stride, 1))
        if len(unsynced := np.flatnonzero(heads[:, 0] != ord("G"))):
            heads, self._stride = heads[: unsynced[0]], None
        ids = (heads[:, 1] & 0x1F).astype(np.uint16) << 8 | heads[:, 2]
        # Only packets with a payload are counted.
        ids[heads[:, 3] & 0x10 == 0] = _TS_NULL
        for stream_id in np.flatnonzero(np.bincount(ids)[:_TS_NULL]).tolist():
            rows = np.flatnonzero(ids == stream_id)
            self._follow_counter(stream_id, heads[rows], self._position + rows * stride)
            for row in rows[heads[rows, 1] & 0x40 != 0][:1].tolist():
                payload = row * stride + 4 + (1 + int(heads[row, 4]) if heads[row, 3] & 0x20 else 0)
                if _PES_START.match(data, payload):
                    self._stream_ids.add(stream_id)
        self._position = self._packets_end = self._position + len(heads) * stride

    def _follow_counter(self, stream_id: int, heads: np.ndarray, positions: np.ndarray) -> None:
        counters = (heads[:, 3] & 15).astype(int)
        last_counter, last_position = self._counters.get(stream_id, (counters[0] - 1, 0))
        self._counters[stream_id] = int(counters[-1]), int(positions[-1])
        steps = np.diff(counters, prepend=last_counter) % 16
        for row in np.flatnonzero(steps != 1).tolist():
            _, flags, _, control, extra_length, extra_flags = heads[row].tolist()
            previous = int(positions[row - 1]) if row else last_position
            starts_frame, after_junk = bool(flags & 0x40), self._junk_end > previous
            announced = control & 0x20 and extra_length and extra_flags & 0x80
            # Where two streams were joined, the second says so, or counts afresh from zero.
            if not after_junk and (announced or (starts_frame and counters[row] == 0)):
                insort(self._joins, int(positions[row]))
            else:
                # A packet may be sent twice, with one count.
                torn = after_junk or (not starts_frame and steps[row] != 0)
                found = _Break(int(positions[row]), previous, stream_id if torn else None)
                insort(self._breaks, found, key=lambda found: found.end)


class _ProgramStream(Framing):
    """Each pack and packet states its length, so the next must begin where it ends."""

    def suspect(self, start: int, end: int) -> bool:
        while start < end:
            head = self.file.read_at(start, 32).ljust(32, b"\0")
            if head.startswith(bytes(20) + b"\0\0\1"):
                start += 20  # Video CDs pad their sound packs.
            elif not head.startswith(b"\0\0\1") or head[3] < 0xB9:
                return True
            elif head[3] == 0xB9:
                start += 4
            elif head[3] == 0xBA:
                start += 14 + (head[13] & 7) if head[4] >> 6 == 1 else 12
            else:
                start += 6 + int.from_bytes(head[4:6])
        return start != end


class _Ogg(Framing):
    """Each page states its length, its checksum, and its number within its stream."""

    def torn(self, stream_id: int, start: int, end: int) -> bool:
        numbers: dict[bytes, int] = {}
        while start <= end:
            head = self.file.read_at(start, 27 + 255)
            if len(head) < 27 or not head.startswith(b"OggS"):
                return True
            serial, number = head[14:18], int.from_bytes(head[18:22], "little")
            if number not in (0, numbers.get(serial, number - 1) + 1):
                return True
            size = 27 + head[26] + sum(head[27 : 27 + head[26]])
            # The demuxer has checked the pages that it delivered.
            if numbers and start < end and not self._is_intact(self.file.read_at(start, size)):
                return True
            numbers[serial] = number
            start += size
        return False

    def suspect(self, start: int, end: int) -> bool:
        return self.torn(0, start, end)

    @staticmethod
    def _is_intact(page: bytes) -> bool:
        # Ogg's checksum is zlib's with the bits in the other order, and nothing inverted.
        blanked = (page[:22] + bytes(4) + page[26:]).translate(_MIRRORED_BITS)
        checksum = zlib.crc32(blanked, 0xFFFFFFFF) ^ 0xFFFFFFFF
        return checksum.to_bytes(4).translate(_MIRRORED_BITS) == page[22:26]


class _Asf(Framing):
    """The header states the file's size, and that of its packets, which all begin alike."""

    def __init__(self, file: SharedFile) -> None:
        super().__init__(file)
        properties = file.read_at(0, _BLOCK).partition(_ASF_PROPERTIES)[2][:80].ljust(80, b"\0")
        size, flags, self._packet_size = struct.unpack("<24xQ40xII", properties)
        # A broadcast's size isn't known.
        self._stated_size = 0 if flags & 1 else size

    def suspect(self, start: int, end: int) -> bool:
        starts = range(start, end + 1, self._packet_size) if self._packet_size else ()
        heads = {self.file.read_at(position, 3) for position in starts}
        return b"\x82\0\0" in heads and len(heads) > 1

    def ruined_ends(self) -> tuple[bool, bool]:
        return False, self.file.size < self._stated_size - self._packet_size


class _Gif(Framing):
    """A chain of blocks that ends in a semicolon. FFmpeg makes one frame of all that follows a break in it."""

    def ruined_ends(self) -> tuple[bool, bool]:
        return False, gif_end(self.file) is None


class _Gapless(Framing):
    """A format that can't express a pause, so that any jump in time is a loss."""

    def suspect(self, start: int, end: int) -> bool:
        return True


_FRAMINGS = {
    "mpegts": _TransportStream,
    "mpeg": _ProgramStream,
    "ogg": _Ogg,
    "asf": _Asf,
    "gif": _Gif,
    "flac": _Gapless,
    "mxf": _Gapless,
}


def framing_of(format: str, file: SharedFile) -> Framing:
    return _FRAMINGS.get(format, Framing)(file)
