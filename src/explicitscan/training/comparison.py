"""The paper's two tables, for any dataset and any heads."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from explicitscan.datasets import Dataset
from explicitscan.datasets.excerpts import excerpts
from explicitscan.errors import ExplicitScanError
from explicitscan.features.cache import FeatureCache
from explicitscan.features.streams import MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import PAPER_FUSIONS, Architecture, Fusion
from explicitscan.fusion.named import class_of
from explicitscan.pipeline import Pipeline
from explicitscan.progress import Progress
from explicitscan.training.evaluation import evaluate
from explicitscan.training.finetuning import NothingToLearnError, UncalibratedWarning, finetune
from explicitscan.training.fitting import Settings

Scores = tuple[float, float, float] | None


@dataclass(frozen=True)
class Comparison:
    """Micro, macro and weighted F1 for violent against normal, as means over the seeds. `print` it for the tables.

    Attributes:
        fusions: By name. A row is None where no violent clip has the modality, as in `modalities`.
        runs: Each seed's three figures, for every row of both tables.
        test_sizes: How many clips each seed was tested on.
    """

    fusions: dict[str, Scores]
    modalities: dict[str, Scores]
    runs: dict[str, list[tuple[float, float, float]]]
    test_sizes: list[int]

    def __str__(self) -> str:
        lines = []
        for title, table in (("fusion", self.fusions), ("modalities", self.modalities)):
            lines += [f"| {title} | micro F1 | macro F1 | weighted F1 |", "|---|---|---|---|"]
            lines += [*(f"| {name} | {' | '.join(self._cells(name))} |" for name in table), ""]
        sizes, seeds = " to ".join(map(str, sorted({min(self.test_sizes), max(self.test_sizes)}))), len(self.test_sizes)
        spread = f"Mean ± standard deviation over {seeds} seeds, each with its own split" if seeds > 1 else "One seed"
        return "\n".join([*lines, f"{spread}, tested on {sizes} held-back clips."])

    def _cells(self, name: str) -> list[str]:
        if not self.runs[name]:
            return ["n/a"] * 3
        columns = np.array(self.runs[name]).T
        return [f"{x.mean():.2f} ± {x.std(ddof=1):.2f}" if len(x) > 1 else f"{x[0]:.2f}" for x in columns]


def compare(
    pipe: Pipeline,
    dataset: Dataset,
    *,
    fusions: Architecture | Iterable[Architecture] | Mapping[str, Architecture] = (),
    seeds: int | Iterable[int] = 3,
    test: float = 0.2,
    settings: Settings | None = None,
    seed: int = 0,
    cache: StrPath | None = None,
    progress: Progress = None,
) -> Comparison:
    """Train each of the three fusions, then concatenation on each modality and pair, and test on held-back groups.

    Args:
        fusions: Your own heads, to put beside the three: classes or names, or a mapping from a row's title to one.
        seeds: How many times to repeat everything, counting from `seed`, or the seeds themselves.
    """
    seeds = list(range(seed, seed + seeds) if isinstance(seeds, int) else seeds)
    if not seeds:
        raise ExplicitScanError("compare needs at least one seed.")
    rivals: dict[str, Architecture] = {**PAPER_FUSIONS, **_titled(fusions)}
    excerpts(FeatureCache(pipe.extractor, MODALITIES, cache), dataset.examples, progress=progress)
    splits = [dataset.binary().split(test, seed) for seed in seeds]

    def run(fusion: Architecture, modalities: tuple[str, ...]) -> list[tuple[float, float, float]]:
        results = []
        for seed, (train, held) in zip(seeds, splits, strict=True):
            try:
                with warnings.catch_warnings(action="ignore", category=UncalibratedWarning):
                    tuned = finetune(
                        pipe,
                        train,
                        fusion=fusion,
                        modalities=modalities,
                        settings=settings,
                        seed=seed,
                        cache=cache,
                        progress=progress,
                    )
            except NothingToLearnError:
                return []
            result = evaluate(tuned.replace(sensitivity="normal"), held, cache=cache, progress=progress)
            results.append((result.f1_micro, result.f1_macro, result.f1_weighted))
        return results

    by_fusion = {name: run(fusion, MODALITIES) for name, fusion in rivals.items()}
    subsets = [names for size in (1, 2) for names in combinations(MODALITIES, size)]
    by_modality = {" + ".join(names): run("concatenation", names) for names in subsets}
    by_modality[" + ".join(MODALITIES)] = by_fusion["concatenation"]
    return Comparison(_means(by_fusion), _means(by_modality), by_fusion | by_modality, [len(x) for _, x in splits])


def _titled(fusions: Architecture | Iterable[Architecture] | Mapping[str, Architecture]) -> Mapping[str, Architecture]:
    if isinstance(fusions, Mapping):
        return fusions
    listed = [fusions] if isinstance(fusions, str | Fusion) or not isinstance(fusions, Iterable) else list(fusions)
    titled = {x if isinstance(x, str) else getattr(class_of(x), "__name__", "yours"): x for x in listed}
    if len(titled) < len(listed):
        raise ExplicitScanError("Two of the fusions have one name. Pass a mapping from each row's title to its fusion.")
    return titled


def _means(runs: Mapping[str, list[tuple[float, float, float]]]) -> dict[str, Scores]:
    return {name: tuple(np.mean(scores, 0).tolist()) if scores else None for name, scores in runs.items()}
