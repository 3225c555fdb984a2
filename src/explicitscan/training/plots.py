"""An evaluation's two plots. They use no pyplot, so they need no screen and change no global state."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from explicitscan.files import atomic_path


def precision_recall(labels: Sequence[str], truth: np.ndarray, scores: np.ndarray, path: Path) -> None:
    from sklearn.metrics import precision_recall_curve

    axes = _axes()
    for label, actual, score in zip(labels, truth.T, scores.T, strict=True):
        precision, recall, _ = precision_recall_curve(actual, score)
        axes.step(recall, precision, where="post", label=_plain(label))
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.01))
    axes.legend()
    _save(axes, path)


def confusion(labels: Sequence[str], truth: np.ndarray, predicted: np.ndarray, path: Path) -> None:
    """Each cell counts the clips that have the row's label and were given the column's."""
    counts = truth.T.astype(int) @ predicted.astype(int)
    axes = _axes()
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, count, ha="center", va="center", color="white" if count > counts.max() / 2 else "black")
    axes.set_xticks(range(len(labels)), list(map(_plain, labels)), rotation=30, ha="right")
    axes.set_yticks(range(len(labels)), list(map(_plain, labels)))
    axes.set(xlabel="predicted", ylabel="labelled")
    _save(axes, path)


def _plain(label: str) -> str:
    return label.replace("$", r"\$").replace("_", " ")


def _axes() -> Any:
    from matplotlib.figure import Figure

    return Figure((6, 5), layout="constrained").subplots()


def _save(axes: Any, path: Path) -> None:
    with atomic_path(path) as draft:
        axes.figure.savefig(draft, format=path.suffix[1:] or "png", dpi=120)
