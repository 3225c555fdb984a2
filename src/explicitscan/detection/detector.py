"""Scored windows become a timeline and segments, as they arrive."""

from collections.abc import Iterable, Sequence

from explicitscan.categories import CUES, FIREBALL, CategoryRecord
from explicitscan.detection.finder import Finder, Tools
from explicitscan.detection.sentences import SentenceFinder
from explicitscan.detection.timeline import TimelineBuilder
from explicitscan.detection.windows import WindowFinder
from explicitscan.detection.words import WordFinder
from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.rating import Profanity
from explicitscan.results import Segment
from explicitscan.scoring import Head, Scorer
from explicitscan.scoring.following import Scored, score_excerpt
from explicitscan.segmenter import Segmenter

#: What a record's `found_in` may say. To add a kind of category, write its finder and list it here.
FINDERS: dict[str, type[Finder]] = {
    "windows": WindowFinder,
    "sentences": SentenceFinder,
    "words": WordFinder,
}


class Detector:
    """The state of one scan.

    Attributes:
        scorer: Gives the scores that `feed` needs.
        listens: Whether any category needs a transcript.
    """

    def __init__(
        self, heads: Sequence[Head], records: Sequence[CategoryRecord], segmenter: Segmenter, profanity: Profanity
    ) -> None:
        cues = [*CUES] if any(record.physical for record in records) else []
        cues += [FIREBALL] if any(record.burns for record in records) else []
        self.scorer = Scorer(heads, [*(record.name for record in records), *cues])
        self.listens = any(record.spoken for record in records)
        self.timeline = TimelineBuilder(self.scorer.categories)
        self._records, self._tools = records, Tools(self.scorer, segmenter, profanity, self.timeline)
        self.forget()

    def forget(self) -> None:
        """Go on as if the source began here. Whatever is pending is dropped."""
        self.timeline.clear()
        kinds = dict.fromkeys(record.found_in for record in self._records)
        self._finders = [FINDERS[kind]([x for x in self._records if x.found_in == kind], self._tools) for kind in kinds]

    @property
    def is_idle(self) -> bool:
        """Whether forgetting would change no segment."""
        return all(finder.is_idle for finder in self._finders)

    def feed(self, windows: Iterable[Scored]) -> list[Segment]:
        """Take the next windows, and return the segments that are now final."""
        segments = []
        for scored in windows:
            self.timeline.add(scored)
            for finder in self._finders:
                segments += finder.feed(scored)
        return segments

    def would_flag(self, windows: Sequence[Encoded]) -> bool:
        """Whether some successive windows reach any threshold by themselves. It changes no state."""
        scored = score_excerpt(self.scorer, Excerpt.of(windows))
        return any(x.scores[r.name] >= r.threshold for r in self._records if r.threshold is not None for x in scored)

    def hurry(self) -> list[Segment]:
        """The segments that have paused, which a live feed can't wait to see go on."""
        return [segment for finder in self._finders for segment in finder.hurry()]

    def pending(self) -> list[Segment]:
        """The other segments that there would be if the source ended here."""
        return [segment for finder in self._finders for segment in finder.pending()]
