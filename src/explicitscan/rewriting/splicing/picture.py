"""Copying a picture track, and encoding again only the stretches around its blurs and cuts."""

from collections import deque
from typing import Any

import av
from av.container import OutputContainer

from explicitscan.media.container import MAX_PIXELS
from explicitscan.media.file import FileMedia
from explicitscan.media.picture import display_matrix
from explicitscan.rewriting.blur import blur_planes
from explicitscan.rewriting.copying import CopyWriter, with_data
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.picture import ENCODER_OPTIONS, first_frame, is_interlaced, rate_of
from explicitscan.rewriting.splicing.codecs import CODECS, Codec
from explicitscan.rewriting.splicing.plan import Plan, plan_splice
from explicitscan.rewriting.splicing.refusal import coding, require
from explicitscan.rewriting.splicing.stretches import Stretch

_FORMATS = ("yuv420p", "yuvj420p", "yuv420p10le", "yuv422p", "yuv422p10le")


class PictureSplicer(CopyWriter):
    """Raises `Unspliceable` as soon as the track turns out not to be as its packets say, even while writing."""

    def __init__(self, output: OutputContainer, source: Any, media: FileMedia, edits: Edits) -> None:
        require(source.cctx.name in CODECS, "H.264, HEVC or VP9")
        require("dovi_conf" not in source.cctx.coded_side_data, "a picture without Dolby Vision")
        first = first_frame(media)
        require(first.format.name in _FORMATS and not is_interlaced(source, first), "ordinary progressive frames")
        self._codec = CODECS[source.cctx.name](source.cctx)
        self._plan = plan = plan_splice(media, source, self._codec, edits)
        self._coders = _Coders(source, first, self._codec, plan)
        header = self._codec.header(self._coders.sample())
        # A stream can't be taken back, so it is added only once nothing more can be checked.
        super().__init__(output, source, edits)
        self.stream.time_base, self.stream.cctx.extradata = plan.unit, header
        self.stream.set_display_matrix(display_matrix(first))
        if output.format.name in ("mp4", "mov") and (tag := self._codec.tag()):
            self.stream.cctx.codec_tag = tag
        self._ahead = deque(plan.stretches)
        self._open: deque[_Recoder] = deque()
        self._entries = {stretch.entry for stretch in plan.stretches}
        self._durations = {slot.stamp: slot.duration for slot in plan.slots if slot}
        self._decode_stamps = iter(plan.decode_stamps)
        self._held: list[av.Packet[Any]] = []
        self._index = 0

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        plan, index = self._plan, self._index
        if packet is None:
            require(index == len(plan.ranks), "the same packets on each reading")
            return
        require(index < len(plan.ranks) and packet.pts == plan.stamps[plan.ranks[index]], "the same packets again")
        self._index += 1
        rank, slot = plan.ranks[index], plan.slots[plan.ranks[index]]
        while self._ahead and self._ahead[0].reads.start <= index:
            self._open.append(_Recoder(self._ahead.popleft(), self._coders, self._codec, plan))
        replaced = any(rank in recoder.stretch.ranks for recoder in self._open)
        for recoder in self._open:
            for encoded in recoder.feed(index, packet):
                self._send(encoded)
        if self._open and self._open[0].stretch.reads.stop == self._index:
            self._open.popleft()
        if slot and not replaced:
            if index in self._entries:
                packet = with_data(packet, self._codec.resume(index, bytes(packet)))
            packet.pts = slot.stamp
            self._held.append(packet)
        # An entry waits for its leading pictures, which come after it and end the stretch before it.
        if not self._open or index < self._open[0].stretch.ranks.start:
            for copied in self._held:
                self._send(copied)
            self._held.clear()

    def _send(self, packet: "av.Packet[Any]") -> None:
        packet.time_base, packet.dts = self._plan.unit, next(self._decode_stamps)
        require((packet.dts or 0) <= (packet.pts or 0), "frames that are decoded before they are shown")
        packet.duration = self._durations[packet.pts or 0]
        super().write(packet, None)


