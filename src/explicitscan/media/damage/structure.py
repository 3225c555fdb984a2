"""Walking the blocks of a file, to learn what FFmpeg doesn't tell: where it ends, and what pages it has."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import Literal

from explicitscan.media.shared_file import SharedFile

_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_TIFF_SUBFILE_TYPE = 254


def stated_end(file: SharedFile) -> int:
    """Where a file's own format says that it ends, or else its size."""
    start = file.read_at(0, 8)
    return next((find(file) for magic, find in _ENDS if re.match(magic, start, re.DOTALL)), file.size)


def gif_end(file: SharedFile) -> int | None:
    """Where a GIF ends, or None if its chain of blocks is broken."""

    def palette(flags_at: int) -> int:
        flags = int.from_bytes(file.read_at(flags_at, 1))
        return 6 << (flags & 7) if flags & 0x80 else 0

    position = 13 + palette(10)
    while (kind := file.read_at(position, 1)) in (b"!", b","):
        position = _past_gif_data(file, position + (2 if kind == b"!" else 11 + palette(position + 9)))
        # Some writers leave a spare zero between blocks.
        position += file.read_at(position, 1) == b"\0"
    return position + 1 if kind == b";" else None


def _past_gif_data(file: SharedFile, position: int) -> int:
    while block := file.read_at(position, 1 << 14):
        at = 0
        while at < len(block) and block[at]:
            at += block[at] + 1
        position += at
        if at < len(block):
            return position + 1
    return position


def tiff_pages(file: SharedFile) -> Iterator[bool]:
    """Whether each page is marked as a smaller copy of another."""
    order: Literal["little", "big"] = "little" if file.read_at(0, 2) == b"II" else "big"

    def number(position: int, size: int) -> int:
        return int.from_bytes(file.read_at(position, size), order)

    seen, page = set(), number(4, 4)
    while 0 < page < file.size and page not in seen:
        seen.add(page)
        # Tags are in rising order, and this is the lowest.
        yield number(page + 2, 2) == _TIFF_SUBFILE_TYPE and bool(number(page + 10, 4) & 1)
        page = number(page + 2 + 12 * number(page, 2), 4)


def png_chunks(file: SharedFile) -> Iterator[tuple[bytes, int]]:
    """Each chunk's kind, and where it ends."""
    position = 8
    while len(head := file.read_at(position, 8)) == 8:
        size, kind = struct.unpack(">I4s", head)
        position += size + 12
        yield kind, position


def _png_end(file: SharedFile) -> int:
    return next((end for kind, end in png_chunks(file) if kind == b"IEND"), file.size)


def _jpeg_end(file: SharedFile) -> int:
    position = 2
    while len(block := file.read_at(position, 1 << 16)) > 1:
        marker = _JPEG_MARKER.search(block)
        if marker is None:
            position += len(block) - 1
        elif marker[0] == b"\xff\xd9":
            return position + marker.end()
        else:
            # Segments are stepped over, since a thumbnail inside one has an end marker of its own.
            position += marker.end()
            position += int.from_bytes(file.read_at(position, 2))
    return file.size


def _boxes_end(file: SharedFile) -> int:
    position = 0
    while len(head := file.read_at(position, 16)) == 16:
        size, kind, large_size = struct.unpack(">I4sQ", head)
        size = large_size if size == 1 else size
        if not 8 <= size <= file.size - position or not re.fullmatch(rb"[\w ]{4}", kind):
            break
        position += size
    return position


_ENDS: list[tuple[bytes, Callable[[SharedFile], int]]] = [
    (rb"\xff\xd8\xff", _jpeg_end),
    (rb"\x89PNG", _png_end),
    (rb".{4}(ftyp|moov|mdat|wide)", _boxes_end),
    (rb"GIF8", lambda file: gif_end(file) or file.size),
    (rb"RIFF", lambda file: 8 + int.from_bytes(file.read_at(4, 4), "little")),
    (rb"BM", lambda file: int.from_bytes(file.read_at(2, 4), "little")),
]
