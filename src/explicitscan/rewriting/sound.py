"""Encoding a sound track again, with mutes and cuts."""

from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from explicitscan.media.base import Media
from explicitscan.media.sound import SoundDecoder
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.tracks import TrackWriter

_LONGEST_FILL = 60.0
# These time their sound by counting it, so a pause of any length must be written out.
_COUNTING = ("avi", "wav", "mp3", "flac", "ogg", "opus")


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
        super().__init__(output, source, stream, edits)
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
        if missing > _LONGEST_FILL * self._rate and self.output.format.name not in _COUNTING:
            self._read += missing
            self._written = round(self._edits.cut.close_up(time) * self._rate)
            return
        for done in range(0, missing, self._rate):
            self._edit(np.zeros((min(missing - done, self._rate), self._layout.nb_channels), np.float32))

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
