"""Reading and changing the numbers by which slices and parameter sets name each other.

Two encoders both count from zero. Once ours has numbers of its own, one header can list the sets of both, so a player
that jumps anywhere has the right ones.
"""

from explicitscan.rewriting.splicing.refusal import require
from explicitscan.rewriting.units import escape, unescape

HEVC_VIDEO_SET, HEVC_SEQUENCE_SET, HEVC_PICTURE_SET = 32, 33, 34
#: HEVC's random access pictures.
HEVC_ENTRIES = range(16, 22)
# Numbers from 15 to 30 take just one byte more than 0 does. So the rest of a slice keeps its alignment, unread.
HEVC_PICTURE_OFFSET = 15
_PROFILE_BITS, _LEVEL_BITS = 88, 8


def h264_number(unit: bytes) -> int:
    """The number of a sequence or picture parameter set."""
    return _read(_bits(unit), 32 if unit[0] & 31 == 7 else 8)


def hevc_number(unit: bytes) -> int:
    """The number of a video, sequence or picture parameter set."""
    kind, bits = unit[0] >> 1, _bits(unit)
    if kind == HEVC_VIDEO_SET:
        return unit[2] >> 4
    return _read(bits, _after_profiles(bits) if kind == HEVC_SEQUENCE_SET else 16)


def hevc_renumbered(unit: bytes, number: int) -> bytes:
    """A unit from an encoder that gave every parameter set the number 0, whose code is a single bit."""
    kind, picture_set = unit[0] >> 1, _code(number + HEVC_PICTURE_OFFSET)
    if kind < HEVC_VIDEO_SET:
        bits, place = f"{unit[2]:08b}", 2 if kind in HEVC_ENTRIES else 1
        head = int(bits[:place] + picture_set + bits[place + 1 :], 2).to_bytes(2)
        return unit[:2] + escape(head + unescape(unit[3:]))
    if kind > HEVC_PICTURE_SET:
        return unit
    bits = _bits(unit).rstrip("0")
    if kind == HEVC_PICTURE_SET:
        bits = bits[:16] + picture_set + _code(number) + bits[18:]
    else:
        bits = bits[:16] + f"{number:04b}" + bits[20:]
    if kind == HEVC_SEQUENCE_SET:
        place = _after_profiles(bits)
        bits = bits[:place] + _code(number) + bits[place + 1 :]
    bits += "0" * (-len(bits) % 8)
    return escape(int(bits, 2).to_bytes(len(bits) // 8))


def _after_profiles(bits: str) -> int:
    """Where `profile_tier_level` ends in an HEVC sequence parameter set."""
    layers, place = int(bits[20:23], 2), 24 + _PROFILE_BITS + _LEVEL_BITS
    present = bits[place : place + 2 * layers]
    return place + 16 * bool(layers) + _PROFILE_BITS * present[::2].count("1") + _LEVEL_BITS * present[1::2].count("1")


def _bits(unit: bytes) -> str:
    return "".join(f"{byte:08b}" for byte in unescape(unit))


def _code(number: int) -> str:
    """Exponential Golomb: the next number in binary, after one zero for each digit but the first."""
    digits = f"{number + 1:b}"
    return "0" * (len(digits) - 1) + digits


def _read(bits: str, place: int) -> int:
    first = bits.find("1", place)
    require(first >= 0, "whole parameter sets")
    return int(bits[first : 2 * first - place + 1], 2) - 1
