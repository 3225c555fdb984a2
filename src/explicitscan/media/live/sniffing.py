"""Whether a container can be read without seeking."""

import re
from collections.abc import Callable

_HEAD = 1024
_LONGEST_HEADER = 1 << 20
_STREAMABLE = re.compile(
    b"|".join(
        [
            rb"\x1a\x45\xdf\xa3",  # Matroska and WebM
            rb"FLV\x01|nut/multimedia|OggS|YUV4MPEG2|RIFF.{4}WAVE",
            rb"\0\0\x01\xba",  # MPEG program stream
            rb"\0\0\0\x01[\x09\x27\x40\x46\x67]",  # bare H.264 and HEVC
            rb"ID3|\xff[\xe2\xe3\xf0-\xfd]",  # MP3 and AAC
        ]
    ),
    re.DOTALL,
)
# It may have been joined in the middle of a packet.
_TRANSPORT = re.compile(rb".{0,203}?G[^G](?:(?:.{186}G[^G]){3}|(?:.{190}G[^G]){3}|(?:.{202}G[^G]){3})", re.DOTALL)


def is_transport_stream(peek: Callable[[int], bytes]) -> bool:
    return bool(_TRANSPORT.match(peek(_HEAD)))


def is_streamable(peek: Callable[[int], bytes]) -> bool:
    """`peek` gives the first so many bytes."""
    return bool(_STREAMABLE.match(peek(_HEAD))) or is_transport_stream(peek) or _is_fragmented(peek)


def _is_fragmented(peek: Callable[[int], bytes]) -> bool:
    """Whether it is an MP4 whose header announces fragments."""
    start = 0
    while (box := peek(start + 8)[start:])[4:] in (b"ftyp", b"free", b"skip", b"uuid", b"moov"):
        end = start + int.from_bytes(box[:4])
        if not start + 8 <= end <= _LONGEST_HEADER:
            break
        if box[4:] == b"moov":
            return b"mvex" in peek(end)[start:]
        start = end
    return False
