"""Frames and sound that an application decodes itself, and pushes in as they come."""

import math
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Self

import av
import numpy as np

from explicitscan.errors import MediaError
from explicitscan.media.arrays import ArrayFrame, by_channel, check_sample_rate, mono_frame, to_float
from explicitscan.media.base import Frame, Lull, Media, Modality, Sound, tick
from explicitscan.media.live.backlog import Backlog
from explicitscan.media.sound import PROMPT_BLOCK, Resampler
from explicitscan.results import Utterance

_PATIENCE_SECONDS = 30.0


class Feed:
    """A source that one thread adds to while another scans it. What is added is copied.

    Adding waits if the scan is far behind, unless the feed comes in real time. After the scan, it does nothing.

    Args:
        fps: Frames a second, if there is a picture.
        sample_rate: Samples a second, if there is sound.
    """

    def __init__(self, fps: float | None = None, sample_rate: int | None = None) -> None:
        if fps is None and sample_rate is None:
            raise MediaError("A Feed needs an fps for its picture, a sample_rate for its sound, or both.")
        if fps is not None and not 0 < fps < math.inf:
            raise MediaError(f"A Feed's fps must be positive, not {fps}.")
        if sample_rate is not None:
            check_sample_rate(sample_rate)
        self.fps, self.sample_rate = fps, sample_rate
        self._media = _FeedMedia(fps, sample_rate is not None)
        self._frame_time = self._sound_end = -math.inf
        self._last_tick: int | None = None
        self._opened, self._once = threading.Event(), threading.Lock()
        self._closed = self._abandoned = False

    @property
    def closed(self) -> bool:
        """Whether it was closed, or its scan has ended."""
        return self._closed or self._abandoned

    def add_frame(self, frame: Any, time: float | None = None) -> None:
        """Add an RGB frame, in any form that a `Clip` takes. `time` is in seconds, and by default follows the last."""
        if self.fps is None:
            raise MediaError("This Feed has no picture. Give it an fps.")
        time = self._check(time, max(self._frame_time + 1 / self.fps, 0.0), self._frame_time)
        self._frame_time, rate = time, self._media.rate
        if rate is None or tick(time, rate) != self._last_tick:
            whole = ArrayFrame(frame, time)
            self._last_tick = None if rate is None else tick(time, rate)
            self._media.size = self._media.size if self._media.size[0] else whole.size
            copy = np.array(whole.rgb())
            self._put(0, ArrayFrame(copy, time), time, copy.nbytes)
        self._media.end = max(self._media.end, time + 1 / self.fps)

    def add_audio(self, samples: Any, time: float | None = None) -> None:
        """Add the next samples, in any form that a `Clip` takes. `time` is their start, needed only after a gap."""
        if self.sample_rate is None:
            raise MediaError("This Feed has no sound. Give it a sample_rate.")
        following, rate, audio = max(self._sound_end, 0.0), int(self.sample_rate), by_channel(samples)
        time = self._check(time, following, self._sound_end - 1)
        # A capture's timestamps jitter.
        time = following if time < following + 0.1 else time
        self._sound_end = time + len(audio) / rate
        for start in range(0, len(audio), rate):
            block, at = audio[start : start + rate], time + start / rate
            self._put(int(self.fps is not None), (_sound_frame(block, rate), at), at, 4 * block.size)

    def add_subtitle(self, start: float, end: float, text: str) -> None:
        """Add a cue."""
        if not self._check(start, 0.0, 0.0) < end < math.inf:
            raise MediaError("A subtitle must end after it starts.")
        if not self._abandoned:
            self._media.add_cues([Utterance(float(start), float(end), text, "subtitle")])

    def close(self) -> None:
        """Say that nothing more will come, so that the scan can end."""
        self._closed = True
        self._media.backlog.end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self._media.lose(self._media.end, math.inf, f"the feed's sender failed ({kind.__name__})")
        self.close()

    @contextmanager
    def open(self, name: str, live: bool | None) -> Iterator[Media]:
        """For the one scan that reads it."""
        if not self._once.acquire(blocking=False):
            raise MediaError(f"{name}: a Feed can be scanned only once.")
        self._media.name, self._media.backlog.pace.fixed = name, live
        self._opened.set()
        try:
            yield self._media
        finally:
            self._abandoned = True
            self._media.backlog.end()

    def _check(self, time: float | None, default: float, earliest: float) -> float:
        if self._closed:
            raise MediaError("This Feed is closed.")
        if time is not None and not max(earliest, 0.0) <= time < math.inf:
            raise MediaError(f"A Feed's times must start at 0 or later and never go back, and {time} does not.")
        return default if time is None else float(time)

    def _put(self, lane: int, value: Any, time: float, size: int) -> None:
        if self._media.backlog.is_bursting and not self._opened.wait(_PATIENCE_SECONDS):
            raise MediaError("This Feed is full, and nothing is scanning it. Add to it from another thread.")
        self._media.backlog.put(lane, value, time, size)


def _sound_frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    """Two channels stay apart, since each may hold a speaker."""
    if samples.shape[1] != 2:
        return mono_frame(samples, rate)
    frame = av.AudioFrame.from_ndarray(to_float(samples).reshape(1, -1), "flt", "stereo")
    frame.sample_rate = rate
    return frame


class _FeedMedia(Media):
    arriving = True

    def __init__(self, fps: float | None, has_sound: bool) -> None:
        super().__init__("<Feed>")
        self.has_picture, self.sound_tracks, self.frame_rate = fps is not None, int(has_sound), fps
        held: dict[Modality, bool] = {"picture": self.has_picture, "sound": has_sound}
        self.backlog: Backlog[Any] = Backlog(self, [name for name in held if held[name]], False)
        #: The rate at which frames are sampled, once that is known.
        self.rate: float | None = None
        #: Where the picture ends so far.
        self.end = 0.0

    def frames(self, rate: float) -> Generator[Frame | Lull, None, None]:
        self.rate, last_tick = rate, None
        for item in self.backlog.items(0) if self.has_picture else ():
            if isinstance(item, Lull):
                yield item
            elif tick(item.time, rate) != last_tick:
                last_tick = tick(item.time, rate)
                self.reach(item.time)
                yield item
        self.reach(self.end)

    def sound(self, track: int) -> Generator[Sound | Lull, None, None]:
        resampler = Resampler(self, PROMPT_BLOCK)
        for item in self.backlog.items(int(self.has_picture)):
            if isinstance(item, Lull):
                yield from resampler.rest(item)
            else:
                frame, time = item
                self.reach(time + frame.samples / frame.sample_rate)
                yield from resampler.feed(frame, time)
        yield from resampler.flush()