class _Coders:
    """Makes decoders for a track, and encoders whose pictures can stand among its own."""

    def __init__(self, source: Any, first: av.VideoFrame, codec: Codec, plan: Plan) -> None:
        self._source, self._first, self._codec, self._unit = source, first, codec, plan.unit

    def decoder(self) -> Any:
        decoder: Any = av.CodecContext.create(self._source.cctx.name, "r")
        decoder.extradata, decoder.thread_type = self._source.cctx.extradata, "AUTO"
        decoder.options = {"max_pixels": str(MAX_PIXELS)}
        return decoder

    def encoder(self) -> Any:
        first, stored = self._first, self._source.cctx
        encoder: Any = av.CodecContext.create(self._codec.encoder, "w")
        encoder.options = ENCODER_OPTIONS[self._codec.encoder] | self._codec.options(first)
        encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, first.format.name
        encoder.time_base, encoder.framerate, encoder.thread_type = self._unit, rate_of(self._source), "AUTO"
        for name in ("colorspace", "color_primaries", "color_trc", "color_range"):
            setattr(encoder, name, getattr(first, name))
        encoder.chroma_sample_location = stored.chroma_sample_location
        if stored.sample_aspect_ratio:
            encoder.sample_aspect_ratio = stored.sample_aspect_ratio
        return encoder

    def fits(self, frame: av.VideoFrame) -> bool:
        forms = {(each.width, each.height, each.format.name, each.interlaced_frame) for each in (frame, self._first)}
        return len(forms) == 1 and not frame.is_corrupt

    def sample(self) -> bytes:
        """An encoder's first packet, which shows the parameter sets that it uses."""
        encoder, self._first.pts, self._first.time_base = self.encoder(), 0, self._unit
        with coding():
            return bytes([*encoder.encode(self._first), *encoder.encode(None)][0])


class _Recoder:
    """Turns the packets of one stretch into those that replace them."""

    def __init__(self, stretch: Stretch, coders: _Coders, codec: Codec, plan: Plan) -> None:
        self.stretch, self._coders, self._codec, self._plan = stretch, coders, codec, plan
        self._decoder, self._encoder = coders.decoder(), coders.encoder()
        self._due = deque(stretch.ranks)
        self._first, self._last = plan.stamps[stretch.ranks[0]], plan.stamps[stretch.ranks[-1]]
        self._owed = sum(plan.slots[rank] is not None for rank in stretch.ranks)

    def feed(self, index: int, packet: "av.Packet[Any]") -> list["av.Packet[Any]"]:
        if index == self.stretch.reads.start:
            packet = with_data(packet, self._codec.start(index, bytes(packet)))
        with coding():
            encoded = self._recode(packet)
            if index == self.stretch.reads[-1]:
                encoded += self._recode(None) + (self._encoder.encode(None) if self._encoder.is_open else [])
                require(not self._due and len(encoded) == self._owed, "a frame for each packet")
        self._owed -= len(encoded)
        return [with_data(each, self._codec.adopt(bytes(each))) for each in encoded]

    def _recode(self, packet: "av.Packet[Any] | None") -> list["av.Packet[Any]"]:
        encoded = []
        for frame in self._decoder.decode(packet):
            require(frame.pts is not None, "a time for each frame")
            if not self._first <= frame.pts <= self._last:
                continue
            # Packets were chosen by their times, which is safe only if frames really come in that order.
            require(self._due and frame.pts == self._plan.stamps[self._due[0]], "frames in the order of their times")
            require(self._coders.fits(frame), "whole frames of one kind")
            if slot := self._plan.slots[self._due.popleft()]:
                if slot.blurred:
                    blur_planes(frame)
                frame.pts, frame.duration, frame.time_base = slot.stamp, slot.duration, self._plan.unit
                frame.pict_type = 0
                encoded += self._encoder.encode(frame)
        return encoded
