"""Encoding a picture track again, with blurs and cuts."""

from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer
from PIL import Image

from explicitscan.errors import ExplicitScanError, MediaError
from explicitscan.media.file import FileMedia
from explicitscan.media.picture import display_matrix
from explicitscan.media.video_decoding import VideoDecoder
from explicitscan.rewriting.blur import blur, blur_planes
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.hdr import is_hdr, x265_settings
from explicitscan.rewriting.slots import slot_for
from explicitscan.rewriting.tracks import TrackWriter

ENCODER_OPTIONS = {
    # Unless it is told not to, x264 writes back the closed captions that came with each frame.
    "libx264": {"preset": "veryfast", "crf": "19", "a53cc": "0"},
    "libx265": {"preset": "superfast", "crf": "20", "a53cc": "0"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "7", "crf": "28", "b": "0", "row-mt": "1"},
}
# FFmpeg's field orders begin with "unknown" and "progressive".
_PROGRESSIVE = 1


def first_frame(media: FileMedia) -> av.VideoFrame:
    with media.open() as container:
        stream = media.picture_stream(container)
        for frame, _ in VideoDecoder(media, stream).decode_all(media.packets(container, [stream.index])):
            return frame
    raise MediaError(f"{media.name}: its picture can't be decoded.")


def is_interlaced(source: av.VideoStream, first: av.VideoFrame) -> bool:
    return first.interlaced_frame or source.cctx.field_order > _PROGRESSIVE


def rate_of(source: av.VideoStream) -> Fraction:
    return Fraction(float(source.guessed_rate or 25)).limit_denominator(1001)


class PictureWriter(TrackWriter):
    """Blurs and cuts. Orientation, pixel aspect, colour, HDR10 and interlacing are kept as they are stored."""

    def __init__(
        self, output: OutputContainer, source: av.VideoStream, codec: str, media: FileMedia, edits: Edits
    ) -> None:
        first = first_frame(media)
        super().__init__(output, source, _add_stream(output, source, first, codec), edits)
        self._edits, self._decoder = edits, VideoDecoder(media, source)
        self._held: tuple[av.VideoFrame, float] | None = None
        self._last: av.VideoFrame | None = None
        self._last_stamp = -1
        self._convert = self._to_palette if codec == "gif" else self._to_planes
        self._colours: dict[str, Any] = {"dst_colorspace": "ITU709"} if _is_rgb(first) else {}

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        # A frame is written once the next has said how long it stays on screen.
        for frame, shown in self._decoder.decode(packet, time):
            if self._held:
                self._show(*self._held, shown)
            self._held = frame, shown
        if packet is None:
            if self._held:
                self._show(*self._held, self._decoder.end)
            self.output.mux(self.stream.encode(None))

    def _show(self, frame: av.VideoFrame, start: float, end: float) -> None:
        slot = slot_for(self._edits, start, end, float(self.stream.cctx.time_base), self._last_stamp)
        if slot is None:
            return
        frame = self._convert(frame, slot.blurred)
        if self.output.format.name == "avi":
            # AVI has a rate and no timestamps, so every step needs a frame, from the very first.
            for step in range(self._last_stamp + 1, slot.stamp):
                self._encode(self._last or frame, step, 1)
        self._encode(frame, slot.stamp, slot.duration)

    def _encode(self, frame: av.VideoFrame, stamp: int, duration: int) -> None:
        frame.pts, frame.duration, frame.time_base, frame.pict_type = stamp, duration, self.stream.cctx.time_base, 0
        self._last, self._last_stamp = frame, stamp
        self.output.mux(self.stream.encode(frame))

    def _to_planes(self, frame: av.VideoFrame, hidden: bool) -> av.VideoFrame:
        encoder = self.stream.cctx
        # Scaling away a few spare lines would soften the picture and mix its fields.
        if 0 <= frame.width - encoder.width < 2 and 0 <= frame.height - encoder.height < 4:
            frame.crop_right, frame.crop_bottom = frame.width - encoder.width, frame.height - encoder.height
            frame.apply_cropping(unaligned=True)
        frame = frame.reformat(encoder.width, encoder.height, encoder.pix_fmt, dst_color_range="MPEG", **self._colours)
        if hidden:
            blur_planes(frame)
        return frame

    def _to_palette(self, frame: av.VideoFrame, hidden: bool) -> av.VideoFrame:
        pixels = frame.reformat(self.stream.cctx.width, self.stream.cctx.height, "rgb24").to_ndarray()
        image = Image.fromarray(blur(pixels) if hidden else pixels).quantize()
        palette = np.full((256, 4), 255, np.uint8)
        colours = np.reshape(image.getpalette() or [], (-1, 3))
        palette[: len(colours), 1:] = colours
        return av.VideoFrame.from_ndarray((np.array(image), palette), "pal8")


def _add_stream(output: OutputContainer, source: av.VideoStream, first: av.VideoFrame, codec: str) -> Any:
    """A stream whose encoder is set up for frames like `first`."""
    avi, gif = output.format.name == "avi", codec == "gif"
    interlaced = codec == "libx264" and is_interlaced(source, first)
    if is_hdr(first) and (avi or codec != "libx264"):
        raise ExplicitScanError(f"The {output.format.name} container can't keep this HDR picture. Use .mkv or .mp4.")
    # Televisions expect HDR as HEVC. That has no interlaced coding.
    codec = "libx265" if is_hdr(first) and not interlaced else codec
    hdr, rate = {"x265-params": ":".join(x265_settings(first))} if codec == "libx265" else {}, rate_of(source)
    stream: Any = output.add_stream(codec, rate, ENCODER_OPTIONS.get(codec, {}) | hdr)
    encoder = stream.cctx
    if codec == "libx265" and output.format.name in ("mp4", "mov"):
        encoder.codec_tag = "hvc1"  # Apple's players take no other.
    deep = max(component.bits for component in first.format.components) > 8 and codec != "libvpx-vp9"
    encoder.pix_fmt = "pal8" if gif else "yuv420p10le" if deep else "yuv420p"
    if interlaced:
        encoder.flags |= Flags.interlaced_dct | Flags.interlaced_me
        encoder.field_order = source.cctx.field_order
    # Colour is stored for pairs of pixels, and for each field apart.
    across, down = (1, 1) if gif else (2, 4 if interlaced else 2)
    encoder.width, encoder.height = max(first.width // across, 1) * across, max(first.height // down, 1) * down
    encoder.time_base = 1 / rate if avi else Fraction(1, 60_000)
    if avi:
        encoder.max_b_frames = 0  # With no timestamps, frames that are stored out of order are shown late.
    encoder.thread_type = "AUTO"
    if aspect := source.sample_aspect_ratio or source.cctx.sample_aspect_ratio:
        encoder.sample_aspect_ratio = aspect
    if not gif:
        encoder.colorspace = 1 if _is_rgb(first) else first.colorspace
        encoder.color_primaries, encoder.color_trc = first.color_primaries, first.color_trc
    stream.set_display_matrix(display_matrix(first))
    return stream


def _is_rgb(frame: av.VideoFrame) -> bool:
    return frame.format.is_rgb or frame.format.has_palette
