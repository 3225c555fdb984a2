"""Following one category's scores into events."""

from dataclasses import dataclass

from explicitscan.categories import CategoryRecord
from explicitscan.features.encoded import Line
from explicitscan.scoring.following import Scored
from explicitscan.segmenter import Segmenter
from explicitscan.segmenter.hysteresis import Run


@dataclass
class Event:
    """A run of windows in one category, with its best window and, if the category is spoken, its lines."""

    record: CategoryRecord
    run: Run
    peak: Scored
    lines: dict[Line, None]

    @property
    def score(self) -> float:
        return self.peak.scores[self.record.name]


class Tracker:
    """Turns one category's scores into events as they arrive.

    Attributes:
        open: The event that has reached the threshold and may still grow.
    """

    def __init__(self, record: CategoryRecord, segmenter: Segmenter) -> None:
        assert record.threshold is not None
        self.record = record
        self.open: Event | None = None
        self.hysteresis = segmenter.follow(record.name, record.threshold)

    def feed(self, scored: Scored) -> Event | None:
        """Take the next window, and return an event if one is now final."""
        score = scored.scores[self.record.name]
        if self.hysteresis.feed(score):
            event, self.open = self.open, None
            return event
        if run := self.hysteresis.open:
            self.open = self.open or Event(self.record, run, scored, {})
            if score > self.open.score:
                self.open.peak = scored
            if self.record.spoken:
                self.open.lines.update(dict.fromkeys(scored.window.speech))
        return None

    def end_before(self, stop: int) -> Event | None:
        """Return the open event as final, if it doesn't reach the window before `stop`."""
        if not (event := self.open) or event.run.stop >= stop:
            return None
        self.open = None
        self.hysteresis.flush()
        return event
