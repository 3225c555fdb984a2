"""The paper's two tables, for any dataset."""

from dataclasses import dataclass
from itertools import combinations

from explicitscan.categories import VIOLENT
from explicitscan.encoders.extraction import MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import PAPER_FUSIONS
from explicitscan.pipeline import Pipeline
from explicitscan.progress import Progress
from explicitscan.training.cache import FeatureCache
from explicitscan.training.dataset import Dataset
from explicitscan.training.evaluation import evaluate
from explicitscan.training.finetuning import NothingToLearnError, finetune
from explicitscan.training.fitting import Settings

Scores = tuple[float, float, float] | None


@dataclass(frozen=True)
class Comparison:
    """Micro, macro and weighted F1 for violent against normal. None where no violent clip has the modality."""

    fusions: dict[str, Scores]
    modalities: dict[str, Scores]

    def __str__(self) -> str:
        lines = []
        for title, table in (("fusion", self.fusions), ("modalities", self.modalities)):
            lines += [f"| {title} | micro F1 | macro F1 | weighted F1 |", "|---|---|---|---|"]
            for name, scores in table.items():
                lines.append(f"| {name} | {' | '.join(f'{x:.2f}' for x in scores) if scores else 'n/a | n/a | n/a'} |")
            lines.append("")
        return "\n".join(lines[:-1])


def compare(
    pipe: Pipeline,
    dataset: Dataset,
    *,
    test: float = 0.2,
    settings: Settings | None = None,
    seed: int = 0,
    cache: StrPath | None = None,
    progress: Progress = None,
) -> Comparison:
    """Train each of the three fusions, then concatenation on each modality and pair, and test on held-back groups."""
    untrained = pipe.replace(heads=[], categories=[VIOLENT])
    FeatureCache(pipe.extractor, MODALITIES, cache).windows(dataset.examples, progress)
    train, held = dataset.binary().split(test, seed)

    def score(fusion: str, modalities: tuple[str, ...]) -> Scores:
        try:
            tuned = finetune(
                untrained,
                train,
                fusion=PAPER_FUSIONS[fusion],
                modalities=modalities,
                settings=settings,
                seed=seed,
                cache=cache,
                progress=progress,
            )
        except NothingToLearnError:
            return None
        result = evaluate(tuned, held, cache=cache, progress=progress)
        return result.f1_micro, result.f1_macro, result.f1_weighted

    fusions = {name: score(name, MODALITIES) for name in PAPER_FUSIONS}
    subsets = [names for size in (1, 2) for names in combinations(MODALITIES, size)]
    modalities = {" + ".join(names): score("concatenation", names) for names in subsets}
    return Comparison(fusions, modalities | {" + ".join(MODALITIES): fusions["concatenation"]})
