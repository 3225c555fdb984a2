"""Frames and sound that an application has decoded itself."""

import hashlib
import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any

import av
import numpy as np

from explicitscan.errors import MediaError
from explicitscan.media.arrays import ArrayFrame, by_channel, check_sample_rate, mono_frame, to_rgb
from explicitscan.media.base import Frame, Media, Sound, tick
from explicitscan.media.sound import to_mono
from explicitscan.results import Utterance

_USUAL_RATES = (8000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)


class Clip:
    """Decoded media, to scan in place of a file. Nothing is copied until it is used.

    Args:
        frames: Upright RGB frames: a NumPy array, a torch tensor, a list of either, or a `decord.VideoReader`.
            Channels come last or first. Values are 0 to 255, or floats from 0 to 1.
        fps: Frames a second. A `decord.VideoReader` knows its own.
        audio: Samples, mono or with channels on the shorter axis, or a `decord.AudioReader`. Floats run from -1 to 1.
        sample_rate: Samples a second.
        subtitles: `(start, end, text)` for each cue.
    """

    def __init__(
        self,
        frames: Any = None,
        fps: float | None = None,
        audio: Any = None,
        sample_rate: int | None = None,
        subtitles: Sequence[tuple[float, float, str]] = (),
    ) -> None:
        if frames is None and audio is None:
            raise MediaError("A Clip needs frames, audio or both.")
        self._timestamps: np.ndarray | None = None
        if frames is not None:
            if not hasattr(frames, "__getitem__") or not len(frames):
                raise MediaError("A Clip's frames must be an array, a list or a reader with at least one frame.")
            if fps is None and hasattr(frames, "get_avg_fps"):
                fps = frames.get_avg_fps()
                stamps = np.asarray(frames.get_frame_timestamp(range(len(frames))))[:, 0].astype(float)
                self._timestamps = stamps - stamps[0] if (np.diff(stamps) > 0).all() else None
            if fps is None or not 0 < fps < math.inf:
                raise MediaError(f"A Clip with frames needs a positive fps, not {fps}.")
            to_rgb(frames[0])
        if audio is not None:
            if hasattr(audio, "get_batch"):
                audio, sample_rate = audio[:], sample_rate or _reader_rate(audio)
            check_sample_rate(sample_rate)
            audio = by_channel(audio)
        self.frames, self.fps, self.audio, self.sample_rate = frames, fps, audio, sample_rate
        self.subtitles = [Utterance(float(start), float(end), text, "subtitle") for start, end, text in subtitles]
        if not all(0 <= cue.start < cue.end < math.inf for cue in self.subtitles):
            raise MediaError("Each of a Clip's subtitles must start at 0 or later, and end after it starts.")

    @property
    def frame_times(self) -> np.ndarray:
        """When each frame is shown."""
        if self.frames is None or not self.fps:
            return np.zeros(0)
        return np.arange(len(self.frames)) / self.fps if self._timestamps is None else self._timestamps


def _reader_rate(reader: Any) -> int:
    """A `decord.AudioReader` says -1 when it keeps the file's rate, and its duration is only roughly right."""
    if reader.sample_rate > 0:
        return reader.sample_rate
    return min(_USUAL_RATES, key=lambda rate: abs(rate - reader.shape[1] / reader.duration()))


class ClipMedia(Media):
    """A `Clip`, open for reading."""

    def __init__(self, clip: Clip, name: str) -> None:
        super().__init__(name)
        self._clip = clip
        self._times = clip.frame_times
        self._picture_end = float(self._times[-1] + 1 / clip.fps) if len(self._times) and clip.fps else 0.0
        self.has_picture = clip.frames is not None
        self.sound_tracks = int(clip.audio is not None)
        self.expected_duration = max(self._picture_end, len(clip.audio) / clip.sample_rate if clip.sample_rate else 0)
        if self.has_picture:
            self.frame_rate, self.size = float(clip.fps or 0), to_rgb(clip.frames[0]).shape[1::-1]

    def frames(self, rate: float) -> Generator[Frame, None, None]:
        last_tick = None
        for index, time in enumerate(self._times.tolist()):
            if tick(time, rate) != last_tick:
                last_tick = tick(time, rate)
                self.reach(time)
                yield ArrayFrame(self._clip.frames[index], time)
        self.reach(self._picture_end)

    def frame_at(self, time: float) -> Frame | None:
        index = max(int(self._times.searchsorted(time + 0.002, "right")) - 1, 0)
        return ArrayFrame(self._clip.frames[index], self._times[index]) if self.has_picture else None

    def sound(self, track: int) -> Generator[Sound, None, None]:
        audio = self._clip.audio
        alone = [audio[:, index : index + 1] for index in range(audio.shape[1])] if audio.shape[1] > 1 else []
        for mix, *channels in zip(*(to_mono(self, self._sound_frames(x)) for x in (audio, *alone)), strict=True):
            yield replace(mix, channels=np.stack([channel.samples for channel in channels])) if channels else mix

    def _sound_frames(self, audio: np.ndarray) -> Iterator[tuple[av.AudioFrame, float]]:
        rate = int(self._clip.sample_rate or 0)
        for start in range(0, len(audio), rate):
            frame = mono_frame(audio[start : start + rate], rate)
            self.reach((start + frame.samples) / rate)
            yield frame, start / rate

    def _read_subtitles(self) -> list[Utterance]:
        return sorted(self._clip.subtitles, key=lambda cue: cue.start)

    def content_hash(self) -> str:
        clip = self._clip
        digest = hashlib.sha256(repr((clip.sample_rate, clip.subtitles)).encode() + self._times.tobytes())
        for index in range(len(self._times)):
            image = to_rgb(clip.frames[index])
            digest.update(repr(image.shape).encode() + image.tobytes())
        if clip.audio is not None:
            digest.update(repr((clip.audio.shape, clip.audio.dtype)).encode() + clip.audio.tobytes())
        return digest.hexdigest()
