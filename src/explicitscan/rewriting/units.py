"""The units (NAL units) that H.264 and HEVC are made of."""

import re
from collections.abc import Iterable, Iterator

START_CODE = b"\0\0\1"


def split_sized(packet: bytes, width: int) -> Iterator[bytes]:
    """The units of a packet from MP4 or Matroska, where each follows its length."""
    position = 0
    while position < len(packet):
        start = position + width
        position = start + int.from_bytes(packet[position:start])
        if unit := packet[start:position]:
            yield unit


def join_sized(units: Iterable[bytes], width: int) -> bytes:
    return b"".join(len(unit).to_bytes(width) + unit for unit in units if unit)


def length_width(codec: str, extradata: bytes) -> int | None:
    """How many bytes each unit's length takes, or None if units follow start codes instead."""
    place = 4 if codec == "h264" else 21
    if len(extradata) > place and not extradata.startswith((START_CODE, b"\0" + START_CODE)):
        return (extradata[place] & 3) + 1
    return None


def unescape(data: bytes) -> bytes:
    return data.replace(b"\0\0\3", b"\0\0")


def escape(data: bytes) -> bytes:
    """Keep a unit's bytes from looking like a start code."""
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", data)
