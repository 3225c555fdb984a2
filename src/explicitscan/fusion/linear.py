"""The default head for fine-tuning."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.fusion.base import Features, Fusion


class LinearFusion(Fusion):
    """One linear map of each modality's mean token, starting from zero. It is hard to overfit with few clips."""

    def __init__(self, dims: dict[str, int], num_categories: int) -> None:
        super().__init__(dims, num_categories)
        self.weights = nn.ParameterDict({name: torch.zeros(num_categories, dim) for name, dim in dims.items()})
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def forward(self, features: Features) -> Tensor:
        # A missing modality is all zeros, and stays so.
        means = {name: F.layer_norm(features[name].mean(), (dim,)) for name, dim in self.dims.items()}
        return self.bias + torch.stack([F.linear(mean, self.weights[name]) for name, mean in means.items()]).sum(0)
