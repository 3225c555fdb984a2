"""Frames and sound that an application has decoded itself."""

import hashlib
import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any

import av
import cv2
import numpy as np

from explicitscan.errors import MediaError
from explicitscan.media.base import RGB_SIDE, Frame, Media, Sound, fit, resize, tick
from explicitscan.media.container import MAX_PIXELS
from explicitscan.media.sound import downmix, to_mono
from explicitscan.results import Source, Utterance

_MAX_CHANNELS = 32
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
            _to_rgb(frames[0])
        if audio is not None:
            if hasattr(audio, "get_batch"):
                audio, sample_rate = audio[:], sample_rate or _reader_rate(audio)
            audio = _to_numpy(audio)
            if sample_rate is None or not 1000 <= sample_rate <= 768_000:
                raise MediaError(f"A Clip with audio needs a sample_rate in hertz, not {sample_rate}.")
            if audio.ndim not in (1, 2) or not audio.size or (audio.ndim == 2 and min(audio.shape) > _MAX_CHANNELS):
                raise MediaError(f"A Clip's audio must be (samples,) or (channels, samples), not {audio.shape}.")
            audio = audio.reshape(len(audio), -1)
            audio = audio.T if audio.shape[0] < audio.shape[1] else audio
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


def _to_numpy(array: Any) -> np.ndarray:
    if hasattr(array, "asnumpy"):
        return array.asnumpy()
    if hasattr(array, "detach"):
        array = array.detach().cpu()
        return (array.float() if array.is_floating_point() else array).numpy()
    return np.asarray(array)


def _to_rgb(frame: Any) -> np.ndarray:
    image = _to_numpy(frame)
    if image.ndim == 3 and image.shape[0] in (1, 3, 4) and image.shape[2] not in (1, 3, 4):
        image = image.transpose(1, 2, 0)
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or image.shape[2] not in (1, 3, 4) or min(image.shape[:2]) < 5:
        raise MediaError(
            f"Each of a Clip's frames must be (height, width, 3), not {image.shape}. Put a single image in a list."
        )
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise MediaError(f"A Clip's frames are {image.shape[:2]}, and the limit is {MAX_PIXELS:,} pixels.")
    if image.dtype == np.uint16:
        image = image >> 8
    elif image.dtype != np.uint8:
        low, high = image.min(), image.max()
        if not (low >= -0.1 and high < 256):
            raise MediaError(f"A Clip's frames must run from 0 to 255 or 0 to 1, not {low} to {high}.")
        image = np.clip(np.rint(image * 255 if image.dtype.kind == "f" and high < 1.5 else image), 0, 255)
    image = np.ascontiguousarray(image[..., :3], dtype=np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else image


def _to_float(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f":
        if not np.abs(samples).max() <= 8:
            raise MediaError("A Clip's float audio must run from -1 to 1, with no NaN.")
        return samples.astype(np.float32)
    if samples.dtype not in (np.uint8, np.int16, np.int32):
        raise MediaError(f"A Clip's audio must be float, int16, int32 or uint8, not {samples.dtype}.")
    half = 2.0 ** (8 * samples.itemsize - 1)
    return ((samples - (half if samples.dtype == np.uint8 else 0)) / half).astype(np.float32)


class _ArrayFrame(Frame):
    def __init__(self, image: Any, time: float) -> None:
        self.time = time
        self._image = _to_rgb(image)

    def rgb(self, side: int = RGB_SIDE) -> np.ndarray:
        return resize(self._image, *fit(self._image.shape[1], self._image.shape[0], side))


class ClipMedia(Media):
    """A `Clip`, open for reading."""

    def __init__(self, clip: Clip) -> None:
        super().__init__("<Clip>")
        self._clip = clip
        self._times = clip.frame_times
        self._picture_end = float(self._times[-1] + 1 / clip.fps) if len(self._times) and clip.fps else 0.0
        self.has_picture = clip.frames is not None
        self.sound_tracks = int(clip.audio is not None)
        self.expected_duration = max(self._picture_end, len(clip.audio) / clip.sample_rate if clip.sample_rate else 0)

    def frames(self, rate: float) -> Generator[Frame, None, None]:
        last_tick = None
        for index, time in enumerate(self._times.tolist()):
            if tick(time, rate) != last_tick:
                last_tick = tick(time, rate)
                self.reach(time)
                yield _ArrayFrame(self._clip.frames[index], time)
        self.reach(self._picture_end)

    def frame_at(self, time: float) -> Frame | None:
        index = max(int(self._times.searchsorted(time + 0.002, "right")) - 1, 0)
        return _ArrayFrame(self._clip.frames[index], self._times[index]) if self.has_picture else None

    def sound(self, track: int) -> Generator[Sound, None, None]:
        audio = self._clip.audio
        alone = [audio[:, index : index + 1] for index in range(audio.shape[1])] if audio.shape[1] > 1 else []
        for mix, *channels in zip(*(to_mono(self, self._sound_frames(x)) for x in (audio, *alone)), strict=True):
            yield replace(mix, channels=np.stack([channel.samples for channel in channels])) if channels else mix

    def _sound_frames(self, audio: np.ndarray) -> Iterator[tuple[av.AudioFrame, float]]:
        rate = int(self._clip.sample_rate or 0)
        for start in range(0, len(audio), rate):
            mono = downmix(_to_float(audio[start : start + rate]))
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(mono[None]), "flt", "mono")
            frame.sample_rate = rate
            self.reach((start + len(mono)) / rate)
            yield frame, start / rate

    def subtitles(self) -> list[Utterance]:
        return sorted(self._clip.subtitles, key=lambda cue: cue.start)

    def describe(self) -> Source:
        if not self.has_picture:
            return Source(None, None, self.duration)
        height, width, _ = _to_rgb(self._clip.frames[0]).shape
        return Source(None, None, self.duration, float(self._clip.fps or 0), None, width, height)

    def content_hash(self) -> str:
        clip = self._clip
        digest = hashlib.sha256(repr((clip.sample_rate, clip.subtitles)).encode() + self._times.tobytes())
        for index in range(len(self._times)):
            image = _to_rgb(clip.frames[index])
            digest.update(repr(image.shape).encode() + image.tobytes())
        if clip.audio is not None:
            digest.update(repr((clip.audio.shape, clip.audio.dtype)).encode() + clip.audio.tobytes())
        return digest.hexdigest()
