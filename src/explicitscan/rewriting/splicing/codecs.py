"""What splicing must know of each picture codec.

AV1 is missing because MP4 and Matroska allow a track only one sequence header, which no other encoder would match.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import Any, ClassVar

import av

from explicitscan.rewriting.hdr import x264_settings, x265_settings
from explicitscan.rewriting.splicing import numbering
from explicitscan.rewriting.splicing.records import AvcRecord, HevcRecord
from explicitscan.rewriting.splicing.refusal import require
from explicitscan.rewriting.splicing.stretches import Role
from explicitscan.rewriting.units import START_CODE, join_sized, length_width, split_sized

_WIDTH = 4


class Codec(ABC):
    """One track's coding. It is shown every packet by `survey`, in order, before anything else is asked of it."""

    encoder: ClassVar[str]
    #: How many frames beyond its own group a hidden picture may be blended from. None if no picture is hidden.
    foresight: ClassVar[int | None] = None

    def __init__(self, decoder: Any) -> None:
        self.decoder = decoder
        #: How many frames the track says that a decoder must hold back. Ours say the same, as far as they can.
        self.reordering = min(decoder.reorder_depth, 2)

    @abstractmethod
    def survey(self, index: int, data: bytes, is_keyframe: bool) -> Role:
        """The role of a packet."""

    def options(self, first: av.VideoFrame) -> dict[str, str]:
        """What makes the encoder's pictures fit among the track's."""
        return {}

    def header(self, sample: bytes) -> bytes | None:
        """The track's header, extended to cover an encoder whose first packet is `sample`."""
        return self.decoder.extradata

    def adopt(self, data: bytes) -> bytes:
        """One of the encoder's packets, as the track stores it."""
        return data

    def start(self, index: int, data: bytes) -> bytes:
        """A key packet, for a decoder that has not seen those before it."""
        return data

    def resume(self, index: int, data: bytes) -> bytes:
        """An entry, for a decoder that has seen other pictures before it, and won't get its leading ones."""
        return self.start(index, data)

    def tag(self) -> str | None:
        """What MP4 should call the track, if not its default."""
        return None


class Vp9(Codec):
    encoder = "libvpx-vp9"
    # libvpx blends up to 15 frames into a hidden one, around the one that it stands for.
    foresight = 8

    def survey(self, index: int, data: bytes, is_keyframe: bool) -> Role:
        # After the marker and profiles 0 to 2: not a repeat of a stored frame, a key frame, and shown.
        return Role.ENTRY if is_keyframe and data[0] & 0xCE == 0x82 else Role.PLAIN


class _UnitCodec(Codec):
    """H.264 and HEVC, whose slices are read with the help of numbered parameter sets."""

    _record_class: ClassVar[type[AvcRecord] | type[HevcRecord]]
    _slices: ClassVar[dict[int, Role]]
    #: The types of parameter set, ending with the picture's.
    _sets: ClassVar[tuple[int, ...]]
    #: Delimiters, messages and filler. Any other unit may belong to a further layer, which ours would lack.
    _asides: ClassVar[Collection[int]]

    def __init__(self, decoder: Any) -> None:
        super().__init__(decoder)
        extradata = decoder.extradata or b""
        require(length_width(decoder.name, extradata) == _WIDTH, "units with four bytes of length")
        self._record = self._record_class(extradata)
        self._listed = {unit.rstrip(b"\0") for unit in self._record.units if self._kind(unit) in self._sets}
        self._taken = set(map(self._number, self._listed))
        # Discs and broadcasts redefine picture parameter sets as they go.
        self._redefined: dict[int, bytes] = {}
        self._in_force: dict[int, list[bytes]] = {}
        self._ours: list[bytes] = []

    @abstractmethod
    def _kind(self, unit: bytes) -> int: ...

    @abstractmethod
    def _number(self, unit: bytes) -> int: ...

    def survey(self, index: int, data: bytes, is_keyframe: bool) -> Role:
        roles: set[Role] = set()
        for unit in split_sized(data, _WIDTH):
            kind = self._kind(unit)
            if kind in self._slices:
                if is_keyframe and not roles and self._redefined:
                    self._in_force[index] = list(self._redefined.values())
                roles.add(self._slices[kind])
            elif kind not in self._sets:
                require(kind in self._asides, "a single layer")
            elif kind != self._sets[-1]:
                require(unit.rstrip(b"\0") in self._listed, "one kind of picture throughout")
            elif self._redefined or unit.rstrip(b"\0") not in self._listed:
                self._taken.add(number := self._number(unit))
                self._redefined[number] = unit
        require(len(roles) == 1, "one picture in each packet")
        role = roles.pop()
        if is_keyframe:
            return Role.START if role == Role.PLAIN else role
        return Role.PLAIN if role == Role.ENTRY else role

    def header(self, sample: bytes) -> bytes:
        self._ours = [unit for unit in self._encoded(sample) if self._kind(unit) in self._sets]
        require(tuple(map(self._kind, self._ours)) == self._sets, "one parameter set of each kind from the encoder")
        return self._record.adding(self._ours)

    def adopt(self, data: bytes) -> bytes:
        units = [unit for unit in self._encoded(data) if unit not in self._ours]
        require(not any(self._kind(unit) in self._sets for unit in units), "an encoder that keeps its parameter sets")
        return join_sized(units, _WIDTH)

    def start(self, index: int, data: bytes) -> bytes:
        units = list(split_sized(data, _WIDTH))
        place = next(place for place, unit in enumerate(units) if self._kind(unit) in self._slices)
        units[place:place] = self._in_force.get(index, [])
        return join_sized(units, _WIDTH)

    def _encoded(self, data: bytes) -> Iterable[bytes]:
        return (unit.rstrip(b"\0") for unit in data.split(START_CODE)[1:])

    def _free_number(self, limit: int, offset: int = 0) -> int:
        free = [number for number in range(1, limit) if not {number, number + offset} & self._taken]
        require(free, "a free number for parameter sets")
        return free[0]

    def _ordering(self, pyramid: str) -> str:
        return f"bframes={3 if self.reordering else 0}:b-pyramid={pyramid if self.reordering > 1 else 0}:open-gop=0"


