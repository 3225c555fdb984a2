"""The measures that `evaluate` reports."""

import math
from collections.abc import Sequence

import numpy as np

from explicitscan.results import Timeline
from explicitscan.times import Range

_FRAME_RATE = 24


def f1_scores(truth: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float]:
    """Micro, macro and weighted F1 over the columns of two boolean `(clips, labels)` arrays."""
    from sklearn.metrics import f1_score

    # With one column scikit-learn would see a binary task, and score its absence as a second label.
    padded = [np.pad(matrix, ((0, 0), (0, 1))) for matrix in (truth, predicted)]
    labels = range(truth.shape[1])
    micro, macro, weighted = (
        float(f1_score(*padded, labels=labels, average=kind, zero_division=0))
        for kind in ("micro", "macro", "weighted")
    )
    return micro, macro, weighted


def roc_auc(truth: np.ndarray, scores: np.ndarray) -> float | None:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, scores)) if 0 < truth.sum() < len(truth) else None


def frame_ap(clips: Sequence[tuple[Timeline, np.ndarray, Range, Sequence[Range]]]) -> float | None:
    """XD-Violence's measure: the trapezoid area under the precision-recall curve of frames at 24 a second.

    Each clip is its timeline, its windows' scores, its labelled part and its events.
    """
    from sklearn.metrics import auc, precision_recall_curve

    scores, truth, counts = [], [], []
    for timeline, window_scores, (start, end), events in clips:
        for left, right, score in zip(timeline.starts, timeline.ends, window_scores, strict=True):
            left, right = max(left, start), min(right, end)
            inside = sum(_frames(max(left, a), min(right, b)) for a, b in events)
            scores += [score, score]
            truth += [True, False]
            counts += [inside, _frames(left, right) - inside]
    if not sum(counts[::2]) or not sum(counts[1::2]):
        return None
    precision, recall, _ = precision_recall_curve(truth, scores, sample_weight=counts)
    return float(auc(recall, precision))


def _frames(start: float, end: float) -> int:
    return max(0, math.ceil(end * _FRAME_RATE - 1e-6) - math.ceil(start * _FRAME_RATE - 1e-6))
