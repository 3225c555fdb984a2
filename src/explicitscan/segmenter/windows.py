"""Streams become windows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from explicitscan.media import SAMPLE_RATE, Frame, Sound
from explicitscan.media.base import NOT_YET, Lull
from explicitscan.results import Utterance
from explicitscan.stopping import check

T = TypeVar("T", Frame, Sound)

_MAX_FRAMES = 64
_SILENCE = 1e-4


@dataclass(frozen=True)
class Window:
    """A stretch of a source.

    Attributes:
        frames: Sampled frames in time order. The first may have come on screen before `start`.
        sounds: For each sound track, 16 kHz mono samples from `start`, or None where the track is silent or absent.
        cues: The subtitles that start in it.
        channels: For each sound track that has several, the `(channels, samples)` that it was mixed from.
    """

    start: float
    end: float
    frames: tuple[Frame, ...] = ()
    sounds: tuple[np.ndarray | None, ...] = ()
    cues: tuple[Utterance, ...] = ()
    channels: tuple[np.ndarray | None, ...] = ()

    @cached_property
    def distinct_sounds(self) -> list[np.ndarray | None]:
        """`sounds`, with None for any track that is a copy of an earlier one."""
        tracks: list[np.ndarray | None] = []
        for sound in self.sounds:
            copy = sound is not None and any(other is not None and np.array_equal(sound, other) for other in tracks)
            tracks.append(None if copy else sound)
        return tracks


class _Queue(Generic[T]):
    """A stream that can be looked into without consuming it."""

    def __init__(self, items: Iterator[T | Lull]) -> None:
        self._items: Iterator[T | Lull] = items
        self._ahead: list[T | Lull] = []
        self._lost_until = -math.inf

    def peek(self, index: int = 0) -> T | Lull | None:
        while len(self._ahead) <= index and (item := next(self._items, None)) is not None:
            check()
            # Whatever belongs to a stretch that was given up has missed its window.
            if item.time > NOT_YET.time and _end_of(item) >= self._lost_until:
                self._ahead.append(item)
            if isinstance(item, Lull) and item.blank:
                self._lost_until = item.time
        return self._ahead[index] if index < len(self._ahead) else None

    def pop(self) -> T | Lull:
        return self._ahead.pop(0)

    def reaches(self, time: float) -> bool:
        index = 0
        while (item := self.peek(index)) is not None:
            if _end_of(item) >= time:
                return True
            index += 1
        return False


def _end_of(item: Frame | Sound | Lull) -> float:
    return item.end if isinstance(item, Sound) else item.time


def cut_windows(
    frames: Iterator[Frame | Lull],
    tracks: Sequence[Iterator[Sound | Lull]],
    length: float,
    is_live: Callable[[], bool] = lambda: False,
) -> Iterator[Window]:
    """Cut streams into windows of `length` seconds. The last has an infinite end, for the caller to set."""
    pictures, sounds = _Queue(frames), [_Queue(track) for track in tracks]
    queues: list[_Queue[Frame] | _Queue[Sound]] = [pictures, *sounds]
    # A remainder too short to judge joins the last window.
    remainder = min(length / 2, 1.0)
    on_screen: Frame | None = None
    step = 0
    while upcoming := [item.time for queue in queues if (item := queue.peek()) is not None]:
        start = step * length
        # An empty stretch of any length is one window, so a jump in timestamps costs nothing.
        step = max(step + 1, math.floor(min(upcoming) / length))
        end = step * length
        empty = min(upcoming) >= end
        taken, blank = _take_frames(pictures, end, [])
        blocks = [_take_sound(queue, end) for queue in sounds]
        if not empty and not any(queue.reaches(end + (0 if is_live() else remainder)) for queue in queues):
            end = math.inf
            taken, _ = _take_frames(pictures, end, taken)
            blocks = [found + _take_sound(queue, end) for found, queue in zip(blocks, sounds, strict=True)]
        following = pictures.peek()
        blank = blank or (isinstance(following, Lull) and following.blank)
        if on_screen and not blank and (taken[0].time > start + remainder / 2 if taken else following):
            taken.insert(0, on_screen)
        on_screen = None if blank else taken[-1] if taken else on_screen
        mixes, channels = (tuple(join(found, start, end) for found in blocks) for join in (_join, _join_channels))
        yield Window(start, end, tuple(taken), mixes, channels=channels)


def _take_frames(queue: _Queue[Frame], end: float, taken: list[Frame]) -> tuple[list[Frame], bool]:
    """The frames before `end`, and whether the picture was lost anywhere among them."""
    stride, count, blank = 1, 0, False
    while (frame := queue.peek()) is not None and frame.time + 0.002 < end:
        queue.pop()
        if isinstance(frame, Lull):
            blank = blank or frame.blank
            continue
        if count % stride == 0:
            taken.append(frame)
        count += 1
        # A long window is thinned evenly as it fills, which bounds its memory.
        if len(taken) > _MAX_FRAMES:
            taken, stride = taken[::2], stride * 2
    return taken, blank


def _take_sound(queue: _Queue[Sound], end: float) -> list[Sound]:
    blocks = []
    while (block := queue.peek()) is not None and block.time < end:
        if isinstance(block, Sound):
            blocks.append(block)
            if block.end > end:
                break  # The next window needs the rest of it.
        queue.pop()
    return blocks


def _join_channels(blocks: list[Sound], start: float, end: float) -> np.ndarray | None:
    apart = [Sound(block.time, block.channels.T) for block in blocks if block.channels is not None]
    if len(apart) < len(blocks) or len({block.samples.shape[1] for block in apart}) != 1:
        return None
    joined = _join(apart, start, end)
    return None if joined is None else joined.T


def _join(blocks: list[Sound], start: float, end: float) -> np.ndarray | None:
    if not blocks:
        return None
    length = max(0, round((min(end, blocks[-1].end) - start) * SAMPLE_RATE))
    samples = np.zeros((length, *blocks[0].samples.shape[1:]), np.float32)
    for block in blocks:
        offset = round((block.time - start) * SAMPLE_RATE)
        part = block.samples[max(0, -offset) : max(0, len(samples) - offset)]
        samples[max(0, offset) : max(0, offset) + len(part)] = part
    return samples if np.abs(samples).max(initial=0) > _SILENCE else None
