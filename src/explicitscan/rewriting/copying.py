"""Copying a track without encoding it again, where that carries nothing unexamined along."""

from typing import Any

import av
from av.container import OutputContainer
from av.stream import Disposition, Stream

from explicitscan.rewriting.bitstreams import stripper_for
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.tracks import TrackWriter

# Besides those that can be stripped. Others have room for more than their picture: DV holds sound, and JPEG thumbnails.
_ONLY_PICTURE = {"vp8", "vp9", "theora", "mpeg4", "h263", "prores", "dnxhd", "ffv1", "huffyuv", "utvideo", "rawvideo"}
# These muxers have no table of codecs, so FFmpeg owns up only to their defaults.
_ALSO_SUPPORTED = {"mpegts": {"h264", "hevc", "aac", "ac3", "eac3", "mp3"}, "ogg": {"vorbis", "opus"}}


class CopyWriter(TrackWriter):
    """Copies a track's packets, without the captions inside them."""

    def __init__(self, output: OutputContainer, source: Stream, edits: Edits) -> None:
        super().__init__(output, source, output.add_stream_from_template(source, opaque=True), edits)
        self._strip = stripper_for(*_coding(source))
        # Otherwise the rate that Matroska states comes from the codec's clock, which may count milliseconds.
        if isinstance(source, av.VideoStream) and (rate := source.average_rate or source.guessed_rate):
            self.stream.cctx.framerate = rate

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        if packet is None:
            return
        if self._strip and (data := self._strip(stored := bytes(packet))) != stored:
            packet = with_data(packet, data)
        if packet.size:
            packet.stream = self.stream
            self.output.mux(packet)


def can_copy(stream: Any, output: OutputContainer, edits: Edits) -> bool:
    """Whether the output can hold a track as it is. Its packets may still hide something: see `hiding`."""
    codec, extradata = _coding(stream)
    formats = stream.container.format, output.format
    # These don't say when each frame is shown, which other containers need.
    untimed = "avi" in (format.name for format in formats) or formats[0].flags & av.format.Flags.no_timestamps.value
    supported = output.supported_codecs | _ALSO_SUPPORTED.get(output.format.name, set())
    if not {codec, stream.name} & supported or (untimed and formats[0].name != formats[1].name):
        return False
    if stream.type == "video" and not _holds_only_its_picture(stream):
        return False
    # Vorbis and Theora repeat the file's tags in their own headers.
    header = extradata.decode("utf-8", "replace")
    return edits.wording.text(header) == header


def _coding(stream: Any) -> tuple[str, bytes]:
    return stream.cctx.codec.canonical_name, stream.cctx.extradata or b""


def _holds_only_its_picture(stream: Any) -> bool:
    codec, extradata = _coding(stream)
    known = codec in _ONLY_PICTURE or stripper_for(codec, extradata) is not None
    return known and not stream.disposition & Disposition.multilayer


def with_data(packet: "av.Packet[Any]", data: bytes) -> "av.Packet[Any]":
    """A packet like this one, with other bytes."""
    changed = av.Packet(data)
    for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
        setattr(changed, name, getattr(packet, name))
    for side_data in packet.iter_sidedata():
        changed.set_sidedata(side_data)
    return changed
