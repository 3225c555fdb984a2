"""Training a new head for a pipeline."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch

from explicitscan.categories import VIOLENT, record_of
from explicitscan.datasets import Dataset, Example
from explicitscan.datasets.dataset import hold_back
from explicitscan.datasets.excerpts import excerpts
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.features.cache import FeatureCache
from explicitscan.features.encoded import Excerpt
from explicitscan.features.extraction import Extractor
from explicitscan.features.streams import MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import Architecture, CorrectionFusion, Fusion, LinearFusion, architecture
from explicitscan.fusion.base import ALL_SCORES, SCORES
from explicitscan.fusion.named import class_of
from explicitscan.pipeline import Pipeline
from explicitscan.pipeline.assembly import available_in
from explicitscan.progress import Progress
from explicitscan.scoring import Head, Output, Scorer
from explicitscan.scoring.head import describe_streams
from explicitscan.scoring.scorer import heads_for, outputs_of, step_of
from explicitscan.training.calibration import calibrate
from explicitscan.training.end_to_end import encode_afresh, trainable, unaffected
from explicitscan.training.fitting import Bag, Settings, attach_scores, balance, fit, seeded
from explicitscan.training.harmless import harmless_windows
from explicitscan.training.rejections import remember_rejections

# With nothing held back to say when to stop, a correction is kept short.
_BLIND_EPOCHS = 4


class NothingToLearnError(ExplicitScanError):
    """A category's clips all lack the chosen modalities."""


class UncalibratedWarning(UserWarning):
    """A head was trained without enough held-back clips to make its scores probabilities."""


def finetune(
    pipe: Pipeline,
    dataset: Dataset,
    *,
    fusion: Architecture | None = None,
    modalities: Sequence[str] = MODALITIES,
    settings: Settings | None = None,
    seed: int = 0,
    cache: StrPath | None = None,
    progress: Progress = None,
) -> Pipeline:
    """Train a head for the dataset's labels, and return a new pipeline with it. Other categories keep their answers.

    A category that occurs only as `rejected` is lowered on windows that closely resemble the rejected ones.

    Args:
        fusion: The head's architecture: a name such as `unified`, or a `Fusion` subclass. It replaces the pipeline's
            answers for these labels, unless it asks for `scores`. By default, a linear head learns a correction to
            those answers, which needs far fewer clips.
        modalities: Which of `video`, `audio` and `text` the head may see.
        settings: How to train. `PAPER` has the paper's.
        cache: The folder for cached features.
        progress: By default a bar is shown if stderr is a terminal.

    Warns:
        UncalibratedWarning: For each label that had too few held-back clips to calibrate on.
    """
    settings = settings or Settings()
    modalities = _check_modalities(modalities)
    chosen = pipe.fusion if fusion is None else architecture(fusion)
    dataset = task_for(pipe, dataset)
    categories = [label for label in dataset.labels if record_of(label).scored]
    if mistaken := [name for name in dataset.rejected if heads_for(pipe.heads, [name])]:
        pipe = remember_rejections(pipe, dataset, mistaken, cache, progress)
        if not categories:
            return pipe
    _check_labels(categories, dataset)

    earlier = unaffected(pipe.heads, modalities) if settings.end_to_end else pipe.heads
    frozen = replace(pipe.extractor, step=step_of(earlier))
    extractor = trainable(frozen, modalities) if settings.end_to_end else frozen
    corrects = not settings.end_to_end and bool(heads_for(earlier, categories))
    held = hold_back(dataset.examples, settings.held_back, seed) if settings.held_back else set()
    if corrects and not chosen and not held and settings.patience:
        settings = replace(settings, epochs=min(settings.epochs, _BLIND_EPOCHS))
    origin = f"Fine-tuned on {len(dataset)} clips, {len(held)} of them held back, with seed {seed}."

    with seeded(seed):
        maker = chosen or (CorrectionFusion if corrects else LinearFusion)
        head = replace(_new_head(maker, extractor, modalities, categories, earlier), origin=origin)
        scorer = Scorer([*earlier, head], categories)
        clips = excerpts(
            FeatureCache(frozen, scorer.dims, cache, scorer.second_looks), dataset.examples, scorer.reach, progress
        )
        bags = [_bag(example, clip, head) for example, clip in zip(dataset, clips, strict=True)]
        _check_visible(bags, head)
        if settings.end_to_end:
            for bag, example, clip in zip(bags, dataset, clips, strict=True):
                bag.afresh = partial(encode_afresh, extractor, head, example, clip)
        attach_scores(bags, Scorer(earlier, head.builds_on))
        train, check = [bag for i, bag in enumerate(bags) if i not in held], [bags[i] for i in sorted(held)]
        for part in filter(None, (train, check) if settings.balance else ()):
            balance(part)
        backbones = {name: extractor.streams[name].encoder for name in modalities if settings.end_to_end}
        fit(head, train, check, settings, backbones=[x.network for x in backbones.values()], progress=progress)
        seen = clips if "video" in modalities and not settings.end_to_end else []
        harmless = harmless_windows(pipe.video_encoder, seen, frozen.step or pipe.segmenter.window)
        head = calibrate(earlier, head, check, harmless)

    if uncalibrated := [output.name for output in head.outputs if not output.calibrated]:
        warnings.warn(
            f"Too few clips were held back to calibrate {', '.join(uncalibrated)}. Its scores aren't probabilities and "
            "its threshold is a guess, so reports list it as uncalibrated. "
            "Add clips with it and more footage without it, from more groups.",
            UncalibratedWarning,
            stacklevel=2,
        )
    trained = {name: encoder.with_weights(encoder.network.state_dict()) for name, encoder in backbones.items()}
    described = describe_streams(replace(extractor.streams[name], encoder=x) for name, x in trained.items())
    heads = [*earlier, replace(head, streams={**head.streams, **described})]
    available = available_in(heads)
    return pipe.replace(
        heads=heads,
        streams=trained,
        categories=[name for name in dict.fromkeys([*pipe.categories, *categories]) if name in available],
        # A threshold that was set for a category's old scores means nothing for its new ones.
        thresholds={
            name: x for name, x in pipe.fixed_thresholds.items() if name in available and name not in categories
        },
    )


