"""Where in a segment a summary should look."""

from bisect import bisect_left
from collections.abc import Sequence

import torch

from explicitscan.categories import CategoryRecord
from explicitscan.detection.timeline import TimelineBuilder
from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.results import Segment
from explicitscan.scoring import Head, Scorer
from explicitscan.scoring.following import Scored
from explicitscan.summarizer.chunks import Moment

_SUSPECT = 0.1


class Spotter:
    """Scores suspect windows by their picture alone, so that a summary looks where there is most to see."""

    def __init__(self, heads: Sequence[Head], records: Sequence[CategoryRecord]) -> None:
        self._scorer = Scorer(heads, [record.name for record in records if record.physical])
        self._visible: dict[float, float] = {}

    def watch(self, windows: Sequence[Scored]) -> None:
        suspect = [x.window for x in windows if any(x.scores[name] > _SUSPECT for name in self._scorer.categories)]
        if pictures := [Excerpt.of([Encoded(x.start, x.end, x.picture)]) for x in suspect]:
            highest = torch.cat(self._scorer.logits(pictures)).amax(1).sigmoid().tolist()
            self._visible.update(zip((window.start for window in suspect), highest, strict=True))

    def forget(self) -> None:
        self._visible.clear()

    def moments(self, segment: Segment, timeline: TimelineBuilder) -> list[Moment]:
        """The start, end and score of each of a segment's windows. For violence, the score is the picture's alone."""
        starts, ends = timeline.starts, timeline.ends
        inside = range(bisect_left(starts, segment.start), bisect_left(starts, segment.end))
        if segment.category in self._scorer.categories:
            return [(starts[i], ends[i], self._visible.get(starts[i], 0.0)) for i in inside]
        scores = timeline.scores.get(segment.category)
        return [(starts[i], ends[i], scores[i]) for i in inside] if scores else []
