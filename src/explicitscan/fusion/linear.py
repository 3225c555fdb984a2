"""The default head for fine-tuning."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.features import Features
from explicitscan.fusion.base import SCORES, Fusion


class LinearFusion(Fusion):
    """One linear map of each modality's mean token, starting from zero. It is hard to overfit with few clips."""

    def __init__(self, dims: dict[str, int], num_categories: int) -> None:
        super().__init__(dims, num_categories)
        shapes = {name: (num_categories, dim) for name, dim in dims.items() if name != SCORES}
        self.weights = nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes.items()})
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def forward(self, features: Features) -> Tensor:
        # A missing modality is all zeros, and stays so.
        terms = [F.linear(F.layer_norm(features[name].mean(), w.shape[1:]), w) for name, w in self.weights.items()]
        return self.bias + torch.stack(terms).sum(0)


class CorrectionFusion(LinearFusion):
    """A linear correction to the scores that the pipeline already gives."""

    asks_for = (SCORES,)

    def forward(self, features: Features) -> Tensor:
        return features[SCORES].mean() + super().forward(features)
