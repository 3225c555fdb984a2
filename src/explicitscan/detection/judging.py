"""Events become a segment, with its name, severity and evidence."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from explicitscan.categories import CUES, FIREBALL, CategoryRecord
from explicitscan.detection.events import Event
from explicitscan.detection.evidence import contributions
from explicitscan.detection.finder import Tools
from explicitscan.rating import judge_severity
from explicitscan.results import Evidence, Finding, Segment
from explicitscan.scoring.scorer import outputs_of
from explicitscan.speech.transcript import quote

_BORDERLINE_MARGIN = 0.1
_BORDERLINE_SECONDS = 5.0
_QUOTES = 3
# A second counts in full towards an act's length once its log odds are this far over the threshold's, and not at all
# as far under. So a step in severity doesn't hang on one borderline score.
_SURE = 1.0
# A cue is judged by the mean of a segment's best seconds: at least so many, and at least this share.
_CUE_WINDOWS, _CUE_SHARE = 2, 0.2


def judge(events: Sequence[Event], tools: Tools) -> Segment:
    """One segment for some events that overlap."""
    first, stop = min(event.run.first for event in events), max(event.run.stop for event in events)
    weapon, blood = (_in_view(name, first, stop, tools) for name in CUES)
    fireball = any(event.record.burns for event in events) and _in_view(FIREBALL, first, stop, tools)
    kinds = {event.record: [other for other in events if other.record == event.record] for event in events}
    seconds = {record: sum(_sure_seconds(event, tools) for event in own) for record, own in kinds.items()}
    peaks = {record: max(own, key=lambda event: event.score) for record, own in kinds.items()}
    findings = {
        record: Finding(
            peaks[record].score, judge_severity(record, seconds[record], weapon=weapon, blood=blood, fireball=fireball)
        )
        for record in _by_strength(kinds, seconds, tools)
    }
    record = next(iter(findings))
    peak = peaks[record].peak
    shares = contributions(tools.scorer.heads, peak.excerpt, record.name)
    quotes = tuple(quote(line.utterance) for line in peak.window.speech[:_QUOTES])
    picture, sound, speech = map(shares.get, ("picture", "sound", "speech"))
    evidence = Evidence(picture, sound, speech, quotes, weapon=weapon, blood=blood, fireball=fireball)
    return segment_of(tools.timeline.starts[first], tools.timeline.ends[stop - 1], findings, evidence)


def _margins(name: str, threshold: float | None, first: int, stop: int, tools: Tools) -> Tensor:
    """How far each window's log odds lie above a threshold's."""
    odds = torch.tensor([threshold, *tools.timeline.scores[name][first:stop]]).logit(1e-4)
    return odds[1:] - odds[0]


def _in_view(cue: str, first: int, stop: int, tools: Tools) -> bool:
    if cue not in tools.timeline.scores:
        return False
    margins = _margins(cue, outputs_of(tools.scorer.heads)[cue].threshold, first, stop, tools)
    best = margins.sort(descending=True).values[: max(_CUE_WINDOWS, round(_CUE_SHARE * len(margins)))]
    return float(best.mean()) >= 0


def _event_margins(event: Event, tools: Tools) -> Tensor:
    return _margins(event.record.name, event.record.threshold, event.run.first, event.run.stop, tools)


def _sure_seconds(event: Event, tools: Tools) -> float:
    starts, ends = (x[event.run.first : event.run.stop] for x in (tools.timeline.starts, tools.timeline.ends))
    shares = ((_event_margins(event, tools) / _SURE + 1) / 2).clamp(0, 1).tolist()
    return round(sum(share * (end - start) for share, start, end in zip(shares, starts, ends, strict=True)), 3)


def _by_strength(
    kinds: Mapping[CategoryRecord, Sequence[Event]], seconds: Mapping[CategoryRecord, float], tools: Tools
) -> list[CategoryRecord]:
    """Categories by how far and how long they are over their thresholds, since their scores have different scales.

    One that is a kind of another, as a riot is a fight, takes the other's strength too if it lasts half as long.
    """
    own = {x: sum(float(_event_margins(event, tools).relu().sum()) for event in kinds[x]) for x in kinds}

    def strength(record: CategoryRecord) -> float:
        wider = (x for x in kinds if x.name == record.kind_of and seconds[record] >= seconds[x] / 2)
        return own[record] + sum(own[x] for x in wider)

    return sorted(kinds, key=strength, reverse=True)


def segment_of(start: float, end: float, findings: Mapping[CategoryRecord, Finding], evidence: Evidence) -> Segment:
    """A segment that its first finding names."""
    record, first = next(iter(findings.items()))
    borderline = end - start < _BORDERLINE_SECONDS and all(map(_only_just, findings, findings.values()))
    named = {record.name: finding for record, finding in findings.items()}
    return Segment(start, end, record.name, first.score, first.severity, named, evidence, borderline=borderline)


def _only_just(record: CategoryRecord, finding: Finding) -> bool:
    threshold = record.threshold
    return threshold is not None and finding.score < threshold + min(_BORDERLINE_MARGIN, (1 - threshold) / 5)
