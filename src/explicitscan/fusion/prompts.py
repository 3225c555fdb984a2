"""A head made of captions, for categories that are defined in words."""

from typing import Any

import torch
from torch import Tensor, nn

from explicitscan.fusion.base import Features, Fusion, Tokens
from explicitscan.fusion.captions import Captions, embeddings_of


class PromptFusion(Fusion):
    """Scores a window by the view that best fits a category's captions, against look-alikes and everyday life.

    Args:
        captions: How many caption embeddings it holds.
    """

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int) -> None:
        super().__init__(dims, num_categories)
        self.captions = Captions(dims["video"], num_categories, captions)
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def options(self) -> dict[str, Any]:
        return {"captions": len(self.captions)}

    def forward(self, features: Features) -> Tensor:
        video = features["video"]
        return Tokens(self.captions(embeddings_of(video)) + self.bias, video.mask).max()
