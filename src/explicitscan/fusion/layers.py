"""Parts that the paper's three fusions share."""

from collections.abc import Sequence

import torch
from torch import nn

from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import Fusion


class ProjectedFusion(Fusion):
    """Brings each modality to one width, and ends in a fully connected layer and a classifier.

    Args:
        width: The common token length.
        parts: How many vectors of that length are joined for the classifier.
    """

    def __init__(self, dims: dict[str, int], num_categories: int, width: int, parts: int) -> None:
        super().__init__(dims, num_categories)
        self.projections = nn.ModuleDict(
            {
                name: nn.Sequential(nn.LayerNorm(dim, elementwise_affine=False), nn.Linear(dim, width))
                for name, dim in dims.items()
            }
        )
        self.classifier = nn.Sequential(nn.Linear(parts * width, width), nn.ReLU(), nn.Linear(width, num_categories))

    def project(self, features: Features) -> dict[str, Tokens]:
        """Each modality's bias also tells attention which modality a token is from."""
        return {
            name: Tokens(
                project(features[name].tokens.masked_fill(~features[name].mask[..., None], 0)), features[name].mask
            )
            for name, project in self.projections.items()
        }


class SelfAttention(nn.Module):
    """Attention over some modalities' tokens laid end to end."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)

    def forward(self, parts: Sequence[Tokens]) -> torch.Tensor:
        """The mean output for each part, side by side, so that a wordy modality doesn't outvote a terse one."""
        tokens, mask = torch.cat([part.tokens for part in parts], 1), torch.cat([part.mask for part in parts], 1)
        # A row with no keys at all would give NaN. Its output is masked anyway.
        ignored = ~mask & mask.any(1, keepdim=True)
        mixed = tokens + self.attention(tokens, tokens, tokens, key_padding_mask=ignored, need_weights=False)[0]
        outputs = mixed.split([part.mask.shape[1] for part in parts], 1)
        return torch.cat([Tokens(output, part.mask).mean() for output, part in zip(outputs, parts, strict=True)], 1)
