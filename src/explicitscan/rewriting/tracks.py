"""One writer for each kind of track in a rewritten file."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import SubtitleSet

from explicitscan.errors import MediaError
from explicitscan.media.base import Media, fit
from explicitscan.media.picture import display_matrix
from explicitscan.media.sound import SoundDecoder
from explicitscan.media.subtitles import decode_events
from explicitscan.media.video_decoding import VideoDecoder
from explicitscan.rewriting.edits import Edits
from explicitscan.times import subtract

# A blurred frame keeps this many pixels along its longer side.
_BLUR_PIXELS = 5
_LONGEST_FILL = 60.0
_ENCODER_OPTIONS = {
    "libx264": {"preset": "veryfast", "crf": "19"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "7", "crf": "28", "b": "0", "row-mt": "1"},
    "mjpeg": {"qmin": "2", "qmax": "3"},
}
_PIXEL_FORMATS = {"png": "rgb24", "gif": "rgb8", "mjpeg": "yuvj420p"}
_ASS_HEADER = (
    b"[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, Alignment\n"
    b"Style: Default,Arial,16,&Hffffff,2\n\n[Events]\n"
    b"Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
)


class TrackWriter:
    """Copies a track's packets as they are."""

    def __init__(self, output: OutputContainer, source: Stream, stream: Any = None) -> None:
        self.output = output
        self.stream: Any = stream or output.add_stream_from_template(source, opaque=True)
        self.stream.disposition = source.disposition
        self.stream.metadata.update({k: v for k, v in source.metadata.items() if k in ("language", "title")})

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        """Take a restamped packet, or None at the end."""
        if packet is not None:
            packet.stream = self.stream
            self.output.mux(packet)


