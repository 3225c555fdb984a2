"""Widening what a copy loses, so that a scan of it doesn't flag what is left at the edges."""

from dataclasses import replace

import numpy as np

from explicitscan.export.plan import Plan, Removal, is_spoken
from explicitscan.results import ReportData, Segment
from explicitscan.times import Range

# A score at this share of its threshold can cross it once the windows move.
_NEAR = 0.5
_FURTHEST_SECONDS = 4.0


def widen(report: ReportData, plan: Plan) -> Plan:
    """Extend each removed scene over the neighbouring seconds whose scores are near a threshold."""
    timeline = report.timeline
    near = np.zeros(len(timeline.starts), bool)
    for name, threshold in report.thresholds.items():
        if name in timeline.scores and not report.record(name).spoken:
            near |= timeline.scores[name] >= _NEAR * threshold
    staying = [(segment.start, segment.end) for segment in plan.kept if not is_spoken(report, segment)]
    for start, end in (*staying, *rejected_ranges(report, spoken=False)):
        near &= (timeline.ends <= start) | (timeline.starts >= end)

    def widened(removal: Removal) -> Removal:
        # A reviewer who adds a segment has said where it starts and ends.
        if removal.speech or not isinstance(removal.reason, Segment) or removal.reason.verdict == "add":
            return removal
        start, end = removal.start, removal.end
        for index in range(int(timeline.starts.searchsorted(start)) - 1, -1, -1):
            if not near[index] or removal.start - timeline.starts[index] > _FURTHEST_SECONDS:
                break
            start = float(timeline.starts[index])
        for index in range(int(timeline.ends.searchsorted(end, "right")), len(near)):
            if not near[index] or timeline.ends[index] - removal.end > _FURTHEST_SECONDS:
                break
            end = float(timeline.ends[index])
        return replace(removal, start=start, end=end)

    return replace(plan, removals=list(map(widened, plan.removals)))


def rejected_ranges(report: ReportData, *, spoken: bool) -> list[Range]:
    """Where a reviewer rejected speech, or else scenes."""
    rejected = (verdict.found for verdict in report.verdicts if verdict.found and not verdict.categories)
    return [(found.start, found.end) for found in rejected if is_spoken(report, found) == spoken]
