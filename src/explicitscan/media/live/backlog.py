"""What has arrived and is yet to be examined. It is bounded, and whatever it gives up becomes a gap."""

import math
import threading
import time as clock
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from explicitscan import stopping
from explicitscan.media.base import BEHIND, NOT_YET, Lull, Media, Modality
from explicitscan.media.live.pace import Pace
from explicitscan.threads import resting

T = TypeVar("T")

STALLED = "the feed stalled"
LATE = "it arrived too long after the other streams"
# A sender that isn't live waits once either is passed.
_USUAL_BYTES, _USUAL_SECONDS = 64 << 20, 120.0
_MOST_BYTES = 512 << 20
_ITEM_BYTES = 512
# In seconds. Each is longer for a feed that comes in bursts.
_MOST_BEHIND, _STALL, _JUMP, _SKEW = 8.0, 4.0, 1.5, 3.0
# How much is given up in a stall, which is enough to end the window in hand and any event in it.
_GIVEN_UP = 4.0
# A decoder may still hold this much of what came before a loss.
_HELD_BACK = 0.3


class _Item(NamedTuple):
    value: object
    time: float
    size: int
    arrived: float


@dataclass
class _Lane:
    modality: Modality
    items: deque[_Item] = field(default_factory=deque)
    #: How far its reader has been taken, and how far it was last told not to wait.
    reached: float = 0.0
    lull: Lull = NOT_YET
    #: The start of a loss that lasts until something stands alone.
    broken_since: float | None = None


class Backlog(Generic[T]):
    """One thread puts the streams' items in as they come, and another reads the streams in step.

    Args:
        modalities: That of each stream.
        live: Whether to drop what can't be kept up with. None decides by its pace.
    """

    def __init__(self, media: Media, modalities: Sequence[Modality], live: bool | None) -> None:
        self._media, self.pace = media, Pace(live)
        self._lanes = [_Lane(modality) for modality in modalities]
        self._changed = threading.Condition()
        self._bytes = 0
        self._starving = self._stalled = self._ended = self._is_read = False

    @property
    def has_paused(self) -> bool:
        """Whether a live feed has been quiet for so long that a leap in its timestamps is real time."""
        return self.pace.live and clock.monotonic() - self.pace.arrived > _JUMP

    @property
    def is_bursting(self) -> bool:
        return self._bytes > _MOST_BYTES

    def put(self, index: int, value: T, time: float, size: int, stands_alone: bool = True) -> None:
        """Add to a stream. Unless the source is live, this waits for room."""
        lane, pace, held_up = self._lanes[index], self.pace, False
        with self._changed:
            while not self._ended and not pace.live and (self.is_bursting or self._can_wait):
                held_up = True
                stopping.check()
                self._changed.wait(stopping.POLL)
            if self._ended:
                return
            if pace.live and pace.started and time - pace.newest > _JUMP + pace.burst:
                self._give_up(pace.newest, time, STALLED)
            now, self._stalled = clock.monotonic(), False
            pace.arrive(time, now, held_up)
            self._media.live = pace.live
            if pace.live and self._is_behind(now):
                self._skip()
            if lane.broken_since is not None:
                self._media.lose(lane.broken_since, time, BEHIND, lane.modality)
                lane.broken_since = None if stands_alone else lane.broken_since
            if time < lane.lull.time and not lane.lull.blank:
                self._media.lose(time, lane.lull.time, LATE, lane.modality)
            if lane.broken_since is None:
                self._add(lane, value, time, size + _ITEM_BYTES)
            self._changed.notify_all()

    def end(self) -> None:
        """Nothing more is taken in. What is there can still be read."""
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def items(self, index: int) -> Generator[T | Lull, None, None]:
        self._is_read = True
        while (item := self._next(self._lanes[index])) is not None:
            stopping.check()
            yield item  # type: ignore[misc]

    def _add(self, lane: _Lane, value: object, time: float, size: int) -> None:
        lane.items.append(_Item(value, time, size, clock.monotonic()))
        self._bytes += size

    @property
    def _heads(self) -> list[_Item]:
        return [lane.items[0] for lane in self._lanes if lane.items]

    @property
    def _is_full(self) -> bool:
        return self._bytes > _USUAL_BYTES or any(self.pace.newest - x.time > _USUAL_SECONDS for x in self._heads)

    @property
    def _can_wait(self) -> bool:
        """Until the reader starts, a sender that waited might be the very thread that is to start it."""
        return self._is_full and self._is_read and not self._starving

    def _is_behind(self, now: float) -> bool:
        oldest = max(min((head.arrived for head in self._heads), default=now), self.pace.live_since)
        return self.is_bursting or now - oldest > _MOST_BEHIND + self.pace.burst

    def _skip(self) -> None:
        start = min(head.time for head in self._heads)
        for lane in self._lanes:
            lane.items.clear()
            lane.broken_since = self.pace.newest if lane.modality == "picture" else None
        self._bytes = 0
        self._give_up(start, self.pace.newest, BEHIND)

    def _give_up(self, start: float, end: float, cause: str) -> None:
        self._media.lose(start - _HELD_BACK, end, cause)
        self._media.reach(end)
        for lane in self._lanes:
            lane.lull = Lull(max(end, lane.lull.time), blank=True)
            self._add(lane, lane.lull, lane.lull.time, 0)

    def _next(self, lane: _Lane) -> object:
        with resting(), self._changed:
            if not lane.items and not self._ended and not self._excuse(lane):
                self._starving = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: lane.items or self._ended, stopping.POLL)
            if not lane.items:
                return None if self._ended else NOT_YET
            was_full, item = self._is_full, lane.items.popleft()
            self._bytes -= item.size
            self._starving, lane.reached = False, max(lane.reached, item.time)
            if was_full:
                self._changed.notify_all()
            return item.value

    def _excuse(self, lane: _Lane) -> bool:
        """Give an empty stream a lull, if it is no longer worth waiting for."""
        pace = self.pace
        if pace.live and pace.started and not self._stalled:
            self._stalled = clock.monotonic() - pace.arrived > _STALL + 1.5 * pace.burst
            if self._stalled:
                self._give_up(pace.newest, pace.newest + _GIVEN_UP, STALLED)
                return True
        # One that is already known to be resting mustn't make the others late.
        skew = (1.0 if lane.reached <= lane.lull.time else _SKEW) + pace.burst if pace.live else _SKEW
        until = (
            lane.reached + 1 if self.is_bursting else pace.newest - skew if pace.live or self._is_full else -math.inf
        )
        if until < lane.reached + 0.25:
            return False
        lane.lull = Lull(until)
        self._add(lane, lane.lull, until, 0)
        return True
