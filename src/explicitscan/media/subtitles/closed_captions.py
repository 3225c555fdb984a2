"""Taking closed captions out of a picture stream."""

import re
from collections.abc import Iterable, Iterator

import av
from av.sidedata.sidedata import Type as SideDataType

from explicitscan.media.shared_file import SharedFile
from explicitscan.media.video_decoding import TimedPacket

Captions = Iterator[tuple[float, bytes]]

ATSC = b"GA94\x03"
_ATSC_DATA = re.compile(ATSC + rb"([\x40-\x5f\xc0-\xdf]).(?=(.{0,93}))", re.DOTALL)
# DVDs and SCTE 20 cable pack their captions in other ways, which FFmpeg's decoder unpacks.
_MPEG2_ONLY = (b"\0\0\1\xb2CC\x01\xf8", b"\0\0\1\xb2\x03\x81", b"\0\0\1\xb2\x03\x01")
_MARKERS = dict.fromkeys(("h264", "hevc", "vvc", "av1"), (ATSC,)) | {"mpeg2video": (ATSC, *_MPEG2_ONLY)}


def find_marker(file: SharedFile, codec: str) -> bytes | None:
    """What announces captions in a file, if anything does.

    Captions can start anywhere, so the whole file is searched. That is also the read that hashes it.
    """
    if markers := _MARKERS.get(codec):
        for _, block in file.blocks(overlap=max(map(len, markers))):
            if found := marker_in(block, codec):
                return found
    return None


def marker_in(data: bytes, codec: str) -> bytes | None:
    return next((marker for marker in _MARKERS.get(codec, ()) if marker in data), None)


def needs_decoding(marker: bytes, format: av.ContainerFormat) -> bool:
    """Whether only the decoder can unpack the captions, or put them in order where packets aren't timed."""
    return marker != ATSC or format.name in ("avi", "mpeg") or bool(format.flags & av.format.Flags.no_timestamps.value)


def captions_in_packets(packets: Iterable[TimedPacket]) -> Captions:
    latest = 0.0
    for packet, time in packets:
        latest = latest if time is None else time
        # An edit list hides these, with their captions.
        if not packet.is_discard:
            for count, groups in _ATSC_DATA.findall(bytes(packet)):
                yield latest, groups[: 3 * (count[0] & 31)]


def captions_in_frames(frames: Iterable[tuple[av.VideoFrame, float]]) -> Captions:
    for frame, time in frames:
        if (data := frame.side_data.get(SideDataType.A53_CC)) is not None:
            yield time, bytes(data)
