"""Training a new head for a pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch

from explicitscan.categories import VIOLENT
from explicitscan.encoders.extraction import MODALITIES, Encoded
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.files import StrPath
from explicitscan.fusion import Fusion, Head, LinearFusion
from explicitscan.fusion.head import as_offset, heads_for, logits_of, thresholds_of
from explicitscan.pipeline import Pipeline
from explicitscan.progress import Progress
from explicitscan.training.cache import FeatureCache
from explicitscan.training.calibration import fit_calibration, pick_threshold
from explicitscan.training.dataset import Dataset, hold_back
from explicitscan.training.end_to_end import encode_afresh, trainable
from explicitscan.training.fitting import Bag, Settings, balance, fit, predict, seeded
from explicitscan.training.rejections import remember_rejections

# With nothing held back to say when to stop, a correction is kept short.
_BLIND_EPOCHS = 4


def finetune(
    pipe: Pipeline,
    dataset: Dataset,
    *,
    fusion: Callable[[dict[str, int], int], Fusion] | None = None,
    modalities: Sequence[str] = MODALITIES,
    settings: Settings | None = None,
    seed: int = 0,
    cache: StrPath | None = None,
    progress: Progress = None,
) -> Pipeline:
    """Train a head for the dataset's labels, and return a new pipeline with it. Other categories keep their answers.

    A category that occurs only as `rejected` is lowered on windows that closely resemble the rejected ones.

    Args:
        fusion: A `Fusion` subclass, which replaces the pipeline's answers for these labels. By default, a linear head
            learns a correction to those answers, which needs far fewer clips.
        modalities: Which of `video`, `audio` and `text` the head may see.
        settings: How to train. `PAPER` has the paper's.
        cache: The folder for cached features.
        progress: By default a bar is shown if stderr is a terminal.
    """
    settings = settings or Settings()
    modalities = _check_modalities(modalities)
    dataset = task_for(pipe, dataset)
    if mistaken := [name for name in dataset.rejected if heads_for(pipe.heads, [name])]:
        pipe = remember_rejections(pipe, dataset, mistaken, cache, progress)
        if not set(dataset.labels) - {"profanity"}:
            return pipe
    categories = _trainable_labels(dataset)
    if isinstance(fusion, Fusion):
        raise ExplicitScanError(f"Pass the class {type(fusion).__name__} as fusion, not an instance of it.")
    fusion = fusion or pipe.fusion
    # Heads that were trained on the old encoders mean nothing after end-to-end training.
    kept = [h for h in pipe.heads if not (settings.end_to_end and set(h.encoders) & set(modalities))]
    earlier = heads_for(kept, categories) if fusion is None and not settings.end_to_end else []

    needed = {*modalities, *(name for head in earlier for name in head.encoders)}
    windows = FeatureCache(pipe.extractor, needed, cache).windows(dataset.examples, progress)
    extractor = trainable(pipe.extractor, modalities) if settings.end_to_end else pipe.extractor
    held = hold_back(dataset.examples, settings.held_back, seed) if settings.held_back else set()
    if earlier and not held and settings.patience:
        settings = replace(settings, epochs=min(settings.epochs, _BLIND_EPOCHS))

    known = thresholds_of(earlier)
    with seeded(seed):
        head = Head(
            (fusion or LinearFusion)({name: extractor.encoder(name).dim for name in MODALITIES}, len(categories)),
            {name: known.get(name, 0.5) for name in categories},
            {name: extractor.encoder(name).signature() for name in modalities},
            adds=bool(earlier),
            origin=f"Fine-tuned on {len(dataset)} clips, {len(held)} of them held back, with seed {seed}.",
        )
        bags = [_bag(example.labels, clip, head, earlier) for example, clip in zip(dataset, windows, strict=True)]
        _check_visible(bags, head)
        if settings.end_to_end:
            for bag, example, clip in zip(bags, dataset, windows, strict=True):
                bag.instances = partial(encode_afresh, extractor, head, example, clip)
        train, check = [bag for i, bag in enumerate(bags) if i not in held], [bags[i] for i in sorted(held)]
        for part in filter(None, (train, check) if settings.balance else ()):
            balance(part)
        backbones = [extractor.encoder(name).network for name in modalities if settings.end_to_end]
        fit(head, train, check, settings, backbones=backbones, progress=progress)
        head = _calibrate(head, check)

    stages = {}
    for name, network in zip(modalities, backbones, strict=False):
        stages[f"{name}_encoder"] = encoder = extractor.encoder(name).with_weights(network.state_dict())
        head.encoders[name] = encoder.signature()
    heads = [*kept, head]
    heads = heads_for(heads, [name for h in heads for name in h.categories])
    available = {"profanity", *(name for h in heads for name in h.categories)}
    checked = [name for name in dict.fromkeys([*pipe.categories, *categories]) if name in available]
    return pipe.replace(heads=heads, categories=checked, **stages)


def task_for(pipe: Pipeline, dataset: Dataset) -> Dataset:
    """The paper's pipeline knows only violent against normal."""
    return dataset.binary() if pipe.categories == [VIOLENT] else dataset


def _check_modalities(modalities: Sequence[str]) -> list[str]:
    names = [modalities] if isinstance(modalities, str) else list(modalities)
    for name in names or [""]:
        if name not in MODALITIES:
            raise unknown("modality", name, MODALITIES)
    return [name for name in MODALITIES if name in names]


def _trainable_labels(dataset: Dataset) -> list[str]:
    # Profanity comes from the word list.
    labels = [label for label in dataset.labels if label != "profanity"]
    if not labels:
        raise ExplicitScanError("The dataset has nothing to learn from. Add clips of at least one category.")
    for label in labels:
        if all(label in example.labels for example in dataset):
            raise ExplicitScanError(f"Every clip is labelled {label}. Add some normal clips to tell it from.")
    return labels


def _bag(labels: Sequence[str], windows: Sequence[Encoded], head: Head, earlier: Sequence[Head]) -> Bag:
    instances = [instance for window in windows for instance in window.instances()]
    offsets = None
    if earlier:
        logits = logits_of(earlier, instances)
        offsets = torch.stack([as_offset(logits.get(name, torch.zeros(len(instances)))) for name in head.categories], 1)
    visible = [{name: instance[name] for name in head.encoders if name in instance} for instance in instances]
    target = torch.tensor([float(name in labels) for name in head.categories])
    # A clip that has none of the head's modalities can teach it nothing.
    return Bag(visible, target, torch.full_like(target, float(any(visible))), offsets)


def _check_visible(bags: Sequence[Bag], head: Head) -> None:
    seen = torch.stack([bag.target * bag.weight for bag in bags]).sum(0)
    for name, count in zip(head.categories, seen.tolist(), strict=True):
        if not count:
            raise NothingToLearnError(f"No clip labelled {name} has any {' or '.join(head.encoders)} to learn from.")


class NothingToLearnError(ExplicitScanError):
    """A category's clips all lack the chosen modalities."""


def _calibrate(head: Head, held: Sequence[Bag]) -> Head:
    thresholds, calibration = dict(head.thresholds), {}
    if usable := [bag for bag in held if bag.weight.any()]:
        logits, truth = predict(head, usable).double().numpy(), torch.stack([bag.target for bag in usable]).numpy()
        for column, name in enumerate(head.categories):
            if 0 < truth[:, column].sum() < len(truth):
                scale, shift = calibration[name] = fit_calibration(logits[:, column], truth[:, column])
                thresholds[name] = pick_threshold(logits[:, column] * scale + shift, truth[:, column])
    return replace(head, thresholds=thresholds, calibration=calibration)
