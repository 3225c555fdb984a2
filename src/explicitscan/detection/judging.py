"""Events become a segment, with its severity and evidence."""

from collections.abc import Mapping, Sequence

from explicitscan.categories import CUES, CategoryRecord
from explicitscan.detection.events import Event
from explicitscan.detection.evidence import contributions
from explicitscan.detection.finder import Tools
from explicitscan.rating import judge_severity
from explicitscan.results import Evidence, Finding, Segment
from explicitscan.scoring.scorer import outputs_of

_BORDERLINE_MARGIN = 0.1
_BORDERLINE_SECONDS = 5.0
_QUOTES = 3


def judge(events: Sequence[Event], tools: Tools) -> Segment:
    """One segment for some events that overlap. The one with the highest score names it."""
    timeline, outputs = tools.timeline, outputs_of(tools.scorer.heads)
    events = sorted(events, key=lambda event: -event.score)
    first, stop = min(event.run.first for event in events), max(event.run.stop for event in events)
    weapon, blood = (
        name in timeline.scores and max(timeline.scores[name][first:stop]) >= outputs[name].threshold for name in CUES
    )
    findings: dict[CategoryRecord, Finding] = {}
    for event in events:
        runs = (other.run for other in events if other.record == event.record)
        seconds = sum(timeline.ends[run.stop - 1] - timeline.starts[run.first] for run in runs)
        severity = judge_severity(event.record, seconds, weapon=weapon, blood=blood)
        findings.setdefault(event.record, Finding(event.score, severity))
    peak = events[0].peak
    shares = contributions(tools.scorer.heads, peak.excerpt, events[0].record.name)
    quotes = tuple(line.utterance.english for line in peak.window.speech[:_QUOTES])
    evidence = Evidence(shares.get("picture"), shares.get("sound"), shares.get("speech"), quotes, None, weapon, blood)
    return segment_of(timeline.starts[first], timeline.ends[stop - 1], findings, evidence)


def segment_of(start: float, end: float, findings: Mapping[CategoryRecord, Finding], evidence: Evidence) -> Segment:
    """A segment that its first finding names."""
    record, first = next(iter(findings.items()))
    borderline = end - start < _BORDERLINE_SECONDS and all(map(_only_just, findings, findings.values()))
    named = {record.name: finding for record, finding in findings.items()}
    return Segment(start, end, record.name, first.score, first.severity, named, evidence, borderline=borderline)


def _only_just(record: CategoryRecord, finding: Finding) -> bool:
    threshold = record.threshold
    return threshold is not None and finding.score < threshold + min(_BORDERLINE_MARGIN, (1 - threshold) / 5)
