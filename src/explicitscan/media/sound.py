"""Sound in any layout and at any rate becomes 16 kHz mono."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np

from explicitscan.media.base import SAMPLE_RATE, Lull, Media, Sound

DAMAGED = "the sound is damaged"
BLOCK = SAMPLE_RATE // 2
#: For sound that is still arriving, since a window waits for the block that ends it.
PROMPT_BLOCK = SAMPLE_RATE // 8
_JITTER_SECONDS = 0.08
# A camera whose sound runs fast gains seconds a day. What is left out for that is too short and rare to hide a word.
_MOST_DRIFT, _LONGEST_LEFT_OUT, _BETWEEN_LEFT_OUT = 0.25, 0.07, 10.0


def _tamed(samples: np.ndarray) -> np.ndarray:
    return np.nan_to_num(samples, nan=0.0, posinf=0.0, neginf=0.0).clip(-8, 8)


def downmix(samples: np.ndarray) -> np.ndarray:
    """Mix `(samples, channels)` to mono. A channel that opposes the loudest is inverted, so that neither cancels."""
    samples = _tamed(samples)
    if samples.shape[1] == 1:
        return samples[:, 0]
    # einsum stays off the BLAS thread pool, which would spin against the models' own.
    channels = np.ascontiguousarray(samples.T)
    energy = np.einsum("ij,ij->i", channels, channels)
    opposed = np.einsum("ij,j->i", channels, channels[energy.argmax()]) < -0.3 * np.sqrt(energy * energy.max())
    # Dividing by six would bury a centre channel that speaks alone.
    gain = 0.5 if len(channels) == 2 else 0.7
    return np.einsum("i,ij->j", np.where(opposed, -gain, gain).astype(np.float32), channels)


class SoundDecoder:
    """Decodes one stream's restamped packets. Set `side_track` if it isn't the main sound."""

    def __init__(self, media: Media, stream: av.AudioStream, *, side_track: bool = False) -> None:
        self._side_track = stream.index if side_track else None
        self._media, self._codec = media, stream.cctx
        self._unit = float(stream.time_base)
        self._end: float | None = None
        self._damaged_since: float | None = None
        self._left_out_at = 0.0

    def decode_all(self, packets: Iterable[tuple["av.Packet[Any]", object]]) -> Iterator[tuple[av.AudioFrame, float]]:
        for packet, _ in packets:
            yield from self.decode(packet)
        yield from self.decode(None)

    def decode(self, packet: "av.Packet[Any] | None") -> Iterator[tuple[av.AudioFrame, float]]:
        """The frames in a packet, with times that never overlap. None drains the decoder."""
        try:
            frames = self._codec.decode(packet)
            damaged = packet is not None and packet.is_corrupt
        except (av.FFmpegError, ValueError):
            frames, damaged = [], True
        if damaged and self._damaged_since is None:
            self._damaged_since = self._end or 0.0
        for frame in frames:
            if not frame.sample_rate or not frame.samples:
                continue
            time = self._time_of(frame)
            if self._has_drifted(frame, time):
                continue
            self._end = time + frame.samples / frame.sample_rate
            if self._damaged_since is not None and not damaged:
                self._media.lose(self._damaged_since, self._end, DAMAGED, "sound")
                self._damaged_since = None
            self._media.reach(self._end)
            yield frame, time
        if packet is None and self._damaged_since is not None and self._end is None and self._side_track is not None:
            # Not one frame came out, so this is a kind of sound that the decoder doesn't know.
            cause = f"stream {self._side_track} can't be decoded"
            self._media.lose(0, math.inf, cause, "sound", self._side_track, lasting=True)
        elif packet is None and self._damaged_since is not None:
            self._media.lose(self._damaged_since, math.inf, DAMAGED, "sound")
        elif packet is None and self._end is None:
            self._media.note("A sound track is empty.")

    def _has_drifted(self, frame: av.AudioFrame, time: float) -> bool:
        """Whether to leave a frame out, so that the sound of an endless feed keeps to its timestamps."""
        if not self._media.arriving or frame.pts is None or frame.samples > frame.sample_rate * _LONGEST_LEFT_OUT:
            return False
        drifted = time - frame.pts * self._unit > _MOST_DRIFT and time - self._left_out_at > _BETWEEN_LEFT_OUT
        self._left_out_at = time if drifted else self._left_out_at
        return drifted

    def _time_of(self, frame: av.AudioFrame) -> float:
        stamped = None if frame.pts is None else frame.pts * self._unit
        if self._end is None:
            if (stamped or 0.0) > 0.5:
                self._media.note("The sound starts late.")
            return max(stamped or 0.0, 0.0)
        if stamped is None or stamped < self._end + _JITTER_SECONDS:
            return self._end
        if self._damaged_since is None:
            self._media.note("There is a gap in the sound's timestamps.")
        return stamped


class Resampler:
    """Resamples timed frames, starting afresh at each gap and each change of format.

    Args:
        block: How many samples it gives at a time.
    """

    def __init__(self, media: Media, block: int = BLOCK) -> None:
        self._media, self._block = media, block
        self._resampler: av.AudioResampler | None = None
        self._form: tuple[int, str, str] | None = None
        self._expected = self._position = 0.0

    def feed(self, frame: av.AudioFrame, time: float) -> Iterator[Sound]:
        form = (frame.sample_rate, frame.format.name, frame.layout.name)
        if form != self._form or time > self._expected + _JITTER_SECONDS / 2:
            yield from self.flush()
            self._resampler = av.AudioResampler("flt", frame.layout, SAMPLE_RATE, self._block, threads=1)
            self._form, self._position = form, time
        self._expected = time + frame.samples / frame.sample_rate
        frame.pts = None
        yield from self._blocks(frame)

    def flush(self) -> Iterator[Sound]:
        yield from self._blocks(None)
        self._resampler = self._form = None

    def rest(self, lull: Lull) -> Iterator[Sound | Lull]:
        """Pass a lull on, after whatever came before it."""
        if lull.time > self._expected:
            yield from self.flush()
        yield lull

    def _blocks(self, frame: av.AudioFrame | None) -> Iterator[Sound]:
        try:
            resampled = self._resampler.resample(frame) if self._resampler else []
        except (av.FFmpegError, ValueError):
            self._media.lose(self._position, self._expected, DAMAGED, "sound")
            return
        for block in resampled:
            samples = block.to_ndarray().reshape(block.samples, -1)
            sound = Sound(self._position, downmix(samples), _tamed(samples).T if samples.shape[1] > 1 else None)
            self._position = sound.end
            yield sound


def to_mono(media: Media, frames: Iterable[tuple[av.AudioFrame, float]]) -> Iterator[Sound]:
    resampler = Resampler(media)
    for frame, time in frames:
        yield from resampler.feed(frame, time)
    yield from resampler.flush()
