"""Categories that are found word by word, against the word list."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from explicitscan.categories import CategoryRecord
from explicitscan.detection.finder import Finder, Tools
from explicitscan.detection.judging import segment_of
from explicitscan.rating.profanity import Swear
from explicitscan.results import Evidence, Finding, Segment, Utterance
from explicitscan.scoring.following import Scored
from explicitscan.speech.transcript import NEARBY, coincide, quote

# Only the latest few can be the same word, and a flood of cues mustn't cost their square.
_TWINS = 200


@dataclass
class _Said:
    swear: Swear
    utterance: Utterance

    @cached_property
    def moment(self) -> Utterance:
        return replace(self.utterance, start=self.swear.start, end=self.swear.end)

    def repeats(self, other: "_Said") -> bool:
        """Whether `other` is this same word, in another track or subtitle."""
        languages = {self.utterance.language, other.utterance.language}
        # A dub or a subtitle swears in its own language, so there only the tier can agree.
        translated = len(languages - {None}) == 2 and other.swear.tier == self.swear.tier
        alike = translated or other.swear.stem == self.swear.stem
        return alike and other.utterance is not self.utterance and coincide(self.moment, other.moment)


class WordFinder(Finder):
    """Each listed word is a segment, held back until no track or subtitle can still repeat it."""

    def __init__(self, records: Sequence[CategoryRecord], tools: Tools) -> None:
        super().__init__(records, tools)
        (self._record,) = records
        self._waiting: list[_Said] = []
        self._told: deque[_Said] = deque(maxlen=_TWINS)
        self._until = 0.0

    def feed(self, scored: Scored) -> list[Segment]:
        for utterance in self.tools.timeline.fresh:
            for swear in self.tools.profanity.find(utterance):
                said = _Said(swear, utterance)
                # In a live feed, a word may be heard long after its subtitle was read.
                if not any(map(said.repeats, self._told)):
                    self._waiting.append(said)
                    self._until = max(self._until, swear.end + NEARBY)
        return [] if scored.window.end < self._until else self.hurry()

    def hurry(self) -> list[Segment]:
        segments = self.pending()
        self._told += self._waiting
        self._waiting = []
        return segments

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    def pending(self) -> list[Segment]:
        words: list[list[_Said]] = []
        # The most exactly timed version is the one that stays.
        for said in sorted(self._waiting, key=lambda said: (said.utterance.origin != "speech", said.swear.start)):
            if same := next((word for word in words[-_TWINS:] if all(map(said.repeats, word))), None):
                same.append(said)
            else:
                words.append([said])
        return sorted((self._segment(word[0]) for word in words), key=lambda segment: segment.start)

    def _segment(self, said: _Said) -> Segment:
        swear = said.swear
        evidence = Evidence(speech=1.0, quotes=(quote(said.utterance)[:300],), word=swear.word)
        return segment_of(swear.start, swear.end, {self._record: Finding(1.0, swear.tier)}, evidence)
