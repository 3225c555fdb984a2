"""What to change when a file is written back."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

from explicitscan.times import Range, merge


class Ranges:
    """Ranges of time that can be searched quickly."""

    def __init__(self, ranges: Iterable[Range] = ()) -> None:
        self.ranges = [(start, end) for start, end in merge(ranges) if end > start]
        self._ends = [end for _, end in self.ranges]
        self._before = list(accumulate((end - start for start, end in self.ranges), initial=0.0))

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def within(self, start: float, end: float) -> Iterator[Range]:
        """The parts that lie between two times."""
        for index in range(bisect_right(self._ends, start), len(self.ranges)):
            left, right = self.ranges[index]
            if left >= end:
                return
            yield max(left, start), min(right, end)

    def touches(self, start: float, end: float) -> bool:
        return next(self.within(start, end), None) is not None

    def close_up(self, time: float) -> float:
        """Where a time falls once these ranges are removed."""
        index = bisect_right(self._ends, time)
        inside = max(0.0, time - self.ranges[index][0]) if index < len(self.ranges) else 0.0
        return time - self._before[index] - inside


class Wording(Protocol):
    """Decides what a copy's texts say."""

    def text(self, text: str) -> str:
        """The new form of a title, a tag or any other text that has no time."""

    def cue(self, start: float, end: float, text: str) -> str | None:
        """The new form of a cue's plain text, or None to drop the cue."""


@dataclass(frozen=True)
class Edits:
    """Changes on the source's clock.

    Attributes:
        left_out: The indexes of sound and subtitle tracks that the copy doesn't get.
    """

    blur: Ranges
    mute: Ranges
    cut: Ranges
    wording: Wording
    left_out: frozenset[int]
