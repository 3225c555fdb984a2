"""Taking closed captions and other private data out of coded pictures, without decoding them."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from explicitscan.rewriting.units import START_CODE, escape, join_sized, length_width, split_sized, unescape

_REGISTERED, _UNREGISTERED = 4, 5
# The registered (ITU-T T.35) messages that only describe the picture: HDR10+, Dolby Vision, HDR Vivid, and framing.
_ABOUT_THE_PICTURE = (b"\xb5\x00\x3c", b"\xb5\x00\x3b", b"\x26\x00\x04", b"\xb5\x00\x31DTG1")
# x264's and x265's notes of their versions, by which decoders work around their faults.
_ENCODER_NOTES = (bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef"), bytes.fromhex("2ca2de09b51747dbbb55a4fe7fc2fc4e"))


def stripper_for(codec: str, extradata: bytes) -> Callable[[bytes], bytes] | None:
    """A function that cleans one packet of a codec, or None if there is none for it."""
    if codec in ("mpeg1video", "mpeg2video"):
        return _without_user_data
    if codec == "av1":
        return _without_private_obus
    if codec not in ("h264", "hevc"):
        return None

    def clean(unit: bytes) -> bytes:
        if codec == "h264":
            return _clean_sei(unit, 1) if unit and unit[0] & 31 == 6 else unit
        return _clean_sei(unit, 2) if unit and unit[0] >> 1 & 63 in (39, 40) else unit

    if width := length_width(codec, extradata):
        return lambda packet: join_sized(map(clean, split_sized(packet, width)), width)
    return lambda packet: _map_delimited(packet, clean)


def _map_delimited(packet: bytes, clean: Callable[[bytes], bytes]) -> bytes:
    lead, *units = packet.split(START_CODE)
    return START_CODE.join([lead, *filter(None, map(clean, units))])


def _without_user_data(packet: bytes) -> bytes:
    """MPEG-2 keeps every kind of caption (ATSC, DVD, SCTE 20) as user data, which decoding never needs."""
    return _map_delimited(packet, lambda unit: b"" if unit.startswith(b"\xb2") else unit)


def _clean_sei(unit: bytes, header: int) -> bytes:
    """An SEI unit without its user data. The other messages stay, since HDR and field order depend on them."""
    # The last byte that isn't padding closes the list.
    body = unescape(unit[header:]).rstrip(b"\0")[:-1]
    kept = b"".join(
        whole
        for kind, payload, whole in _sei_messages(body)
        if kind not in (_REGISTERED, _UNREGISTERED)
        or payload.startswith(_ABOUT_THE_PICTURE if kind == _REGISTERED else _ENCODER_NOTES)
    )
    if kept == body:
        return unit
    return kept and unit[:header] + escape(kept + b"\x80")


def _sei_messages(body: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each message's type, its payload and all of its bytes, up to any damage."""
    position = 0
    while match := re.compile(b"(\xff*[^\xff])(\xff*[^\xff])").match(body, position):
        position = match.end() + sum(match[2])
        if position <= len(body):
            yield sum(match[1]), body[match.end() : position], body[match.start() : position]


def _without_private_obus(packet: bytes) -> bytes:
    """AV1 carries captions in metadata units, as registered messages."""
    units, position = [], 0
    with suppress(IndexError):
        while position < len(packet):
            start, flags = position, packet[position]
            position += 2 if flags & 4 else 1
            size, position = _leb128(packet, position) if flags & 2 else (len(packet) - position, position)
            payload, position = packet[position : position + size], position + size
            registered = flags >> 3 & 15 == 5 and payload[0] == _REGISTERED
            if not registered or payload[1:].startswith(_ABOUT_THE_PICTURE):
                units.append(packet[start:position])
    return b"".join(units)


def _leb128(data: bytes, position: int) -> tuple[int, int]:
    """A number in groups of seven bits, and the position after it."""
    value = 0
    for index in range(8):
        value |= (data[position + index] & 127) << 7 * index
        if data[position + index] < 128:
            break
    return value, position + index + 1
