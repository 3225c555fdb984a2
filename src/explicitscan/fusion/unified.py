"""The paper's unified attention."""

import torch

from explicitscan.features import Features
from explicitscan.fusion.layers import ProjectedFusion, SelfAttention


class UnifiedAttentionFusion(ProjectedFusion):
    """One self-attention over the tokens of all modalities."""

    def __init__(self, dims: dict[str, int], num_categories: int, width: int = 128) -> None:
        super().__init__(dims, num_categories, width, len(dims))
        self.attention = SelfAttention(width)

    def forward(self, features: Features) -> torch.Tensor:
        return self.classifier(self.attention(list(self.project(features).values())))