class PictureWriter(TrackWriter):
    """Blurs and cuts. Orientation, pixel aspect and colour are kept as they are stored."""

    def __init__(
        self,
        output: OutputContainer,
        source: av.VideoStream,
        codec: str,
        media: Media,
        edits: Edits,
        first: av.VideoFrame,
    ) -> None:
        rate = Fraction(float(source.guessed_rate or 25)).limit_denominator(1001)
        stream: Any = output.add_stream(codec, rate, _ENCODER_OPTIONS.get(codec, {}))
        super().__init__(output, source, stream)
        self._edits, self._decoder = edits, VideoDecoder(media, source)
        self._held: tuple[av.VideoFrame, float] | None = None
        self._last_stamp = -1
        encoder = stream.cctx
        deep = max(component.bits for component in first.format.components) > 8
        encoder.pix_fmt = _PIXEL_FORMATS.get(codec, "yuv420p10le" if deep else "yuv420p")
        step = 1 if codec in _PIXEL_FORMATS else 2
        encoder.width, encoder.height = (max(side // step * step, step) for side in (first.width, first.height))
        # AVI has no timestamps, only a rate.
        encoder.time_base = 1 / rate if output.format.name == "avi" else Fraction(1, 60_000)
        encoder.thread_type = "AUTO"
        if aspect := source.sample_aspect_ratio or source.cctx.sample_aspect_ratio:
            encoder.sample_aspect_ratio = stream.sample_aspect_ratio = aspect
        self._colours: dict[str, Any] = {"dst_color_range": "JPEG"}
        if codec not in _PIXEL_FORMATS:
            rgb = first.format.is_rgb or first.format.has_palette
            self._colours = {"dst_color_range": "MPEG"} | ({"dst_colorspace": "ITU709"} if rgb else {})
            encoder.colorspace = 1 if rgb else first.colorspace
            encoder.color_primaries, encoder.color_trc = first.color_primaries, first.color_trc
        stream.set_display_matrix(display_matrix(first))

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
        cut, encoder = self._edits.cut, self.stream.cctx
        kept = subtract([(start, end)], cut.within(start, end))
        if sum(right - left for left, right in kept) < min((end - start) / 2, 0.05):
            return
        inner = (start + 0.002, max(end - 0.002, start + 0.003))
        # A slide that lies partly in a cut shows the same picture outside it.
        if self._edits.blur.touches(*inner) or (end - start > 0.5 and cut.touches(*inner)):
            tiny = frame.reformat(*fit(frame.width, frame.height, _BLUR_PIXELS), "rgb24", interpolation="AREA")
            frame = tiny.reformat(64, 64, interpolation="BICUBIC")
        frame = frame.reformat(encoder.width, encoder.height, encoder.pix_fmt, **self._colours)
        unit = float(encoder.time_base)
        frame.pts = self._last_stamp = max(round(cut.close_up(start) / unit), self._last_stamp + 1)
        frame.duration = max(round((cut.close_up(end) - cut.close_up(start)) / unit), 1)
        frame.time_base, frame.pict_type = encoder.time_base, 0
        self.output.mux(self.stream.encode(frame))


class SoundWriter(TrackWriter):
    """Mutes and cuts, to the sample."""

    def __init__(self, output: OutputContainer, source: av.AudioStream, codec: str, media: Media, edits: Edits) -> None:
        channels, rates = source.cctx.channels, av.Codec(codec, "w").audio_rates
        self._rate = source.cctx.sample_rate if not rates or source.cctx.sample_rate in rates else 48_000
        surround = 2 < channels <= 8 and codec != "libmp3lame"
        self._layout = av.AudioLayout(
            ("5.1" if channels <= 6 else "7.1") if surround else "mono" if channels == 1 else "stereo"
        )
        stream: Any = output.add_stream(codec, self._rate, layout=self._layout)
        stream.cctx.bit_rate = min(80_000, 3 * self._rate) * self._layout.nb_channels
        super().__init__(output, source, stream)
        self._edits, self._decoder = edits, SoundDecoder(media, source)
        self._resampler: av.AudioResampler | None = None
        self._form: object = None
        # In samples on the source's clock, and on the copy's.
        self._read = self._written = 0
        self._expected = 0.0

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        for frame, start in self._decoder.decode(packet):
            form = (frame.sample_rate, frame.format.name, frame.layout.name)
            if form != self._form or start > self._expected + 0.02:
                self._resample(None)
                self._fill_until(start)
                self._resampler, self._form = av.AudioResampler("flt", self._layout, self._rate, 4096), form
            self._expected, frame.pts = start + frame.samples / frame.sample_rate, None
            self._resample(frame)
        if packet is None:
            self._resample(None)
            self.output.mux(self.stream.encode(None))

    def _resample(self, frame: av.AudioFrame | None) -> None:
        for block in self._resampler.resample(frame) if self._resampler else ():
            self._edit(np.nan_to_num(block.to_ndarray().reshape(block.samples, -1)))

    def _fill_until(self, time: float) -> None:
        missing = round(time * self._rate) - self._read
        if missing > _LONGEST_FILL * self._rate:
            self._read += missing
            self._written = round(self._edits.cut.close_up(time) * self._rate)
        elif missing > 0:
            self._edit(np.zeros((missing, self._layout.nb_channels), np.float32))

    def _edit(self, samples: np.ndarray) -> None:
        first, self._read = self._read, self._read + len(samples)
        keep = np.ones(len(samples), bool)
        for ranges, target in ((self._edits.mute, samples), (self._edits.cut, keep)):
            for start, end in ranges.within(first / self._rate, self._read / self._rate):
                target[round(start * self._rate) - first : round(end * self._rate) - first] = 0
        if keep.any():
            frame = av.AudioFrame.from_ndarray(samples[keep].reshape(1, -1), "flt", self._layout.name)
            frame.sample_rate, frame.time_base, frame.pts = self._rate, Fraction(1, self._rate), self._written
            self._written += frame.samples
            self.output.mux(self.stream.encode(frame))


class SubtitleWriter(TrackWriter):
    """Rewords, drops and retimes cues. Those that can't be read are left out."""

    def __init__(self, output: OutputContainer, source: SubtitleStream, codec: str, edits: Edits) -> None:
        stream: Any = output.add_stream(codec)
        stream.cctx.subtitle_header = _ASS_HEADER
        stream.cctx.time_base = stream.time_base = Fraction(1, 1000)
        super().__init__(output, source, stream)
        self._edits, self._count, self._last = edits, 0, -1

    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        events = []
        with suppress(MediaError):
            events = decode_events(packet, time or 0.0) if packet else []
        for event in filter(None, map(self._edits.apply_to_cue, events)):
            self._count += 1
            self._last = max(event.start, self._last + 1)
            line = f"{self._count},0,Default,,0,0,0,,{event.text}".encode()
            encoded = self.stream.cctx.encode_subtitle(SubtitleSet.create(line, 0, int(event.duration)))
            encoded.stream, encoded.time_base = self.stream, Fraction(1, 1000)
            encoded.pts = encoded.dts = self._last
            encoded.duration = event.duration
            self.output.mux(encoded)
