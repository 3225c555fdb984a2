"""The training loop."""

import copy
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from explicitscan.errors import ExplicitScanError, ModelError
from explicitscan.features import Features
from explicitscan.features.encoded import Excerpt
from explicitscan.progress import Progress, reporting
from explicitscan.scoring import Head, Scorer
from explicitscan.scoring.scorer import Batch

# A label on a long clip is credited to its best windows: one in this many.
_WINDOWS_A_PICK = 16
_SEEDING = threading.RLock()


@dataclass(frozen=True)
class Settings:
    """How a head is trained.

    Attributes:
        optimizer: `adamw`, or `sgd` with `momentum`.
        anneal: Lower the learning rate to zero along a cosine.
        least_steps: A small dataset is repeated until an epoch has this many batches.
        patience: Stop after this many epochs without a better held-back loss. None never stops early.
        held_back: The share of the clips, in whole groups, that is kept for stopping, calibration and thresholds.
        balance: Weigh each category's clips as much as all the others.
        modality_dropout: The chance that sound or speech is hidden from a clip with a picture, so that the head learns
            nothing from whether they exist.
        warm_up: For this many epochs a clip's label is shared among all its windows, and not only the best. Otherwise a
            head that starts on the wrong window never finds the right one.
        end_to_end: Train the encoders too. This decodes every clip in every epoch, and wants a GPU.
    """

    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 1e-3
    momentum: float = 0.9
    weight_decay: float = 0.01
    anneal: bool = True
    epochs: int = 30
    batch_size: int = 32
    least_steps: int = 16
    patience: int | None = 6
    held_back: float = 0.2
    balance: bool = True
    modality_dropout: float = 0.3
    warm_up: int = 3
    end_to_end: bool = False

    def __post_init__(self) -> None:
        positive = min(self.epochs, self.batch_size, self.least_steps) >= 1 and self.learning_rate > 0
        if not (positive and 0 <= self.held_back < 1 and self.optimizer in ("adamw", "sgd")):
            raise ExplicitScanError(
                f"Epochs, batch size and learning rate must be positive, and held_back under 1: {self}"
            )


#: The paper's settings. With one category, the loss equals its cross-entropy over two classes.
PAPER = Settings(
    optimizer="sgd",
    weight_decay=0.0,
    anneal=False,
    epochs=100,
    batch_size=1,
    least_steps=1,
    patience=None,
    held_back=0.0,
    balance=False,
    modality_dropout=0.0,
    warm_up=0,
    end_to_end=True,
)


@dataclass
class Bag:
    """One labelled clip.

    Attributes:
        target: 1 for each category that is somewhere in it, else 0.
        weight: How much it counts in each category's loss.
        earlier: The earlier heads' logits for its rows, if this head builds on them. See `attach_scores`.
        afresh: Encodes it again, with gradients, if the encoders are being trained.
    """

    clip: Excerpt
    target: Tensor
    weight: Tensor
    earlier: dict[str, Tensor] = field(default_factory=dict)
    afresh: Callable[[], Excerpt] | None = None

    def excerpt(self) -> Excerpt:
        return self.afresh() if self.afresh else self.clip


def attach_scores(bags: Sequence[Bag], earlier: Scorer) -> None:
    """Score each bag with the heads that come before, once, since training doesn't change them."""
    for group in _in_groups(bags) if earlier.heads else ():
        batch = Batch.of([bag.clip for bag in group], earlier.dims)
        sizes = batch.sources.bincount().tolist()
        parts = {name: logits.split(sizes) for name, logits in earlier.rows(batch).items()}
        for index, bag in enumerate(group):
            bag.earlier = {name: parts[name][index] for name in earlier.categories}


def _in_groups(bags: Sequence[Bag]) -> list[Sequence[Bag]]:
    return [bags[i : i + 64] for i in range(0, len(bags), 64)]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch's CPU generator for a block, and put its state back."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def balance(bags: Sequence[Bag]) -> None:
    """Rescale weights so that each category's positive and negative clips weigh the same."""
    targets, weights = torch.stack([bag.target for bag in bags]), torch.stack([bag.weight for bag in bags])
    positive, negative = (weights * targets).sum(0), (weights * (1 - targets)).sum(0)
    for bag in bags:
        bag.weight = bag.weight * len(bags) / 2 / torch.where(bag.target > 0, positive, negative).clamp(min=1e-9)