def task_for(pipe: Pipeline, dataset: Dataset) -> Dataset:
    """The paper's pipeline knows only violent against normal."""
    return dataset.binary() if pipe.categories == [VIOLENT] else dataset


def _new_head(
    maker: Callable[..., Fusion],
    extractor: Extractor,
    modalities: Sequence[str],
    categories: Sequence[str],
    earlier: Sequence[Head],
) -> Head:
    known = outputs_of(earlier)
    asked = getattr(class_of(maker), "asks_for", ())
    asked = (asked,) if isinstance(asked, str) else asked
    scores = {name: names for name, names in ((SCORES, categories), (ALL_SCORES, list(known))) if name in asked}
    if not all(scores.values()):
        raise ExplicitScanError(f"This head asks for {ALL_SCORES}, and the pipeline has no head to give any.")
    further = [name for name in asked if name not in scores]
    dims = {stream.name: stream.encoder.dim for stream in extractor.select([*MODALITIES, *further])}
    fusion = maker(dims | {name: len(names) for name, names in scores.items()}, len(categories))
    if not isinstance(fusion, Fusion):
        raise ExplicitScanError(f"fusion must make a Fusion, not a {type(fusion).__name__}.")
    if fusion.asks_for and not asked:
        raise ExplicitScanError(
            f"{type(fusion).__name__} asks for streams, so pass it as a class or functools.partial."
        )
    # A correction starts from the earlier answers, and so from their thresholds.
    outputs = tuple(
        Output(name, old.threshold if SCORES in scores else 0.5, min_age=old.min_age)
        for name in categories
        for old in [known.get(name, Output(name))]
    )
    streams = describe_streams(extractor.select([*modalities, *further]), **scores)
    return Head(fusion, outputs, streams, extractor.segmenter.window, extractor.step)


def _check_modalities(modalities: Sequence[str]) -> list[str]:
    names = [modalities] if isinstance(modalities, str) else list(modalities)
    for name in names or [""]:
        if name not in MODALITIES:
            raise unknown("modality", name, MODALITIES)
    return [name for name in MODALITIES if name in names]


def _check_labels(labels: Sequence[str], dataset: Dataset) -> None:
    if not labels:
        raise ExplicitScanError("The dataset has nothing to learn from. Add clips of at least one category.")
    for label in labels:
        if all(label in example.labels for example in dataset):
            raise ExplicitScanError(f"Every clip is labelled {label}. Add some normal clips to tell it from.")


def _bag(example: Example, clip: Excerpt, head: Head) -> Bag:
    target = torch.tensor([float(name in example.labels) for name in head.categories])
    # A clip that has none of the head's streams can teach it nothing.
    visible = any(window.stream(name) for window in clip.inside for name in head.encoded)
    return Bag(clip, target, torch.full_like(target, float(visible)))


def _check_visible(bags: Sequence[Bag], head: Head) -> None:
    seen = torch.stack([bag.target * bag.weight for bag in bags]).sum(0)
    for name, count in zip(head.categories, seen.tolist(), strict=True):
        if not count:
            raise NothingToLearnError(f"No clip labelled {name} has any {' or '.join(head.encoded)} to learn from.")
