"""The interface of a fusion head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence


@dataclass(frozen=True)
class Tokens:
    """One modality of a batch of windows.

    Attributes:
        tokens: `(batch, n, dim)`.
        mask: `(batch, n)`, True where a token is real. All False where the modality is missing.
    """

    tokens: Tensor
    mask: Tensor

    @property
    def present(self) -> Tensor:
        """`(batch,)`, True where there is any real token."""
        return self.mask.any(1)

    def mean(self) -> Tensor:
        """`(batch, dim)`, the mean of the real tokens, or zeros where there are none."""
        mask = self.mask[..., None]
        return self.tokens.masked_fill(~mask, 0).sum(1) / mask.sum(1).clamp(min=1)

    def max(self, floor: float = -30.0) -> Tensor:
        """`(batch, dim)`, the highest value among the real tokens, or `floor` where there are none."""
        return self.tokens.masked_fill(~self.mask[..., None], floor).amax(1)


Features = Mapping[str, Tokens]


def collate(instances: Sequence[Mapping[str, Tensor]], dims: Mapping[str, int]) -> dict[str, Tokens]:
    """Pad windows' tokens into a batch that has every modality in `dims`."""
    features = {}
    for modality, dim in dims.items():
        if not any(modality in instance for instance in instances):
            features[modality] = Tokens(
                torch.zeros(len(instances), 1, dim), torch.zeros(len(instances), 1, dtype=torch.bool)
            )
            continue
        absent = torch.zeros(0, dim)
        rows = [instance.get(modality, absent) for instance in instances]
        tokens = pad_sequence(rows, batch_first=True).float()
        features[modality] = Tokens(
            tokens, torch.arange(tokens.shape[1]) < torch.tensor([len(r) for r in rows])[:, None]
        )
    return features


class Fusion(nn.Module):
    """Turns a window's tokens into one logit for each category. Subclass it and write `forward`.

    Args:
        dims: The token length of `video`, `audio` and `text`.
        num_categories: How many logits to give.
    """

    def __init__(self, dims: dict[str, int], num_categories: int) -> None:
        super().__init__()
        self.dims = dict(dims)
        self.num_categories = num_categories

    def forward(self, features: Features) -> Tensor:
        """Logits, `(batch, num_categories)`."""
        raise NotImplementedError(f"{type(self).__name__} must define forward(features).")

    def options(self) -> dict[str, Any]:
        """Further constructor arguments that are needed to rebuild this head. They are saved as JSON."""
        return {}

    def penalty(self) -> Tensor | float:
        """A term that training adds to the loss, such as one that holds weights near where they started."""
        return 0.0
