"""Swear words become segments, each counted once."""

from dataclasses import dataclass, field

from explicitscan.rating.profanity import Profanity, Swear
from explicitscan.results import Evidence, Finding, Segment, Utterance
from explicitscan.times import overlap

_SLACK = 1.0


@dataclass
class _Said:
    swear: Swear
    utterance: Utterance
    repeats: list["_Said"] = field(default_factory=list)

    def absorbs(self, other: "_Said") -> bool:
        """Whether `other` is this same word, in another track or subtitle."""
        return other.swear.stem == self.swear.stem and all(
            other.utterance is not known.utterance
            and overlap((known.swear.start, known.swear.end), (other.swear.start, other.swear.end))
            > (-_SLACK if known.utterance.origin != other.utterance.origin else 0)
            for known in (self, *self.repeats)
        )


class Swearing:
    """Collects swear words, and holds each back until no track or subtitle can still repeat it."""

    def __init__(self, profanity: Profanity) -> None:
        self._profanity = profanity
        self._waiting: list[_Said] = []
        self._until = 0.0

    def hear(self, utterance: Utterance) -> None:
        for swear in self._profanity.find(utterance):
            self._waiting.append(_Said(swear, utterance))
            self._until = max(self._until, swear.end + _SLACK)

    def release(self, now: float) -> list[Segment]:
        if now < self._until:
            return []
        kept: list[_Said] = []
        # The most exactly timed version is the one that stays.
        for said in sorted(self._waiting, key=lambda said: (said.utterance.origin != "speech", said.swear.start)):
            same = next((other for other in kept[-200:] if other.absorbs(said)), None)
            (same.repeats if same else kept).append(said)
        self._waiting = []
        return [_segment(said.swear, said.utterance) for said in sorted(kept, key=lambda said: said.swear.start)]


def _segment(swear: Swear, utterance: Utterance) -> Segment:
    evidence = Evidence(speech=1.0, quotes=(utterance.english[:300],), word=swear.word)
    return Segment(
        swear.start, swear.end, "profanity", 1.0, swear.tier, {"profanity": Finding(1.0, swear.tier)}, evidence
    )
