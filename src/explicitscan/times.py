"""Arithmetic on times and ranges of time, in seconds."""

from collections import deque
from collections.abc import Iterable

Range = tuple[float, float]


def merge(ranges: Iterable[Range], within: float = 0.0) -> list[Range]:
    """Sort ranges, and join those that overlap, touch or lie at most `within` apart."""
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1] + within:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def subtract(ranges: Iterable[Range], holes: Iterable[Range]) -> list[Range]:
    """What is left of `ranges` outside `holes`, in order."""
    remaining = deque(merge(holes))
    left = []
    for start, end in merge(ranges):
        while remaining and remaining[0][0] < end:
            hole_start, hole_end = remaining[0]
            left.append((start, hole_start))
            start = max(start, hole_end)
            if hole_end > end:
                break
            remaining.popleft()
        left.append((start, end))
    return [(start, end) for start, end in left if end > start]


def overlap(a: Range, b: Range) -> float:
    """How long two ranges share. Negative by their distance if they are apart."""
    return min(a[1], b[1]) - max(a[0], b[0])


def timestamp(seconds: float) -> str:
    """`hh:mm:ss.ttt`."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"
