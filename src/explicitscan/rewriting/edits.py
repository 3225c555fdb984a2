"""What to change when a file is written back."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

import pysubs2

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


@dataclass(frozen=True)
class Edits:
    """Changes on the source's clock.

    Attributes:
        reword: Given a cue's start, end and plain text, its new text, or None to drop it.
    """

    blur: Ranges
    mute: Ranges
    cut: Ranges
    reword: Callable[[float, float, str], str | None]

    def apply_to_cue(self, event: pysubs2.SSAEvent) -> pysubs2.SSAEvent | None:
        start, end = event.start / 1000, event.end / 1000
        text = self.reword(start, end, event.plaintext)
        event = event.copy()
        event.start, event.end = (round(self.cut.close_up(time) * 1000) for time in (start, end))
        # Comments are never shown, so they were never examined.
        if text is None or event.is_comment or event.end <= event.start:
            return None
        if text != event.plaintext:
            event.plaintext = text
        return event
