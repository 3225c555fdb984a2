"""Runs the encoders over a source, as a stream."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explicitscan.encoders.base import Encoder
from explicitscan.media import Media
from explicitscan.results import Utterance
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech.transcriber import Listener, Transcriber
from explicitscan.speech.transcript import passages, without_repeats

MODALITIES = ("video", "audio", "text")


@dataclass(frozen=True, eq=False)
class Line:
    """An utterance and its tokens."""

    utterance: Utterance
    tokens: Tensor


@dataclass(eq=False)
class Encoded:
    """A window as tokens.

    Attributes:
        audio: One entry for each different sound track that isn't silent.
        lines: Every whole utterance that overlaps the window.
    """

    start: float
    end: float
    video: Tensor | None = None
    audio: list[Tensor] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)

    def instances(self) -> list[dict[str, Tensor]]:
        """What a head is shown: the window once with each sound track."""
        shared = {} if self.video is None else {"video": self.video}
        if self.lines:
            shared["text"] = torch.cat([line.tokens for line in self.lines])
        return [shared | {"audio": audio} for audio in self.audio] or [shared]


@dataclass(frozen=True)
class Extractor:
    """The stages that turn media into tokens. Nothing here depends on a head, so its output can be cached."""

    segmenter: Segmenter
    video: Encoder[Window]
    audio: Encoder[np.ndarray]
    transcriber: Transcriber
    text: Encoder[str]

    def encoder(self, modality: str) -> Encoder[Any]:
        return getattr(self, modality)

    def run(
        self, media: Media, modalities: Collection[str], patience: float = 120.0
    ) -> Generator[list[Encoded], None, None]:
        """Yield the source's windows in order, a few at a time.

        Args:
            patience: How many seconds of the source speech may wait to be batched.
        """
        speech = _Speech(self, media, patience) if "text" in modalities else None
        waiting: deque[Encoded] = deque()
        memory: dict[str, Any] = {}
        size = max(1, round((32 if self.video.compute.device.type == "cuda" else 8) / self.segmenter.window))
        with closing(self.segmenter.windows(media, picture="video" in modalities)) as windows:
            while batch := list(islice(windows, size)):
                waiting += self._encode(batch, modalities, memory)
                if speech:
                    speech.listen(batch)
                del batch
                if ready := list(_release(waiting, speech)):
                    yield ready
        if speech:
            speech.finish(media.reached)
        if waiting:
            yield list(_release(waiting, speech))

    def _encode(self, batch: Sequence[Window], modalities: Collection[str], memory: dict[str, Any]) -> list[Encoded]:
        encoded = [Encoded(window.start, window.end) for window in batch]
        if "video" in modalities:
            seen = [i for i, window in enumerate(batch) if window.frames]
            for i, tokens in zip(seen, self.video.encode([batch[i] for i in seen], memory), strict=True):
                encoded[i].video = tokens
        if "audio" in modalities:
            heard = [(i, sound) for i, window in enumerate(batch) for sound in _distinct(window) if sound is not None]
            for (i, _), tokens in zip(heard, self.audio.encode(sound for _, sound in heard), strict=True):
                encoded[i].audio.append(tokens)
        return encoded


def _distinct(window: Window) -> list[np.ndarray | None]:
    """A window's sound tracks, with None for any that is a copy of an earlier one."""
    tracks: list[np.ndarray | None] = []
    for sound in window.sounds:
        copy = sound is not None and any(other is not None and np.array_equal(sound, other) for other in tracks)
        tracks.append(None if copy else sound)
    return tracks


def _release(waiting: deque[Encoded], speech: "_Speech | None") -> Iterator[Encoded]:
    while waiting and (speech is None or waiting[0].end <= speech.settled):
        window = waiting.popleft()
        if speech:
            window.lines = speech.lines_in(window)
        yield window


class _Speech:
    """What is said in one source, from every sound track and subtitle."""

    def __init__(self, extractor: Extractor, media: Media, patience: float) -> None:
        self._encoder, self._media = extractor.text, media
        self._listeners = [Listener(extractor.transcriber, patience) for _ in range(media.sound_tracks)]
        self._cues = deque(media.subtitles())
        self._heard: list[Utterance] = []
        self._current: list[Line] = []
        self._fed = 0.0

    @property
    def settled(self) -> float:
        """Everything said before this time is known. It lags a little, so that a cue can meet its spoken twin."""
        return min([self._fed, *(listener.settled for listener in self._listeners)]) - 1.0

    def listen(self, windows: Sequence[Window]) -> None:
        for window in windows:
            for listener, sound in zip(self._listeners, _distinct(window), strict=True):
                self._heard += listener.feed(window.start, sound)
            self._fed = window.end
        self._heard.sort(key=lambda utterance: utterance.start)

    def finish(self, end: float) -> None:
        for listener in self._listeners:
            self._heard += listener.finish()
        self._heard.sort(key=lambda utterance: utterance.start)
        self._fed = math.inf
        if self._cues and self._cues[-1].start >= end:
            self._media.note("Subtitles that start after the end were ignored.")

    def lines_in(self, window: Encoded) -> list[Line]:
        """The lines that overlap a window. Windows must come in order."""
        count = bisect_left(self._heard, window.end, key=lambda utterance: utterance.start)
        new, self._heard = self._heard[:count], self._heard[count:]
        while self._cues and self._cues[0].start < window.end:
            new.append(self._cues.popleft())
        self._current = [line for line in self._current if line.utterance.end > window.start - 2]
        new = without_repeats(new, [*(line.utterance for line in self._current), *self._heard[:4]])
        pieces = [passages(utterance) for utterance in new]
        tokens = iter(self._encoder.encode(piece for group in pieces for piece in group))
        fresh = [Line(u, torch.cat(list(islice(tokens, len(group))))) for u, group in zip(new, pieces, strict=True)]
        lines = [line for line in self._current if line.utterance.end > window.start] + fresh
        self._current += fresh
        return sorted(lines, key=lambda line: line.utterance.start)