def bag_logits(head: Head, bags: Sequence[Bag], dropout: float = 0.0, soft: bool = False) -> Tensor:
    """`(bags, categories)`: the mean logit of each bag's best windows, or with `soft` a smooth maximum of all."""
    batch = Batch.of([bag.excerpt() for bag in bags], {name: head.fusion.dims[name] for name in head.encoded})
    earlier = {name: torch.cat([bag.earlier[name] for bag in bags]) for name in bags[0].earlier}
    rows = batch.by_window(head.answer(_drop(batch, dropout), earlier))
    sizes = [len(windows) for windows in rows]
    ranked = pad_sequence(rows, batch_first=True, padding_value=-math.inf).sort(1, descending=True).values
    if soft:
        return ranked.logsumexp(1) - torch.tensor(sizes).log()[:, None]
    picks = torch.tensor([math.ceil(size / _WINDOWS_A_PICK) for size in sizes])
    picked = torch.arange(ranked.shape[1]) < picks[:, None]
    return torch.where(picked[..., None], ranked, 0).sum(1) / picks[:, None]


def _drop(batch: Batch, chance: float) -> Features:
    """Hide sound and speech, each by chance, from the clips' windows that have a picture."""
    features = batch.features
    if not chance or "video" not in features:
        return features
    shown = (torch.rand(2, len(batch.excerpts)) >= chance)[:, batch.sources] | ~features["video"].present
    kept = {
        name: features[name].only(rows) for name, rows in zip(("audio", "text"), shown, strict=True) if name in features
    }
    return replace(features, streams=features.streams | kept)


@torch.no_grad()
def predict(head: Head, bags: Sequence[Bag]) -> Tensor:
    head.fusion.eval()
    return torch.cat([bag_logits(head, group) for group in _in_groups(bags)])


def _loss(logits: Tensor, bags: Sequence[Bag]) -> Tensor:
    targets, weights = torch.stack([bag.target for bag in bags]), torch.stack([bag.weight for bag in bags])
    return F.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / len(bags)


def fit(
    head: Head,
    train: Sequence[Bag],
    held: Sequence[Bag],
    settings: Settings,
    *,
    backbones: Sequence[nn.Module] = (),
    progress: Progress = False,
) -> None:
    """Train a head in place by multiple-instance learning, and leave it at its best epoch on `held`."""
    model = nn.ModuleList([head.fusion, *backbones])
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if not parameters:
        raise ModelError(f"{type(head.fusion).__name__} has no parameters to train.")
    optimizer = (
        torch.optim.SGD(parameters, settings.learning_rate, settings.momentum, weight_decay=settings.weight_decay)
        if settings.optimizer == "sgd"
        else torch.optim.AdamW(
            parameters, settings.learning_rate, weight_decay=settings.weight_decay, fused=not backbones
        )
    )
    steps = max(math.ceil(len(train) / settings.batch_size), settings.least_steps)
    schedule = (
        torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps * settings.epochs) if settings.anneal else None
    )
    best_loss, best_epoch, best_state = math.inf, 0, None
    with reporting(progress, "Training") as advance, torch.enable_grad():
        for epoch in range(settings.epochs):
            # Backbones stay in eval mode: batch statistics mean nothing over one clip.
            head.fusion.train()
            for step, indexes in zip(range(steps), _batches(len(train), settings.batch_size), strict=False):
                batch = [train[index] for index in indexes]
                logits = bag_logits(head, batch, settings.modality_dropout, soft=epoch < settings.warm_up)
                loss = _loss(logits, batch) + head.fusion.penalty()
                if not loss.isfinite():
                    raise ModelError(
                        f"Training {type(head.fusion).__name__} gave a loss of {float(loss.detach())}. Lower the "
                        "learning rate, and check that it copes with a modality that has no tokens."
                    )
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                if schedule:
                    schedule.step()
                advance(epoch + (step + 1) / steps, settings.epochs)
            if held and settings.patience is not None:
                if (held_loss := float(_loss(predict(head, held), held))) < best_loss:
                    best_loss, best_epoch, best_state = held_loss, epoch, copy.deepcopy(model.state_dict())
                elif epoch - best_epoch >= settings.patience:
                    break
    if best_state:
        model.load_state_dict(best_state)
    model.eval().zero_grad()


def _batches(count: int, size: int) -> Iterator[list[int]]:
    while True:
        yield from (batch.tolist() for batch in torch.randperm(count).split(size))
