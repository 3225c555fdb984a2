"""The shipped second look: what X-CLIP adds to the picture's own scores."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.features import Features
from explicitscan.fusion.base import SCORES, Fusion
from explicitscan.probes.captions import Captions

# The first look and the captions each count for this much. Fitted weights trust whichever had seen the training clips.
_SHARE = 0.5


class ActionProbe(Fusion):
    """The sum of three opinions that were formed apart: the first look, X-CLIP's captions, and a probe of its states.

    Args:
        captions: How many caption embeddings it holds.
        width: The length of each.
    """

    asks_for = ("action", SCORES)
    centre: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int, width: int) -> None:
        super().__init__(dims, num_categories)
        self.captions = Captions(width, num_categories, captions)
        self.register_buffer("centre", torch.zeros(dims["action"]))
        self.probe = nn.Parameter(torch.zeros(num_categories, dims["action"]))
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def forward(self, features: Features) -> Tensor:
        action = features["action"]
        said = self.captions(F.normalize(action.part("embedding").mean(), dim=-1))
        return _SHARE * (features[SCORES].mean() + said) + self.probed(action.mean())

    def probed(self, states: Tensor) -> Tensor:
        """The part that is trained."""
        return (states - self.centre) @ self.probe.T + self.bias
