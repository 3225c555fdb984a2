"""The shipped second look: what X-CLIP adds to the picture's own scores."""

import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.features import Features
from explicitscan.fusion.base import SCORES, Fusion
from explicitscan.probes.captions import Captions


class ActionProbe(Fusion):
    """The sum of three opinions that were formed apart: the first look, X-CLIP's captions, and a probe of its states.

    Fitted together, they would trust whichever had seen the training clips.

    Args:
        captions: How many caption embeddings it holds.
        width: The length of each.
    """

    asks_for = ("action", SCORES)
    trust: Tensor
    centre: Tensor
    probe: Tensor
    bias: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int, width: int) -> None:
        super().__init__(dims, num_categories)
        self.captions = Captions(width, num_categories, captions, sharpness=60)
        # How much the captions count in each category.
        self.register_buffer("trust", torch.zeros(num_categories))
        self.register_buffer("centre", torch.zeros(dims["action"]))
        self.register_buffer("probe", torch.zeros(num_categories, dims["action"]))
        self.register_buffer("bias", torch.zeros(num_categories))

    def forward(self, features: Features) -> Tensor:
        return features[SCORES].mean() + self.opinion(features)

    def opinion(self, features: Features) -> Tensor:
        """What it adds to the first look."""
        action = features["action"]
        said = self.captions(F.normalize(action.part("embedding").mean(), dim=-1))
        return self.trust * said + (action.mean() - self.centre) @ self.probe.T + self.bias
