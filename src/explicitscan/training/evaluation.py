"""Measuring a pipeline on labelled clips."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from explicitscan.categories import NORMAL, record_of
from explicitscan.datasets.dataset import Dataset
from explicitscan.datasets.excerpts import excerpts
from explicitscan.errors import ExplicitScanError
from explicitscan.features.cache import FeatureCache
from explicitscan.files import StrPath, write_text
from explicitscan.pipeline import Pipeline
from explicitscan.progress import Progress, printable
from explicitscan.scoring.following import score_excerpt
from explicitscan.times import merge
from explicitscan.training import metrics, plots
from explicitscan.training.finetuning import task_for

_WORST = 20


@dataclass(frozen=True)
class CategoryResult:
    """One label's figures. `support` counts its clips, and `auc` is None if all or none have it."""

    precision: float
    recall: float
    auc: float | None
    support: int


@dataclass(frozen=True)
class Mistake:
    """A clip that was missed or falsely flagged for a category. `time` is where its score peaks."""

    file: str
    category: str
    kind: str
    score: float
    time: float


@dataclass(frozen=True)
class Evaluation:
    """How a pipeline did. `print` it for a table.

    Attributes:
        f1_macro: Over the dataset's own labels, `normal` included, as are `f1_micro` and `f1_weighted`.
        frame_ap: XD-Violence's frame-level AP. None unless times are labelled.
        false_alarms_per_hour: Segments of the dataset's labels in its normal clips. None if it has none.
        mistakes: The worst first.
        labels: The columns of `truth`, `predicted` and `scores`, which have a row for each clip.
    """

    f1_micro: float
    f1_macro: float
    f1_weighted: float
    categories: dict[str, CategoryResult]
    frame_ap: float | None
    false_alarms_per_hour: float | None
    mistakes: list[Mistake]
    labels: list[str]
    truth: np.ndarray = field(repr=False, compare=False)
    predicted: np.ndarray = field(repr=False, compare=False)
    scores: np.ndarray = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if not isinstance(value, np.ndarray)}

    def plot_precision_recall(self, path: StrPath) -> None:
        plots.precision_recall(self.labels, self.truth, self.scores, Path(path))

    def plot_confusion(self, path: StrPath) -> None:
        plots.confusion(self.labels, self.truth, self.predicted, Path(path))

    def save(self, folder: StrPath) -> None:
        """Write `metrics.json`, `precision_recall.png` and `confusion.png`."""
        write_text(Path(folder, "metrics.json"), json.dumps(self.to_dict(), indent=1) + "\n")
        self.plot_precision_recall(Path(folder, "precision_recall.png"))
        self.plot_confusion(Path(folder, "confusion.png"))

    def __str__(self) -> str:
        def shown(value: float | None) -> str:
            return "n/a" if value is None else f"{value:.3f}"

        lines = [
            f"F1 on {len(self.truth)} clips: micro {self.f1_micro:.3f}, macro {self.f1_macro:.3f}, "
            f"weighted {self.f1_weighted:.3f}",
            f"Frame-level AP: {shown(self.frame_ap)}    False alarms per hour: {shown(self.false_alarms_per_hour)}",
            "",
            f"{'label':<20}{'precision':>10}{'recall':>8}{'AUC':>8}{'clips':>7}",
            *(
                f"{n:<20}{r.precision:>10.3f}{r.recall:>8.3f}{shown(r.auc):>8}{r.support:>7}"
                for n, r in self.categories.items()
            ),
            *(["", "Worst mistakes:"] if self.mistakes else []),
            *(f"  {m.kind} {m.category}, score {m.score:.2f} at {m.time:g} s: {m.file}" for m in self.mistakes[:10]),
        ]
        return "\n".join(map(printable, lines))


def evaluate(
    pipe: Pipeline, dataset: Dataset, *, cache: StrPath | None = None, progress: Progress = None
) -> Evaluation:
    """Score each clip as `scan` would, from cached features.

    A clip counts as `normal` when none of the dataset's labels is flagged in it. A dataset of normal clips alone is
    checked for every violent category.
    """
    dataset = task_for(pipe, dataset)
    if not len(dataset):
        raise ExplicitScanError("The dataset holds no clips.")
    names = dataset.labels or [name for name in pipe.categories if record_of(name).violent] or pipe.categories
    if missing := [name for name in names if name not in pipe.categories]:
        raise ExplicitScanError(
            f"The pipeline doesn't check {', '.join(missing)}. Fine-tune it first, or fix the label."
        )
    names = [*names, *(name for name in dataset.rejected if name in pipe.categories and name not in names)]
    pipe = pipe.replace(categories=names)
    first = pipe.detector()
    streams = [*first.scorer.dims, *["text"] * first.listens]
    clips = excerpts(
        FeatureCache(pipe.extractor, streams, cache, first.scorer.second_looks),
        dataset.examples,
        first.scorer.reach,
        progress,
    )

    scores, predicted, timed, mistakes = [], [], [], []
    alarms, normal_seconds = 0, 0.0
    for example, clip in zip(dataset, clips, strict=True):
        detector = pipe.detector()
        segments = detector.feed(score_excerpt(detector.scorer, clip)) + detector.pending()
        timeline = detector.timeline.build(names, segments)
        flagged = {name for segment in segments for name in segment.categories}
        peaks = [float(timeline.scores[name].max()) for name in names]
        scores.append([*peaks, 1 - max(peaks)])
        predicted.append([*(name in flagged for name in names), not flagged])
        for name, score in zip(names, peaks, strict=True):
            if (name in flagged) != (name in example.labels):
                time = float(timeline.starts[timeline.scores[name].argmax()])
                mistakes.append(Mistake(example.identity, name, "false" if name in flagged else "missed", score, time))
        part = (example.start, example.end)
        if not example.labels:
            alarms += len(segments)
            normal_seconds += min(example.end, clip.inside[-1].end) - example.start
        if not example.labels or example.events is not None or part != (0, math.inf):
            events = merge(example.events or ()) if example.events is not None or not example.labels else [part]
            timed.append((timeline, np.max(list(timeline.scores.values()), 0), part, events))

    truth = np.array([[*(name in example.labels for name in names), not example.labels] for example in dataset])
    own = np.asarray(truth.any(0))
    labels = [name for name, present in zip([*names, NORMAL], own, strict=True) if present]
    truth, guesses, ranks = truth[:, own], np.array(predicted)[:, own], np.array(scores)[:, own]
    results = {
        name: CategoryResult(
            float((t & g).sum() / max(g.sum(), 1)), float(g[t].mean()), metrics.roc_auc(t, r), int(t.sum())
        )
        for name, t, g, r in zip(labels, truth.T, guesses.T, ranks.T, strict=True)
    }
    return Evaluation(
        *metrics.f1_scores(truth, guesses),
        categories=results,
        frame_ap=metrics.frame_ap(timed),
        false_alarms_per_hour=alarms / normal_seconds * 3600 if normal_seconds else None,
        mistakes=sorted(mistakes, key=lambda m: -abs(m.score - (m.kind == "missed")))[:_WORST],
        labels=labels,
        truth=truth,
        predicted=guesses,
        scores=ranks,
    )
