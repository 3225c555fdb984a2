"""A fusion with the categories that it owns, and how several of them answer together."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from explicitscan.encoders.base import hash_weights
from explicitscan.errors import ModelError
from explicitscan.fusion.base import Fusion, collate

Instance = Mapping[str, Tensor]
#: The logit of a window that holds nothing for a head to judge.
NOTHING = -30.0
_BATCH = 512


@dataclass(frozen=True)
class Head:
    """A trained `Fusion` in a pipeline. A later head takes over the categories that it shares with an earlier one.

    Attributes:
        thresholds: Its categories in the order of its logits, each with the score at which a segment opens.
        encoders: The modalities that it sees, each with the signature of the encoder that it was trained on.
        adds: Whether its logits correct those of earlier heads instead of replacing them.
        calibration: A scale and a shift for each category's logit, which make its score a probability.
        uncalibrated: The categories that were never fitted to labelled data.
        sustained: The categories that seldom last only one window, so that a lone peak in them is doubted.
        origin: How it was made, for the model card.
    """

    fusion: Fusion
    thresholds: dict[str, float]
    encoders: dict[str, dict[str, Any]]
    adds: bool = False
    calibration: dict[str, tuple[float, float]] | None = None
    uncalibrated: tuple[str, ...] = ()
    sustained: tuple[str, ...] = ()
    origin: str = ""

    @cached_property
    def digest(self) -> str:
        """Identifies its weights."""
        return hash_weights(self.fusion.state_dict())

    @property
    def categories(self) -> list[str]:
        return list(self.thresholds)

    def forward(self, instances: Sequence[Instance]) -> tuple[Tensor, Tensor]:
        """Raw logits, and whether each instance has any modality that this head sees."""
        visible = [{name: instance[name] for name in self.encoders if name in instance} for instance in instances]
        logits = self.fusion(collate(visible, self.fusion.dims))
        expected = (len(instances), len(self.thresholds))
        if getattr(logits, "shape", None) != expected:
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise ModelError(
                f"{type(self.fusion).__name__}.forward must return logits of shape {expected}, not {found}."
            )
        return logits, torch.tensor([bool(instance) for instance in visible])


def heads_for(heads: Sequence[Head], categories: Collection[str]) -> list[Head]:
    """The heads whose answers reach any of `categories`."""
    needed, wanted = [], set(categories)
    for head in reversed(heads):
        if wanted.intersection(head.categories):
            needed.append(head)
            if not head.adds:
                wanted -= set(head.categories)
    return needed[::-1]


def thresholds_of(heads: Sequence[Head]) -> dict[str, float]:
    """Each category's threshold, from the last head that has it."""
    return {name: threshold for head in heads for name, threshold in head.thresholds.items()}


@torch.no_grad()
def logits_of(heads: Sequence[Head], instances: Sequence[Instance]) -> dict[str, Tensor]:
    """Each category's calibrated logit for each instance."""
    answers: dict[str, Tensor] = {}
    for head in heads:
        parts = [head.forward(instances[i : i + _BATCH]) for i in range(0, len(instances), _BATCH)]
        logits, present = (torch.cat(part) for part in zip(*parts, strict=True))
        if logits[present].isnan().any():
            raise ModelError(f"{type(head.fusion).__name__} gave NaN. Does it divide by a count of zero tokens?")
        for name, logit in zip(head.categories, logits.float().T, strict=True):
            earlier = answers.get(name) if head.adds else None
            scale, shift = (head.calibration or {}).get(name, (1.0, 0.0))
            logit = (logit if earlier is None else logit + as_offset(earlier)) * scale + shift
            answers[name] = torch.where(present, logit, NOTHING if earlier is None else earlier)
    return answers


def as_offset(logits: Tensor) -> Tensor:
    """Earlier heads' logits as a starting point. Their certainty is capped, so that a correction can overturn it."""
    return logits.clamp(-8, 8)


def score_windows(heads: Sequence[Head], windows: Sequence[Sequence[Instance]]) -> dict[str, list[float]]:
    """Each category's probability for each window: the highest among the window's instances."""
    owners = torch.tensor([index for index, window in enumerate(windows) for _ in window])
    logits = logits_of(heads, [instance for window in windows for instance in window])
    return {
        name: torch.zeros(len(windows)).scatter_reduce_(0, owners, logit.sigmoid(), "amax").tolist()
        for name, logit in logits.items()
    }
