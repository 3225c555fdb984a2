"""Categories that are found window by window."""

import math
from collections.abc import Iterable, Sequence

from explicitscan.categories import CategoryRecord
from explicitscan.detection.events import Event, Tracker
from explicitscan.detection.finder import Finder, Tools
from explicitscan.detection.judging import judge
from explicitscan.results import Segment
from explicitscan.scoring.following import Scored
from explicitscan.times import merge


class WindowFinder(Finder):
    """Each event is a segment, but violent acts that overlap share one."""

    def __init__(self, records: Sequence[CategoryRecord], tools: Tools) -> None:
        super().__init__(records, tools)
        self._trackers = [Tracker(record, tools.segmenter) for record in records]
        self._waiting: list[Event] = []

    def feed(self, scored: Scored) -> list[Segment]:
        self._waiting += filter(None, [tracker.feed(scored) for tracker in self._trackers])
        return self._release(x.hysteresis.earliest for x in self._trackers if x.record.physical)

    def hurry(self) -> list[Segment]:
        self._waiting += filter(None, [x.end_before(len(self.tools.timeline.starts)) for x in self._trackers])
        return self._release(x.open.run.first for x in self._trackers if x.open and x.record.physical)

    @property
    def is_idle(self) -> bool:
        return not self._waiting and all(
            x.hysteresis.earliest == len(self.tools.timeline.starts) for x in self._trackers
        )

    def _release(self, joining: Iterable[int]) -> list[Segment]:
        """An act waits until no other can still join it. `joining` is the first window of each that might."""
        if not self._waiting:
            return []
        horizon = min(joining, default=math.inf)
        groups, self._waiting, segments = _group(self._waiting), [], []
        for group in groups:
            if group[0].record.physical and max(event.run.stop for event in group) > horizon:
                self._waiting += group
            else:
                segments += self.segments_of(group)
        return segments

    def pending(self) -> list[Segment]:
        events = [*self._waiting, *(tracker.open for tracker in self._trackers if tracker.open)]
        return [segment for group in _group(events) for segment in self.segments_of(group)]

    def segments_of(self, events: Sequence[Event]) -> list[Segment]:
        return [judge(events, self.tools)]


def _group(events: Sequence[Event]) -> list[list[Event]]:
    acts = [event for event in events if event.record.physical]
    # Runs that only touch stay apart.
    spans = merge((event.run.first, event.run.stop - 0.5) for event in acts)
    together = [[event for event in acts if first <= event.run.first < stop] for first, stop in spans]
    return [[event] for event in events if not event.record.physical] + together
