"""Every window's scores and what was said, gathered as a scan goes."""

from collections.abc import Sequence

import numpy as np

from explicitscan.features.encoded import Line
from explicitscan.results import Segment, Timeline, Utterance
from explicitscan.scoring.following import Scored


class TimelineBuilder:
    """The timeline and the transcript so far.

    Attributes:
        fresh: The utterances that began with the latest window.
    """

    def __init__(self, scored: Sequence[str]) -> None:
        self.starts: list[float] = []
        self.ends: list[float] = []
        self.scores: dict[str, list[float]] = {name: [] for name in scored}
        self.transcript: list[Utterance] = []
        self.fresh: list[Utterance] = []
        self._previous: set[Line] = set()

    def add(self, scored: Scored) -> None:
        window = scored.window
        self.starts.append(window.start)
        self.ends.append(window.end)
        for name, series in self.scores.items():
            series.append(scored.scores[name])
        self.fresh = [line.utterance for line in window.speech if line not in self._previous]
        self.transcript += self.fresh
        self._previous = set(window.speech)

    def clear(self) -> None:
        self.transcript.clear()
        for series in (self.starts, self.ends, *self.scores.values()):
            series.clear()

    def build(self, categories: Sequence[str], segments: Sequence[Segment]) -> Timeline:
        """A category that no head scores takes its segments' scores."""
        starts, ends = np.array(self.starts), np.array(self.ends)
        scores = {name: np.array(self.scores.get(name, np.zeros(len(starts)))) for name in categories}
        for segment in segments:
            if segment.category not in self.scores:
                inside = slice(ends.searchsorted(segment.start, "right"), starts.searchsorted(segment.end))
                scores[segment.category][inside] = segment.score
        return Timeline(starts, ends, scores)
