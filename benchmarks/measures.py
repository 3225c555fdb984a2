"""Figures from lists of reports."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from explicitscan import Report
from explicitscan.categories import record_of
from explicitscan.times import Range, merge, overlap


def flags(report: Report, *categories: str) -> bool:
    """Whether any of `categories`, or by default any violent one, has a segment."""
    names = {name for segment in report.segments for name in segment.categories}
    return bool(names.intersection(categories)) if categories else any(record_of(name).violent for name in names)


def auc(truth: Sequence[bool], reports: Sequence[Report], *categories: str) -> float:
    return float(roc_auc_score(truth, [max(map(report.score, categories)) for report in reports]))


def macro_f1(truth: Sequence[bool], reports: Sequence[Report], category: str) -> float:
    """A labelled clip needs its own category. On a normal clip, any violent category is an error."""
    predicted = [
        flags(report, category) if actual else flags(report) for actual, report in zip(truth, reports, strict=True)
    ]
    return float(f1_score(truth, predicted, average="macro"))


def rate(values: Sequence[bool]) -> str:
    return f"{np.mean(values):.3f} ({sum(values)} of {len(values)})"


def calibration_error(truth: Sequence[bool], scores: Sequence[float]) -> float:
    """Expected calibration error over ten bins of equal width."""
    errors = np.array(scores) - np.array(truth)
    bins = np.minimum((np.array(scores) * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, errors)).sum() / len(errors))


def overlap_over_union(event: Range, report: Report, *categories: str) -> float:
    """Against every segment of the categories that touches the event. Zero if none does."""
    spans = [(s.start, s.end) for s in report.segments if set(categories) & set(s.categories)]
    touching = merge(span for span in spans if overlap(span, event) > 0)
    return sum(overlap(span, event) for span in touching) / sum(b - a for a, b in merge([event, *touching]))
