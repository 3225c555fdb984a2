"""The paper's baseline."""

import torch

from explicitscan.features import Features
from explicitscan.fusion.layers import ProjectedFusion


class ConcatenationFusion(ProjectedFusion):
    """Joins each modality's mean token end to end, with no attention."""

    def __init__(self, dims: dict[str, int], num_categories: int, width: int = 128) -> None:
        super().__init__(dims, num_categories, width, len(dims))

    def forward(self, features: Features) -> torch.Tensor:
        return self.classifier(torch.cat([tokens.mean() for tokens in self.project(features).values()], 1))
