"""A head made of captions, for categories that are defined in words."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from explicitscan.encoders.video import EXTRA_DIM
from explicitscan.fusion.base import Features, Fusion, Tokens

_SHARPNESS = 100.0


class PromptFusion(Fusion):
    """Scores a picture by how much better it fits a category's captions than those of look-alikes and everyday life.

    Args:
        captions: How many caption embeddings it holds.
    """

    captions: Tensor
    shows: Tensor
    against: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int) -> None:
        super().__init__(dims, num_categories)
        self.register_buffer("captions", torch.zeros(captions, dims["video"] - EXTRA_DIM))
        self.register_buffer("shows", torch.zeros(num_categories, captions))
        self.register_buffer("against", torch.zeros(num_categories, captions))
        self.gain = nn.Parameter(torch.ones(num_categories))
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def options(self) -> dict[str, Any]:
        return {"captions": len(self.captions)}

    def set_captions(self, embeddings: Tensor, shows: Sequence[Sequence[int]], against: Sequence[Sequence[int]]) -> None:
        """Store unit vectors, and for each category the indexes of those that speak for it and against it."""
        self.captions.copy_(embeddings)
        for category, (positive, negative) in enumerate(zip(shows, against, strict=True)):
            self.shows[category, list(positive)] = 1
            self.against[category, list(negative)] = 1

    def embeddings(self, video: Tokens) -> Tensor:
        """`(batch, n, dim)` unit vectors."""
        return video.tokens[..., :-EXTRA_DIM] * self.captions.shape[1] ** -0.5

    def margins(self, embeddings: Tensor) -> Tensor:
        """`(batch, n, categories)`: the log odds of the category's captions against the others."""
        similarity = embeddings @ self.captions.T * _SHARPNESS
        weights = (similarity - similarity.amax(-1, keepdim=True)).exp()
        return (weights @ self.shows.T + 1e-20).log() - (weights @ self.against.T + 1e-20).log()

    def forward(self, features: Features) -> Tensor:
        video = features["video"]
        return Tokens(self.margins(self.embeddings(video)) * self.gain + self.bias, video.mask).max()