class H264(_UnitCodec):
    """Only an IDR picture is an entry. The key frames of open groups go on counting from the pictures before them."""

    encoder = "libx264"
    _record_class = AvcRecord
    _slices: ClassVar = {1: Role.PLAIN, 5: Role.ENTRY}
    _sets, _asides = (7, 8), (6, 9, 10, 11, 12)
    # x264 chooses the deeper profiles by itself.
    _PROFILES: ClassVar = {66: "baseline", 77: "main", 100: "high", 110: None, 122: None}

    def _kind(self, unit: bytes) -> int:
        return unit[0] & 31

    def _number(self, unit: bytes) -> int:
        return numbering.h264_number(unit)

    def options(self, first: av.VideoFrame) -> dict[str, str]:
        profile = self.decoder.extradata[1]
        require(profile in self._PROFILES, "a profile that x264 writes")
        # Without `force-cfr`, the sequence would give the clock's step as its frame rate. Frames keep their times.
        settings = [f"sps-id={self._free_number(32)}", "force-cfr=1", self._ordering("normal"), *x264_settings(first)]
        return {"x264-params": ":".join(settings)} | ({"profile": name} if (name := self._PROFILES[profile]) else {})


class Hevc(_UnitCodec):
    encoder = "libx265"
    _record_class = HevcRecord
    _slices: ClassVar = (
        dict.fromkeys(range(8), Role.PLAIN)
        | dict.fromkeys((8, 9), Role.LEADING)
        | dict.fromkeys(numbering.HEVC_ENTRIES, Role.ENTRY)
    )
    _sets, _asides = (numbering.HEVC_VIDEO_SET, numbering.HEVC_SEQUENCE_SET, numbering.HEVC_PICTURE_SET), range(35, 41)
    _CLEAN_ACCESS, _BROKEN_LINK = 21, 17

    def _kind(self, unit: bytes) -> int:
        require(len(unit) > 1 and not int.from_bytes(unit[:2]) & 0x1F8, "a single layer")
        return unit[0] >> 1

    def _number(self, unit: bytes) -> int:
        require(len(unit) > 2, "whole parameter sets")
        return numbering.hevc_number(unit)

    def options(self, first: av.VideoFrame) -> dict[str, str]:
        return {"x265-params": ":".join([self._ordering("1"), "info=0", *x265_settings(first)])}

    def _encoded(self, data: bytes) -> Iterable[bytes]:
        number = self._free_number(16, numbering.HEVC_PICTURE_OFFSET)
        return (numbering.hevc_renumbered(unit, number) for unit in super()._encoded(data))

    def resume(self, index: int, data: bytes) -> bytes:
        return join_sized(map(self._as_broken_link, split_sized(self.start(index, data), _WIDTH)), _WIDTH)

    def _as_broken_link(self, unit: bytes) -> bytes:
        """The standard's own mark of a splice, which makes a decoder forget the pictures before it."""
        if self._kind(unit) != self._CLEAN_ACCESS:
            return unit
        # The second flag would have it drop the frames that it has yet to show.
        return bytes([self._BROKEN_LINK << 1, unit[1], unit[2] & ~0x40]) + unit[3:]

    def tag(self) -> str | None:
        # Apple's players take no other, but it promises that the header lists every parameter set.
        return None if self._redefined else "hvc1"


CODECS: dict[str, type[Codec]] = {"h264": H264, "hevc": Hevc, "vp9": Vp9}
