"""The interface of one way of finding segments."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from explicitscan.categories import CategoryRecord
from explicitscan.detection.timeline import TimelineBuilder
from explicitscan.rating import Profanity
from explicitscan.results import Segment
from explicitscan.scoring import Scorer
from explicitscan.scoring.following import Scored
from explicitscan.segmenter import Segmenter


@dataclass(frozen=True)
class Tools:
    """What the finders of one scan share."""

    scorer: Scorer
    segmenter: Segmenter
    profanity: Profanity
    timeline: TimelineBuilder


class Finder(ABC):
    """Finds the segments of the categories whose records name it in `found_in`."""

    def __init__(self, records: Sequence[CategoryRecord], tools: Tools) -> None:
        self.records, self.tools = {record.name: record for record in records}, tools

    @abstractmethod
    def feed(self, scored: Scored) -> list[Segment]:
        """Take the window that has just joined the timeline, and return the segments that are now final."""

    @abstractmethod
    def pending(self) -> list[Segment]:
        """The other segments that there would be if the source ended here. This changes nothing."""

    def hurry(self) -> list[Segment]:
        """Make final whatever has paused, without waiting to see if it goes on."""
        return []

    @property
    @abstractmethod
    def is_idle(self) -> bool:
        """Whether no segment yet to be returned includes any window so far."""
