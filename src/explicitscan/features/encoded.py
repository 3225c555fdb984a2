"""One window as tokens, and a stretch of such windows."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import torch
from torch import Tensor

from explicitscan.encoders.base import Reads
from explicitscan.results import Utterance


@dataclass(frozen=True, eq=False)
class Timed:
    """`(n, dim)` tokens, and `(n,)` seconds from the start of their window or utterance."""

    tokens: Tensor
    times: Tensor

    def between(self, start: float, end: float, origin: float) -> "Timed":
        """The tokens in a range, or else the nearest one, timed from `origin`."""
        outside = torch.maximum(start - self.times, self.times - end + 1e-6).clamp(min=0)
        kept = outside == outside.min() if len(outside) else slice(None)
        return Timed(self.tokens[kept], self.times[kept] - origin)


@dataclass(frozen=True, eq=False)
class Line:
    """An utterance, and its tokens in each stream that reads speech."""

    utterance: Utterance
    streams: dict[str, Timed]


@dataclass(eq=False)
class Encoded:
    """A window's tokens, by stream.

    Attributes:
        sound: One entry for each different sound track that isn't silent.
        speech: Every whole utterance that overlaps the window.
    """

    start: float
    end: float
    picture: dict[str, Timed] = field(default_factory=dict)
    sound: list[dict[str, Timed]] = field(default_factory=list)
    speech: list[Line] = field(default_factory=list)

    @property
    def modalities(self) -> list[Reads]:
        """Which of the three it has."""
        held: dict[Reads, object] = {"picture": self.picture, "sound": self.sound, "speech": self.speech}
        return [name for name, value in held.items() if value]

    def without(self, modalities: Collection[str]) -> "Encoded":
        return replace(self, **{name: type(getattr(self, name))() for name in modalities})

    def split(self, count: int, step: float) -> list["Encoded"]:
        """Parts of `step` seconds, of which the last takes what is left. Each token goes to the part that it is in."""
        if count < 2:
            return [self]
        parts = []
        for index, (left, right) in enumerate(pairwise([-math.inf, *(i * step for i in range(1, count)), math.inf])):
            picture, *sound = (
                {name: timed.between(left, right, index * step) for name, timed in streams.items()}
                for streams in (self.picture, *self.sound)
            )
            first, last = self.start + left, self.start + right
            speech = [line for line in self.speech if line.utterance.start < last and line.utterance.end > first]
            parts.append(Encoded(max(first, self.start), min(last, self.end), picture, sound, speech))
        return parts

    def stream(self, name: str, track: int = 0) -> Timed | None:
        """One stream's tokens. A window with too few sound tracks gives its last."""
        if name in self.picture:
            return self.picture[name]
        if self.sound and name in (heard := self.sound[min(track, len(self.sound) - 1)]):
            return heard[name]
        said = [(line.streams[name], line.utterance.start - self.start) for line in self.speech if name in line.streams]
        if not said:
            return None
        return Timed(torch.cat([x.tokens for x, _ in said]), torch.cat([x.times + offset for x, offset in said]))


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The windows to be scored, from `first` up to `stop`, among neighbours that are only their context."""

    windows: Sequence[Encoded]
    first: int
    stop: int

    @classmethod
    def of(cls, windows: Sequence[Encoded], first: int = 0, stop: int | None = None, reach: int = 0) -> "Excerpt":
        """Part of a source's windows, with `reach` more on each side."""
        stop, left = len(windows) if stop is None else stop, max(first - reach, 0)
        return cls(windows[left : stop + reach], first - left, stop - left)

    @property
    def inside(self) -> Sequence[Encoded]:
        return self.windows[self.first : self.stop]

    def without(self, modalities: Collection[str]) -> "Excerpt":
        return replace(self, windows=[window.without(modalities) for window in self.windows])
