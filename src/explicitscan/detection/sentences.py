"""Categories that are found sentence by sentence, such as threats."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch

from explicitscan.categories import CategoryRecord
from explicitscan.detection.events import Event
from explicitscan.detection.finder import Tools
from explicitscan.detection.judging import segment_of
from explicitscan.detection.windows import WindowFinder
from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.rating.threats import severity_of_threats
from explicitscan.results import Evidence, Finding, Segment, Utterance
from explicitscan.scoring import Scorer
from explicitscan.speech.transcript import quote
from explicitscan.times import merge, overlap

_TWINS = 16


class SentenceFinder(WindowFinder):
    """Narrows each event to the utterances that reach the threshold on their own. If none does, it stays whole."""

    def __init__(self, records: Sequence[CategoryRecord], tools: Tools) -> None:
        super().__init__(records, tools)
        self._told: deque[Segment] = deque(maxlen=_TWINS)

    def hurry(self) -> list[Segment]:
        segments = super().hurry()
        self._told += segments
        return segments

    def segments_of(self, events: Sequence[Event]) -> list[Segment]:
        narrowed = [segment for event in events for segment in self._narrow(event)]
        found = narrowed or [self._whole(event) for event in events]
        return [segment for segment in found if not any(_repeats(segment, told) for told in self._told)]

    def _whole(self, event: Event) -> Segment:
        (segment,) = super().segments_of([event])
        finding = _finding(event.record, segment.score, (line.utterance for line in event.lines))
        return replace(segment, severity=finding.severity, categories={segment.category: finding})

    def _narrow(self, event: Event) -> list[Segment]:
        if not event.lines:
            return []
        record = event.record
        alone = [Excerpt.of([Encoded(x.utterance.start, x.utterance.end, speech=[x])]) for x in event.lines]
        scores = torch.cat(Scorer(self.tools.scorer.heads, [record.name]).logits(alone))[:, 0].sigmoid().tolist()
        judged = ((line.utterance, round(score, 4)) for line, score in zip(event.lines, scores, strict=True))
        flagged = [(said, score) for said, score in judged if score >= (record.threshold or 0)]
        segments = []
        for start, end in merge(((said.start, said.end) for said, _ in flagged), within=self.tools.segmenter.bridge):
            inside = [(said, score) for said, score in flagged if start <= said.start <= end]
            score = max(score for _, score in inside)
            evidence = Evidence(speech=round(score, 3), quotes=tuple(quote(said) for said, _ in inside))
            finding = _finding(record, score, (said for said, _ in inside))
            segments.append(segment_of(start, end, {record: finding}, evidence))
        return segments


def _repeats(segment: Segment, told: Segment) -> bool:
    """A live sentence may be told of before it has ended, and then be heard again whole."""
    alike = (segment.category, segment.severity) == (told.category, told.severity) and len(segment.evidence.quotes) == 1
    return alike and overlap((segment.start, segment.end), (told.start, told.end)) > (segment.end - segment.start) / 3


def _finding(record: CategoryRecord, score: float, said: Iterable[Utterance]) -> Finding:
    return Finding(score, severity_of_threats(said, record.severity) if record.violent else record.severity)
