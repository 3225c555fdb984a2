"""Taking swearing and flagged speech out of the texts that go into a copy."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from explicitscan.categories import Severity
from explicitscan.export.plan import Plan, open_ended
from explicitscan.rating import Profanity
from explicitscan.results import Gap, ReportData, Segment
from explicitscan.rewriting.edits import Ranges
from explicitscan.times import overlap

_BLANK = "[...]"
# Subtitles can be a second early or late.
_SLACK = 1.0


class Censor:
    """Judges each text by the scan's word list, whatever was heard, and each cue by the flagged speech near it too."""

    def __init__(self, report: ReportData, plan: Plan) -> None:
        listed = [name for name in report.checked if not report.record(name).scored]
        # A scan that was told not to look for swearing has no word list.
        self._words = Profanity(report.words if listed else {})
        self._free: set[Severity] = plan.target.free_tiers(listed[0]) if plan.target and listed else set()
        self._going = _Speech(r.reason for r in plan.removals if r.speech and isinstance(r.reason, Segment))
        self._kept = _Speech(segment for segment in plan.kept if segment.evidence.word)
        mistaken = (verdict.found for verdict in report.verdicts if verdict.found and verdict.cleared)
        self._pardoned = _Speech(segment for segment in mistaken if segment.evidence.word)
        gaps = [removal.reason for removal in plan.removals if isinstance(removal.reason, Gap)]
        # Subtitles that are unread from the start belong to one track or file, which is left out by itself.
        unread = [gap for gap in gaps if gap.modality == "all"]
        unread += [gap for gap in plan.unread_tracks if gap.stream is None and gap.start > 0]
        self._unread = Ranges(open_ended(report, gap.start, gap.end) for gap in unread)

    def text(self, text: str) -> str:
        """A title, a tag or any other text that has no time."""
        return self._blank(text, spared=set(), pardoned=Counter())

    def cue(self, start: float, end: float, text: str) -> str | None:
        """A cue's new text, or None if the whole cue must go."""
        if self._unread.touches(start, end):
            return None
        going = list(self._going.near(start, end))
        # An expletive that is counted stays only as the subtitle of the one that the target kept. Cues that share its
        # middle overlap each other, so a scan of the copy counts them as one.
        barred = {segment.severity for segment in going if segment.evidence.word}
        covered = (s for s in self._kept.near(start, end) if start < (s.start + s.end) / 2 < end)
        kept = (segment.evidence.word or "" for segment in covered if segment.severity not in barred)
        spared = {mention.stem for word in kept for mention in self._words.locate(word)}
        # Each word that a reviewer rejected stays, and the same word in the next cue along doesn't take it away.
        pardoned = Counter(stem for segment in self._pardoned.near(start, end) for stem in self._stems(segment))
        going = [
            s for s in going if overlap((start, end), (s.start, s.end)) > 0 or not pardoned.keys() & self._stems(s)
        ]
        cleaned = self._blank(text, spared, pardoned)
        swore = cleaned != text
        for segment in going:
            pattern = _word_pattern(segment.evidence.word) if segment.evidence.word else None
            if pattern and (swore or pattern.search(text)):
                cleaned = pattern.sub(_BLANK, cleaned)
            # A cue in another language says the same thing in words that we can't pick out.
            elif _coincide(start, end, segment) or (
                not pattern and any(_letters(text) in _letters(quote) for quote in segment.evidence.quotes)
            ):
                return None
        return self._blank(cleaned, spared, pardoned)

    def _stems(self, segment: Segment) -> set[str]:
        return {mention.stem for mention in self._words.locate(segment.evidence.word or "")}

    def _blank(self, text: str, spared: set[str], pardoned: Counter[str]) -> str:
        """Blank each word that isn't allowed. Those counted in `pardoned` stay, and one with a stem in `spared`."""
        # Taking a word out can join its neighbours into a listed phrase, so look again.
        while True:
            mentions, seen = [], Counter[str]()
            for mention in self._words.locate(text):
                seen[mention.stem] += 1
                if mention.tier not in self._free and seen[mention.stem] > pardoned[mention.stem]:
                    mentions.append(mention)
            survivor = next((mention for mention in mentions if mention.stem in spared), None)
            mentions = [mention for mention in mentions if mention is not survivor]
            if not mentions:
                return text
            for mention in reversed(mentions):
                text = text[: mention.start] + _BLANK + text[mention.end :]


class _Speech:
    """Spoken segments that can be searched by time."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._segments = sorted(segments, key=lambda segment: segment.start)
        self._reach = list(accumulate((segment.end for segment in self._segments), max))

    def near(self, start: float, end: float) -> Iterator[Segment]:
        for index in range(bisect_left(self._reach, start - _SLACK), len(self._segments)):
            segment = self._segments[index]
            if segment.start > end + _SLACK:
                return
            if overlap((start, end), (segment.start, segment.end)) > -_SLACK:
                yield segment


def _coincide(start: float, end: float, segment: Segment) -> bool:
    return overlap((start, end), (segment.start, segment.end)) > min(end - start, segment.end - segment.start) / 2


def _word_pattern(word: str) -> re.Pattern[str]:
    return re.compile(r"(?<![^\W_])" + r"[\W_]+".join(map(re.escape, word.split())) + r"(?![^\W_])", re.IGNORECASE)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
