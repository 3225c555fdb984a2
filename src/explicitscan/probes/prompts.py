"""A head made of captions, for categories that are defined in words."""

import torch
from torch import Tensor, nn

from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import Fusion
from explicitscan.probes.captions import Captions, embeddings_of


class PromptProbe(Fusion):
    """Scores a window by the view that best fits a category's captions, against look-alikes and everyday life.

    Args:
        captions: How many caption embeddings it holds.
        width: The length of each.
    """

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int, width: int) -> None:
        super().__init__(dims, num_categories)
        self.captions = Captions(width, num_categories, captions)
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def forward(self, features: Features) -> Tensor:
        video = features["video"]
        return Tokens(self.captions(embeddings_of(video)) + self.bias, video.mask).max()
