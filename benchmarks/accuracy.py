"""Accuracy on single clips, sounds and lines, with whole sources left out: python -m benchmarks.accuracy"""

import csv
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks import splicing
from benchmarks.speech import speak
from explicitscan import Clip, Pipeline
from explicitscan.categories import PHYSICAL
from explicitscan.media import SAMPLE_RATE
from explicitscan.training import Dataset, Evaluation, Example, evaluate
from recipes.build import Recipe, arguments
from recipes.material import BANGS, Material
from recipes.shared_data import FOLDS, Row, read_table
from recipes.sound_effects import read_sound


def show(measure: str, figure: str) -> None:
    print(f"| {measure} | {figure} |", flush=True)


def counts(truth: np.ndarray, flagged: np.ndarray) -> str:
    return f"{flagged[truth].sum()} of {truth.sum()} found, {flagged[~truth].sum()} of {(~truth).sum()} false"


class Benchmark:
    """Each public method is one part of the table."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._material = recipe, recipe.material

    @cached_property
    def _pipes(self) -> list[Pipeline]:
        heads = (self._recipe.violence(fold) for fold in range(len(FOLDS)))
        return [self._material.pipe.replace(heads=x, categories=PHYSICAL) for x in heads]

    def _judge(self, rows: Sequence[Row], sources: Sequence[Path | Clip], *names: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's highest score in some categories, and whether any was flagged, by the heads of its own fold."""
        scores, flagged = np.zeros(len(rows)), np.zeros(len(rows), bool)
        for fold, pipe in enumerate(self._pipes):
            if held := [index for index, row in enumerate(rows) if row.fold == fold]:
                dataset = Dataset(Example(sources[i], names, start=rows[i].start, end=rows[i].end) for i in held)
                result: Evaluation = evaluate(pipe, dataset, cache=self._material.work / "features")
                scores[held], flagged[held] = result.scores.max(1), result.predicted.any(1)
        return scores, flagged

    def clips(self) -> None:
        for source in ("surveillance", "hockey", "crowds", "films", "traffic"):
            rows = [row for row in self._material.footage if row.source == source]
            label = max(row.label for row in rows if row.label != "normal")
            truth = np.array([row.label == label for row in rows])
            scores, flagged = self._judge(rows, [Path(row.item) for row in rows], label)
            auc, f1 = roc_auc_score(truth, scores), f1_score(truth, flagged, average="macro")
            show(f"{label}, {source}", f"AUC {auc:.3f}, macro-F1 {f1:.2f}, {counts(truth, flagged)}")
        for sources in (("guns",), ("battle", "trailer")):
            rows = [row for row in self._material.footage if row.source in sources]
            truth = np.array([row.label != "normal" for row in rows])
            show(" and ".join(sources), counts(truth, self._judge(rows, [Path(x.item) for x in rows], *PHYSICAL)[1]))

    def sounds(self) -> None:
        rows = read_table(self._material.data, "audio")
        truth, shots = (np.array([row.label in labels for row in rows]) for labels in (BANGS, ["gunshot"]))
        plain = [read_sound(row.item) for row in rows]
        street = [splicing.in_a_street(sound, row.item) for row, sound in zip(rows, plain, strict=True)]
        for title, sounds in (("bangs by sound alone", plain), ("the same in a street", street)):
            clips = [Clip(audio=sound, sample_rate=SAMPLE_RATE) for sound in sounds]
            scores, flagged = self._judge(rows, clips, "shooting", "explosion")
            found = f"{counts(truth, flagged)}; {flagged[shots].sum()} of {shots.sum()} gunshots"
            show(title, f"AUC {roc_auc_score(truth, scores):.3f}, {found}")

    def threats(self) -> None:
        material = self._material
        pipe = material.pipe.replace(heads=[self._recipe.threat], categories=["threat"])
        with Path(__file__).with_name("fresh_lines.csv").open(encoding="utf-8", newline="") as file:
            lines = [(line["text"], line["label"] == "threat") for line in csv.DictReader(file)]
        silence = np.zeros(2 * SAMPLE_RATE)
        written = [Clip(audio=silence, sample_rate=SAMPLE_RATE, subtitles=[(0, 2, text)]) for text, _ in lines]
        spoken = [Clip(audio=speak(text, i % 2), sample_rate=SAMPLE_RATE) for i, (text, _) in enumerate(lines[::5])]
        truth = np.array([threat for _, threat in lines])
        for title, clips, actual in (("as subtitles", written, truth), ("a fifth, spoken", spoken, truth[::5])):
            flagged = np.array([bool(pipe.scan(clip, summarize=False).segments) for clip in clips])
            show(f"model-written threats, {title}", counts(actual, flagged))


PARTS = ("clips", "sounds", "threats")

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    benchmark = Benchmark(Recipe(Material(options.data, options.work)))
    print("| measure | figure |\n|---|---|")
    for part in options.only:
        getattr(benchmark, part)()
