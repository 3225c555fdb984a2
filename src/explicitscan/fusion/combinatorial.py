"""The paper's combinatorial attention."""

from itertools import combinations

import torch
from torch import nn

from explicitscan.features import Features
from explicitscan.fusion.layers import ProjectedFusion, SelfAttention


class CombinatorialAttentionFusion(ProjectedFusion):
    """A separate self-attention within each pair of modalities."""

    def __init__(self, dims: dict[str, int], num_categories: int, width: int = 128) -> None:
        pairs = list(combinations(dims, min(len(dims), 2)))
        super().__init__(dims, num_categories, width, sum(map(len, pairs)))
        self.pairs = pairs
        self.attentions = nn.ModuleList(SelfAttention(width) for _ in pairs)

    def forward(self, features: Features) -> torch.Tensor:
        projected = self.project(features)
        pairs = ([projected[name] for name in pair] for pair in self.pairs)
        return self.classifier(torch.cat([attend(p) for attend, p in zip(self.attentions, pairs, strict=True)], 1))
